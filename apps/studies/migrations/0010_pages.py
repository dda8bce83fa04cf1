import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0009_simulated_imports"),
        ("classifiers", "0006_stored_model_names"),
    ]

    operations = [
        migrations.AddField("study", "page_format", models.PositiveSmallIntegerField(default=1)),
        migrations.AlterField("study", "model_accuracy", models.FloatField(null=True)),
        migrations.AlterField("ownmodel", "accuracy", models.FloatField(null=True)),
        migrations.AlterField(
            "ownmodel",
            "classifier",
            models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, to="classifiers.storedmodel"
            ),
        ),
        migrations.AddField("item", "options", models.JSONField(default=list)),
        migrations.AddField("card", "confidence", models.FloatField(null=True)),
        migrations.AddField("questionnaire", "content", models.JSONField(default=dict)),
        migrations.AddField("seat", "pages", models.JSONField(default=list)),
        migrations.CreateModel(
            name="Page",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("part", models.PositiveSmallIntegerField(null=True)),
                ("expected", models.PositiveIntegerField(null=True)),
                ("phase", models.CharField(default="", max_length=10)),
                ("number", models.PositiveIntegerField(default=0)),
                ("count", models.PositiveIntegerField(default=0)),
                ("content", models.JSONField()),
                (
                    "card",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="studies.card",
                    ),
                ),
                (
                    "questionnaire",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="studies.questionnaire",
                    ),
                ),
            ],
        ),
    ]
