from typing import Any

from django.db import migrations
from django.db.migrations.exceptions import IrreversibleError


def refuse_with_studies(apps: Any, schema_editor: Any) -> None:
    if apps.get_model("studies", "Study").objects.exists():
        raise IrreversibleError("Stored pages cannot be turned back. Restore a backup instead.")


class Migration(migrations.Migration):
    dependencies = [("annotate", "0007_main_answer_among_answers")]

    operations = [
        migrations.RemoveField("trial", "answer"),
        migrations.RunPython(migrations.RunPython.noop, refuse_with_studies),
    ]
