from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0008_protocols")]

    operations = [
        migrations.AddField(
            model_name="importedstudy",
            name="is_simulated",
            field=models.BooleanField(default=False),
        ),
    ]
