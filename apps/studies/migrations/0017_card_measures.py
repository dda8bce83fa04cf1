from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0016_staging_and_seats_on_offer"),
    ]

    operations = [
        migrations.AddField(
            model_name="card",
            name="measures",
            field=models.JSONField(null=True),
        ),
    ]
