from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("installation", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="installationstate",
            name="model_speed",
            field=models.JSONField(null=True),
        ),
    ]
