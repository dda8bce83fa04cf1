"""The answers that count, as arrays for each question and condition."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np

from ..data.responses import Response
from ..study.conditions import cell_order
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
    responses: Sequence[Response]
    annotators: np.ndarray
    items: np.ndarray
    answers: np.ndarray
    outputs: np.ndarray
    golds: np.ndarray | None
    excluded: set[str] = field(default_factory=set)
    """The people with answers that are left out."""

    def sample(self, values: np.ndarray, where: np.ndarray | slice = slice(None)) -> Sample | None:
        chosen = values[where]
        return Sample(self.annotators[where], self.items[where], chosen) if len(chosen) else None

    @cached_property
    def samples(self) -> dict[str, Sample | None]:
        """By metric."""
        return {
            "replication": self.sample(self.answers == self.outputs),
            "accuracy": None if self.golds is None else self.sample(self.answers == self.golds),
        }


def cells_of(responses: Iterable[Response], planned: Sequence[Key] = ()) -> dict[Key, Cell]:
    """First the `planned`, answered or not, and then any others."""
    kept, excluded = defaultdict[Key, list[Response]](list), defaultdict[Key, set[str]](set)
    for response in responses:
        if response.excluded:
            excluded[response.question, response.condition].add(response.annotator)
        else:
            kept[response.question, response.condition].append(response)
    people, items, labels = _Numbering(), _Numbering(), _Numbering()
    cells = {}
    for key in dict.fromkeys([*planned, *sorted({*kept, *excluded}, key=cell_order)]):
        own = kept[key]
        golds = [response.gold for response in own]
        cells[key] = Cell(
            own,
            people(response.annotator for response in own),
            items(response.item for response in own),
            labels(response.answer for response in own),
            labels(response.model_output for response in own),
            None if None in golds else labels(golds),
            excluded[key],
        )
    return cells
