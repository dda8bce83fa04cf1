"""Dumping and loading tables as JSON Lines, which both SQLite and Postgres can take.

They are read with the models of the migrations that the backup names, and migrated from there, so
a backup outlives its release. Django's own fixtures would not, and they cut times to milliseconds.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

MigrationKey = tuple[str, str]
"""An app's label and the name of one of its migrations."""


def our_app_labels() -> list[str]:
    """Return the apps to back up.

    The others hold only sessions, sign-in attempts, and rows that restoring creates again.
    """
    ours = (app.label for app in apps.get_app_configs() if app.name.startswith("apps."))
    return [label for label in ours if label != "installation"]


def latest_migrations(applied: Iterable[MigrationKey]) -> list[MigrationKey]:
    ours = our_app_labels()
    return list({app: (app, name) for app, name in sorted(applied) if app in ours}.values())


def models_at(nodes: list[MigrationKey]) -> list[type[Model]]:
    state = MigrationLoader(connection).project_state(nodes)
    return [model for model in state.apps.get_models() if model._meta.app_label in our_app_labels()]


def archive_name(model: type[Model]) -> str:
    return f"tables/{model._meta.label_lower}.jsonl"


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Read from one consistent snapshot of the database, without blocking annotators' answers."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
            return
        # On SQLite, `transaction.atomic` would take the write lock.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump_rows(model: type[Model]) -> Iterator[bytes]:
    for row in model._base_manager.order_by("pk").values().iterator(_batch_size(model)):
        yield json.dumps(row, default=_json_default).encode() + b"\n"


def load_rows(model: type[Model], lines: Iterable[bytes]) -> int:
    """Insert a table's rows, and return how many there were."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        # Keep the stored timestamps. These are historical models, so nothing else is affected.
        vars(field).update(auto_now=False, auto_now_add=False)
    rows = (
        model(**{name: fields[name].to_python(value) for name, value in json.loads(line).items()})
        for line in lines
    )
    count = 0
    while part := list(islice(rows, _batch_size(model))):
        count += len(model._base_manager.bulk_create(part))
    return count


def _batch_size(model: type[Model]) -> int:
    has_files = any(f.get_internal_type() == "BinaryField" for f in model._meta.concrete_fields)
    return 1 if has_files else 500


def _json_default(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, UUID) else base64.b64encode(value).decode()
