"""The answers that count, as arrays for each question and condition."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np

from ..conditions import cell_order
from ..data.responses import Response
from .variance import Sample

METRICS = ("replication", "accuracy")

Key = tuple[str, str]
"""A question and a condition."""


class _Numbering:
    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = defaultdict(count().__next__)

    def __call__(self, names: Iterable[Hashable]) -> np.ndarray:
        return np.fromiter(map(self._numbers.__getitem__, names), np.int64)


@dataclass
class Cell:
    """Where items are judged twice, it has the answers from after."""

    responses: Sequence[Response]
    annotators: np.ndarray
    items: np.ndarray
    answers: np.ndarray
    outputs: np.ndarray
    golds: np.ndarray | None
    earlier: np.ndarray
    """The same person's answer from before, or -1."""
    excluded: set[str] = field(default_factory=set)
    """The people with answers that are left out."""

    def sample(self, values: np.ndarray, where: np.ndarray | slice = slice(None)) -> Sample | None:
        chosen = values[where]
        return Sample(self.annotators[where], self.items[where], chosen) if len(chosen) else None

    def known(self, values: np.ndarray) -> Sample | None:
        return self.sample(values, ~np.isnan(values))

    def hits(self, metric: str, *, before: bool = False) -> np.ndarray:
        """For each answer 1 or 0, or NaN if that cannot be told."""
        answers = self.earlier if before else self.answers
        if (truths := self.outputs if metric == "replication" else self.golds) is None:
            return np.full(len(answers), np.nan)
        return np.where(answers < 0, np.nan, answers == truths)

    def changes(self, metric: str) -> np.ndarray:
        return self.hits(metric) - self.hits(metric, before=True)

    @cached_property
    def samples(self) -> dict[str, Sample | None]:
        """By metric."""
        return {metric: self.known(self.hits(metric)) for metric in METRICS}

    @cached_property
    def ratings(self) -> dict[str, np.ndarray]:
        """By the scale's name. What was not rated is NaN."""
        names = sorted({name for response in self.responses for name in response.ratings})
        return {n: np.array([r.ratings.get(n, np.nan) for r in self.responses]) for n in names}


def metric_of(question: str) -> str:
    """What a questionnaire is meant to measure."""
    return "accuracy" if question == "accuracy" else "replication"


def cells_of(responses: Iterable[Response], planned: Sequence[Key] = ()) -> dict[Key, Cell]:
    """First the `planned`, answered or not, and then any others."""
    kept, excluded = defaultdict[Key, list[Response]](list), defaultdict[Key, set[str]](set)
    earlier: dict[Key, dict[tuple[object, ...], str]] = defaultdict(dict)
    for response in responses:
        key = response.question, response.condition
        if response.excluded:
            excluded[key].add(response.annotator)
        elif response.phase == "before":
            earlier[key][response[:2]] = response.answer
        else:
            kept[key].append(response)
    people, items, labels = _Numbering(), _Numbering(), _Numbering()
    cells = {}
    for key in dict.fromkeys([*planned, *sorted({*kept, *excluded, *earlier}, key=cell_order)]):
        own, before = kept[key], np.full(len(kept[key]), -1)
        golds = [response.gold for response in own]
        if given := earlier[key]:
            twice = [place for place, response in enumerate(own) if response[:2] in given]
            before[twice] = labels(given[own[place][:2]] for place in twice)
        cells[key] = Cell(
            own,
            people(response.annotator for response in own),
            items(response.item for response in own),
            labels(response.answer for response in own),
            labels(response.model_output for response in own),
            None if None in golds else labels(golds),
            before,
            excluded[key],
        )
    return cells
