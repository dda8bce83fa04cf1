"""Record how the uploads of existing drafts and models are read, so that changes are noticed."""

import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from django.db import migrations


def record_readings(apps: Any, schema_editor: Any) -> None:
    uploads = apps.get_model("corpora", "Upload").objects.defer("summary")
    for kind in (apps.get_model("studies", "Draft"), apps.get_model("builder", "ProjectModel")):
        for pk in list(kind.objects.values_list("pk", flat=True)):
            work = kind.objects.get(pk=pk)
            document = tomllib.loads(work.text)
            names = set(_possible_file_names(document))
            readings = [
                _reading(upload, work, document)
                for upload in uploads.filter(project=work.project_id)
                if upload.name in names or (upload.origin and upload.origin in names)
            ]
            kind.objects.filter(pk=pk).update(readings=readings)


def _possible_file_names(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from (value, unicodedata.normalize("NFC", PureWindowsPath(value).name))
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _possible_file_names(member)


def _reading(upload: Any, work: Any, document: dict[str, Any]) -> dict[str, Any]:
    is_replaced = work.job and work.job.started_at and upload.created_at > work.job.started_at
    columns, labels = upload.columns, document.get("labels", {})
    if columns and document.get("slug") == "model":
        # The model form copied these names from the upload, so any difference is a correction.
        columns = columns | {"labels": [[v, labels.get(v, name)] for v, name in columns["labels"]]}
    return {
        "id": upload.pk,
        "name": upload.name,
        "digest": "" if is_replaced else upload.digest,
        "encoding": upload.encoding,
        "columns": columns,
    }


class Migration(migrations.Migration):
    dependencies = [
        ("builder", "0004_model_readings"),
        ("corpora", "0005_upload_is_sample"),
        ("studies", "0019_draft_readings"),
    ]

    operations = [
        migrations.RunPython(record_readings, migrations.RunPython.noop),
    ]
