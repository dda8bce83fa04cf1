from typing import Any

from django.db import migrations


def forget_tables(apps: Any, schema_editor: Any) -> None:
    """Each is made again from its answers when it is next looked at."""
    apps.get_model("results", "ScoreTable").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("results", "0002_fieldwork")]
    operations = [
        migrations.RenameField("scoretable", "rows", "analysis"),
        migrations.RunPython(forget_tables, forget_tables),
    ]
