from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="InstallationState",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_fingerprint", models.CharField(default="", max_length=64)),
                ("storage_marker", models.CharField(default="", max_length=64)),
                ("backed_up_at", models.DateTimeField(null=True)),
                ("probed_at", models.DateTimeField(null=True)),
            ],
        ),
    ]
