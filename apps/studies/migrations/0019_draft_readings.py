"""Add the record of how a draft's uploads were read."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0018_names_archiving_and_deleting"),
    ]

    operations = [
        migrations.AddField(
            model_name="draft",
            name="readings",
            field=models.JSONField(default=list),
        ),
    ]
