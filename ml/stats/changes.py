"""How people's scores changed from before they studied explanations to after."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from .cells import METRICS, Cell, Key
from .comparisons import CANNOT_TELL, difference_test, with_verdicts
from .intervals import estimate_mean, estimate_rate

_VERDICTS = ("rose", "fell", "no clear change")


@dataclass(frozen=True)
class Change:
    """One row of changes.csv. Only items that were judged twice are counted."""

    question: str
    metric: str
    condition: str
    annotators: int = 0
    before: float | None = None
    before_low: float | None = None
    before_high: float | None = None
    after: float | None = None
    after_low: float | None = None
    after_high: float | None = None
    difference: float | None = None
    """The mean of the annotators' individual changes."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None
    df: float | None = None
    verdict: str = CANNOT_TELL


@dataclass(frozen=True)
class AnnotatorChange:
    """One row of annotator_changes.csv."""

    annotator: str
    question: str
    metric: str
    condition: str
    items: int
    before: float
    after: float
    difference: float


def changes_of(question: str, metric: str, cells: Mapping[str, Cell]) -> list[Change]:
    """Test the change from before to after in each condition.

    `cells` is keyed by condition. The rows are one family for Holm's correction.
    """
    rows = [
        _change(Change(question, metric, name), c, c.hits(metric, before=True), c.hits(metric))
        for name, c in cells.items()
    ]
    return with_verdicts(rows, *_VERDICTS)


def rating_changes_of(question: str, cells: Mapping[str, Cell]) -> Iterator[Change]:
    """Test the change in each rating that was given both before and after."""
    for rating in sorted({name for cell in cells.values() for name in cell.ratings}):
        rows = [
            _change(
                Change(question, rating, name),
                *(cell, cell.earlier_ratings(rating), cell.ratings[rating]),
                is_rate=False,
            )
            for name, cell in cells.items()
            if rating in cell.ratings
        ]
        yield from with_verdicts([row for row in rows if row.annotators], *_VERDICTS)


def annotator_changes(cells: Mapping[Key, Cell]) -> Iterator[AnnotatorChange]:
    for (question, condition), cell in cells.items():
        for metric in METRICS:
            before, after = cell.hits(metric, before=True), cell.hits(metric)
            for person in np.unique(cell.annotators[~np.isnan(before)]):
                own = np.flatnonzero((cell.annotators == person) & ~np.isnan(before))
                was, now = float(before[own].mean()), float(after[own].mean())
                name = cell.responses[own[0]].annotator
                yield AnnotatorChange(
                    name, question, metric, condition, len(own), was, now, now - was
                )


def _change(
    row: Change, cell: Cell, earlier: np.ndarray, later: np.ndarray, *, is_rate: bool = True
) -> Change:
    twice = ~np.isnan(earlier + later)
    before, after = cell.sample(earlier, twice), cell.sample(later, twice)
    if before is None or after is None:
        return row
    estimate = estimate_rate if is_rate else estimate_mean
    row = Change(
        *(row.question, row.metric, row.condition, before.people),
        *estimate(before),
        *estimate(after),
        difference=after.mean - before.mean,
    )
    if not before.has_enough_data:
        return row
    return replace(row, **difference_test(before, after, 1 if is_rate else math.inf).columns())
