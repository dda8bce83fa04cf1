from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("pilots", "0003_reply_status")]

    operations = [migrations.RemoveField("reply", "is_too_long")]
