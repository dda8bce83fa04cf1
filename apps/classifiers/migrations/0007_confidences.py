from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("classifiers", "0006_stored_model_names")]

    operations = [migrations.AddField("predictions", "confidences", models.JSONField(null=True))]
