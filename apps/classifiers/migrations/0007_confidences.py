from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("classifiers", "0005_substitutions")]

    operations = [migrations.AddField("predictions", "confidences", models.JSONField(null=True))]
