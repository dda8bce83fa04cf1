from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("pilots", "0001_initial")]

    operations = [migrations.AddField("reply", "choices", models.JSONField(default=list))]
