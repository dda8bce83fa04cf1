"""Have the Proto-lm models of format 1 name the layer that their attention reads.

A study finds a project's model by its settings. Under the new default it would train another model
than the one whose report was read.
"""

import tomllib
from typing import Any

import tomli_w
from django.db import migrations


def name_the_layer(apps: Any, schema_editor: Any) -> None:
    models = apps.get_model("builder", "ProjectModel").objects
    for pk, text in list(models.filter(kind="protolm").values_list("pk", "text")):
        document = tomllib.loads(text)
        document["model"].setdefault("attention_layer", "last")
        models.filter(pk=pk).update(text=tomli_w.dumps(document, multiline_strings=True))


class Migration(migrations.Migration):
    dependencies = [
        ("builder", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(name_the_layer, migrations.RunPython.noop),
    ]
