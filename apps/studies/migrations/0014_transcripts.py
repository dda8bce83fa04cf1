import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0013_pairs_and_no_model"),
    ]

    operations = [
        migrations.AddField(
            model_name="card",
            name="unhidden",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="importedstudy",
            name="has_replies",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Transcript",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("summary", models.TextField()),
                ("exchanges", models.TextField()),
                ("follow_ups", models.TextField()),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="transcript",
                        to="studies.study",
                    ),
                ),
            ],
        ),
    ]
