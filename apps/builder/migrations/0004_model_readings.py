"""Add the record of how a model's uploads were read."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("builder", "0003_working_copies"),
    ]

    operations = [
        migrations.AddField(
            model_name="projectmodel",
            name="readings",
            field=models.JSONField(default=list),
        ),
    ]
