"""Have the projects' models of format 1 name the settings whose defaults have changed.

A study finds a project's model by its settings. Under the new defaults it would train another model
than the one whose report was read.
"""

import tomllib
from typing import Any

import tomli_w
from django.db import migrations

_FORMAT1: dict[str, dict[str, Any]] = {
    "protolm": {"kind": "protolm", "attention_layer": "last"},
    "mrd": {
        "kind": "mrd",
        "embeddings": "learned",
        "pooling": "kept",
        "dropout": 0.0,
        "hidden_size": 64,
    },
}


def name_the_settings(apps: Any, schema_editor: Any) -> None:
    models = apps.get_model("builder", "ProjectModel").objects
    for pk, text in list(models.filter(kind__in=_FORMAT1).values_list("pk", "text")):
        document = tomllib.loads(text)
        document["model"] = _FORMAT1[document["model"]["kind"]] | document["model"]
        models.filter(pk=pk).update(text=tomli_w.dumps(document, multiline_strings=True))


class Migration(migrations.Migration):
    dependencies = [
        ("builder", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(name_the_settings, migrations.RunPython.noop),
    ]
