"""Add the record of how a draft's uploads were read."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0017_card_measures"),
    ]

    operations = [
        migrations.AddField(
            model_name="draft",
            name="readings",
            field=models.JSONField(default=list),
        ),
    ]
