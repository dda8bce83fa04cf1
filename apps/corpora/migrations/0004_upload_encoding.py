from typing import Any

from django.db import migrations, models


def keep_windows_1252(apps: Any, schema_editor: Any) -> None:
    """Record the encoding of the files that were read as Windows-1252, so that they read the same."""
    uploads = apps.get_model("corpora", "Upload").objects.using(schema_editor.connection.alias)
    for pk, notes in uploads.values_list("pk", "notes"):
        if any(note.endswith("so read as Windows-1252.") for note in notes):
            uploads.filter(pk=pk).update(encoding="cp1252")


class Migration(migrations.Migration):
    dependencies = [("corpora", "0003_corpus_rows")]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="encoding",
            field=models.CharField(default="", max_length=40),
        ),
        migrations.RunPython(keep_windows_1252, migrations.RunPython.noop),
    ]
