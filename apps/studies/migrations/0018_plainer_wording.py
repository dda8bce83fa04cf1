from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0017_card_measures")]

    operations = [
        migrations.AlterField("study", "page_format", models.PositiveSmallIntegerField(default=3))
    ]
