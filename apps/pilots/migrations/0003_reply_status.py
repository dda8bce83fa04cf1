from typing import Any

from django.db import migrations, models


def keep_too_long(apps: Any, editor: Any) -> None:
    apps.get_model("pilots", "Reply").objects.filter(is_too_long=True).update(status="too long")


def restore_too_long(apps: Any, editor: Any) -> None:
    apps.get_model("pilots", "Reply").objects.filter(status="too long").update(is_too_long=True)


class Migration(migrations.Migration):
    dependencies = [("pilots", "0002_choices")]

    operations = [
        migrations.AddField("reply", "decoding", models.JSONField(default=dict)),
        migrations.AddField("reply", "status", models.CharField(default="answered", max_length=12)),
        migrations.RunPython(keep_too_long, restore_too_long),
    ]
