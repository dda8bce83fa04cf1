from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0019_draft_readings")]

    operations = [
        migrations.AlterField("study", "page_format", models.PositiveSmallIntegerField(default=3))
    ]
