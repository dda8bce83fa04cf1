"""Tests of whether people did better where they gave higher ratings."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..data.responses import Effect
from .cells import Cell, metric_of
from .comparisons import CANNOT_TELL, difference_test, with_verdicts

MEASURES = ("gain", "score")


@dataclass(frozen=True)
class Association:
    """One row of associations.csv."""

    question: str
    condition: str
    rating: str
    measure: str
    """The outcome measured: the `score`, or its `gain` over no explanation."""
    split: str
    """How answers are split into lower and higher ratings.

    `items` splits each person's items at their own mean rating. `people` splits people at the mean
    of their mean ratings.
    """
    annotators: int = 0
    rated_lower: float | None = None
    rated_higher: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None
    df: float | None = None
    verdict: str = CANNOT_TELL


def associations_of(
    question: str, cells: Mapping[str, Cell], effect: Effect, besides: Collection[str] = ()
) -> list[Association]:
    """Test each rating's association with performance, except the ratings named in `besides`.

    `cells` is keyed by condition. Each measure's rows are one family for Holm's correction.
    """
    rows = [row for row in _rows(question, cells, effect) if row.rating not in besides]
    return [
        row
        for measure in MEASURES
        for row in with_verdicts(
            [row for row in rows if row.measure == measure],
            "better where rated higher",
            "worse where rated higher",
        )
    ]


def _rows(question: str, cells: Mapping[str, Cell], effect: Effect) -> Iterator[Association]:
    metric = metric_of(question)
    control = next((cell for name, cell in cells.items() if name.casefold() == "ne"), None)
    for condition, cell in cells.items():
        if not cell.ratings:
            continue
        measures = {"score": cell.hits(metric)}
        if effect == "change":
            measures["gain"] = cell.changes(metric)
        elif control is not None and control is not cell:
            # Easy items are both rated highly and answered correctly. Subtracting the control's
            # item means removes that confound.
            measures["gain"] = cell.hits(metric) - _by_item(control, metric, cell.items)
        for name, ratings in cell.ratings.items():
            for measure, values in measures.items():
                split, sides = _split_by_rating(cell, np.where(np.isnan(values), np.nan, ratings))
                row = Association(question, condition, name, measure, split)
                yield _with_test(row, cell, values, sides)


def _by_item(control: Cell, metric: str, items: np.ndarray) -> np.ndarray:
    size = max(items.max(initial=0), control.items.max(initial=0)) + 1
    return _means(control.items, control.hits(metric), size)[items]


def _means(groups: np.ndarray, values: np.ndarray, size: int = 0) -> np.ndarray:
    """Return the mean value of each group, or NaN for a group with no value."""
    known = ~np.isnan(values)
    counts, sums = (np.bincount(groups, w, size) for w in (known, np.where(known, values, 0)))
    return np.divide(sums, counts, out=np.full(len(counts), np.nan), where=counts > 0)


def _split_by_rating(cell: Cell, ratings: np.ndarray) -> tuple[str, np.ndarray]:
    """Return the kind of split, and a sign for each answer.

    The sign is positive if the answer is rated higher, negative if lower, and otherwise 0 or NaN.
    """
    own = _means(cell.annotators, ratings)
    within = np.round(ratings - own[cell.annotators], 9)
    if np.nan_to_num(within).any() or np.isnan(own).all():
        return "items", within
    return "people", np.round(ratings - np.nanmean(own), 9)


def _with_test(row: Association, cell: Cell, values: np.ndarray, sides: np.ndarray) -> Association:
    lower, higher = cell.sample(values, sides < 0), cell.sample(values, sides > 0)
    if lower is None or higher is None:
        return row
    row = replace(
        row,
        annotators=lower.people + higher.people - lower.people_shared_with(higher),
        rated_lower=lower.mean,
        rated_higher=higher.mean,
        difference=higher.mean - lower.mean,
    )
    if not (lower.has_enough_data and higher.has_enough_data):
        return row
    max_difference = 2 if row.measure == "gain" else 1
    return replace(row, **difference_test(lower, higher, max_difference).columns())
