from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def copy_outputs(apps: Any, schema_editor: Any) -> None:
    item = apps.get_model("studies", "Item").objects.filter(pk=models.OuterRef("item"))
    apps.get_model("studies", "Card").objects.update(model_output=item.values("model_output"))


class Migration(migrations.Migration):
    dependencies = [("classifiers", "0001_initial"), ("studies", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="OwnModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("condition", models.CharField(max_length=40)),
                ("accuracy", models.FloatField()),
                (
                    "classifier",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="classifiers.classifier"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="own_models",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "condition"), name="one_own_model")
                ]
            },
        ),
        migrations.AddField(
            "card", "model_output", models.PositiveIntegerField(default=0), preserve_default=False
        ),
        migrations.RunPython(copy_outputs, migrations.RunPython.noop),
    ]
