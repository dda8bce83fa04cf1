"""The queries behind every answer, in SQL that SQLite and Postgres share.

Building them through the ORM took half of an answer's time. Each goes by a unique index.
"""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from django.db import connection
from django.utils import timezone

from ml.study.signals import PageCounts

from .models import Annotator


class UnansweredTrial(NamedTuple):
    position: int
    is_shown: bool


def annotator_named(pseudonym: str) -> Annotator | None:
    columns, converters = _annotator_columns()
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {', '.join(columns)} FROM annotate_annotator WHERE pseudonym = %s AND NOT"
            " (SELECT is_deleted FROM studies_study WHERE studies_study.id = study_id)",
            [pseudonym],
        )
        if (row := cursor.fetchone()) is None:
            return None
    values = list(row)
    for position, column, convert in converters:
        values[position] = convert(values[position], column, connection)
    return Annotator.from_db(connection.alias, columns, values)


@cache
def _annotator_columns() -> tuple[list[str], list[tuple[int, Any, Any]]]:
    """Return the table's columns and their converters, which `raw` would work out every time."""
    columns = [field.cached_col for field in Annotator._meta.concrete_fields]
    return [column.target.attname for column in columns], [
        (position, column, convert)
        for position, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]


def first_unanswered(annotator: Annotator) -> UnansweredTrial | None:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT position, shown_at IS NOT NULL FROM annotate_trial"
            " WHERE annotator_id = %s AND answers IS NULL ORDER BY position LIMIT 1",
            [annotator.pk],
        )
        row = cursor.fetchone()
    return UnansweredTrial(row[0], bool(row[1])) if row else None


def clock_start(annotator: Annotator, position: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE annotate_trial SET shown_at = %s"
            " WHERE annotator_id = %s AND position = %s AND shown_at IS NULL",
            [_now(), annotator.pk, position],
        )


def answers_store(
    annotator: Annotator, position: int, answers: Mapping[str, Any], signals: PageCounts | None
) -> bool:
    """The check and the write are one statement, so of two racing submits only one can win."""
    counts = None if signals is None else json.dumps(signals)
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE annotate_trial SET answers = %s, signals = %s, answered_at = %s"
            " WHERE annotator_id = %s AND position = %s"
            " AND answers IS NULL AND shown_at IS NOT NULL",
            [json.dumps(answers), counts, _now(), annotator.pk, position],
        )
        return bool(cursor.rowcount)


def _now() -> Any:
    return connection.ops.adapt_datetimefield_value(timezone.now())
