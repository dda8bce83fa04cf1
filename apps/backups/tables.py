"""Rows as JSON Lines that either database can take.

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

Node = tuple[str, str]
"""An app's label, and a migration of it."""


def our_apps() -> list[str]:
    """Django's own hold only sessions, sign-in attempts, and what migrating makes again."""
    return [app.label for app in apps.get_app_configs() if app.name.startswith("apps.")]


def latest(applied: Iterable[Node]) -> list[Node]:
    ours = our_apps()
    return list({app: (app, name) for app, name in sorted(applied) if app in ours}.values())


def models_at(nodes: list[Node]) -> list[type[Model]]:
    state = MigrationLoader(connection).project_state(nodes)
    return [model for model in state.apps.get_models() if model._meta.app_label in our_apps()]


def member_of(model: type[Model]) -> str:
    return f"tables/{model._meta.label_lower}.jsonl"


@contextmanager
def one_moment() -> Iterator[None]:
    """Read everything as it was at one time, without holding up any answer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
            return
        # Django's transactions here take the lock for writing.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def lines_of(model: type[Model]) -> Iterator[bytes]:
    for row in model._base_manager.order_by("pk").values().iterator(_together(model)):
        yield json.dumps(row, default=_plain).encode() + b"\n"


def load(model: type[Model], lines: Iterable[bytes]) -> int:
    """Return the number of rows."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        # These classes were made for this load alone, and the times are to stay as they were.
        vars(field).update(auto_now=False, auto_now_add=False)
    rows = (
        model(**{name: fields[name].to_python(value) for name, value in json.loads(line).items()})
        for line in lines
    )
    count = 0
    while part := list(islice(rows, _together(model))):
        count += len(model._base_manager.bulk_create(part))
    return count


def _together(model: type[Model]) -> int:
    has_files = any(f.get_internal_type() == "BinaryField" for f in model._meta.concrete_fields)
    return 1 if has_files else 500


def _plain(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, UUID) else base64.b64encode(value).decode()
