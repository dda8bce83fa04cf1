from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classifiers", "0008_language_models"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredFaithfulness",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("measures", models.JSONField(null=True)),
            ],
        ),
    ]
