"""How people's scores changed from before they studied explanations to after."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from .cells import METRICS, Cell, Key
from .comparisons import CANNOT_TELL, difference_test, judged
from .intervals import rate_of


@dataclass(frozen=True)
class Change:
    """The fields are the columns of changes.csv. Only items that were judged twice count."""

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
    """The mean of people's own changes."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None
    df: float | None = None
    verdict: str = CANNOT_TELL


@dataclass(frozen=True)
class OwnChange:
    """The fields are the columns of annotator_changes.csv."""

    annotator: str
    question: str
    metric: str
    condition: str
    items: int
    before: float
    after: float
    difference: float


def changes_of(question: str, metric: str, cells: Mapping[str, Cell]) -> list[Change]:
    """`cells` are by condition. They are one family for Holm's correction."""
    rows = [_change(Change(question, metric, name), cell) for name, cell in cells.items()]
    return judged(rows, "rose", "fell", "no clear change")


def own_changes(cells: Mapping[Key, Cell]) -> Iterator[OwnChange]:
    for (question, condition), cell in cells.items():
        for metric in METRICS:
            before, after = cell.hits(metric, before=True), cell.hits(metric)
            for person in np.unique(cell.annotators[~np.isnan(before)]):
                own = np.flatnonzero((cell.annotators == person) & ~np.isnan(before))
                was, now = float(before[own].mean()), float(after[own].mean())
                name = cell.responses[own[0]].annotator
                yield OwnChange(name, question, metric, condition, len(own), was, now, now - was)


def _change(row: Change, cell: Cell) -> Change:
    twice = ~np.isnan(earlier := cell.hits(row.metric, before=True))
    before, after = cell.sample(earlier, twice), cell.sample(cell.hits(row.metric), twice)
    if before is None or after is None:
        return row
    row = Change(
        *(row.question, row.metric, row.condition, before.people),
        *rate_of(before),
        *rate_of(after),
        difference=after.mean - before.mean,
    )
    return replace(row, **difference_test(before, after)._asdict()) if before.can_tell else row
