"""Large writes in short steps. On SQLite, annotators' answers wait while any other write runs."""

from collections.abc import Callable, Iterable
from itertools import islice
from time import perf_counter, sleep
from typing import Any, TypeVar

from django.db import connection, models

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)

STEP_SECONDS = 0.03
_FIRST_STEP = 16
LARGEST_STEP = 900


def write_in_steps(rows: Iterable[T], write: Callable[[list[T]], object]) -> None:
    """Call `write` on successive batches, each sized to take about STEP_SECONDS.

    `rows` is read between the steps, so whatever makes the rows holds no lock.
    """
    rows, size = iter(rows), min(_FIRST_STEP, LARGEST_STEP)
    while batch := list(islice(rows, size)):
        started = perf_counter()
        write(batch)
        seconds = perf_counter() - started
        size = max(1, min(int(size * STEP_SECONDS / max(seconds, 1e-6)), 4 * size, LARGEST_STEP))
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            # SQLite has no queue for its lock: writers poll, so they need it to be often free.
            sleep(seconds)


def create_in_steps(model: type[M], rows: Iterable[M]) -> list[M]:
    created: list[M] = []
    write_in_steps(rows, lambda batch: created.extend(model._base_manager.bulk_create(batch)))
    return created


def delete_in_steps(rows: models.QuerySet[Any], *, even_protected: bool = False) -> None:
    """Delete rows, after the rows that deleting them would cascade to."""
    if not rows.exists():
        return
    followed = (models.CASCADE, *[models.PROTECT] * even_protected)
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete in followed:
            dependents = relation.field.model._base_manager.filter(
                **{f"{relation.field.name}__in": rows.values("pk")}
            )
            delete_in_steps(dependents, even_protected=even_protected)
    every = rows.model._base_manager
    keys = list(rows.order_by().values_list("pk", flat=True))
    write_in_steps(keys, lambda batch: every.filter(pk__in=batch).only("pk").delete())
