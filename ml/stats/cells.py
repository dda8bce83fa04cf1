"""The answers that are scored, as arrays for each question and condition."""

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
"""A cell's key: its question and its condition."""


class Numbering:
    """An encoder that gives each distinct name an integer, which stays the same across calls."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = defaultdict(count().__next__)

    def __call__(self, names: Iterable[Hashable]) -> np.ndarray:
        return np.fromiter(map(self._numbers.__getitem__, names), np.int64)


@dataclass
class Cell:
    """The answers to one question in one condition.

    Abstentions and answers from the "before" phase are not among them.
    """

    responses: Sequence[Response]
    annotators: np.ndarray
    items: np.ndarray
    answers: np.ndarray
    outputs: np.ndarray
    golds: np.ndarray | None
    earlier: np.ndarray
    """For each answer, the same person's answer in the "before" phase, or -1 if there is none."""
    excluded: set[str] = field(default_factory=set)
    """The annotators who have excluded answers in this cell."""
    abstentions: int = 0
    coverage: Sample | None = None
    """A sample with a value for each item shown to a person: 1 if answered, 0 if abstained."""

    def sample(self, values: np.ndarray, where: np.ndarray | slice = slice(None)) -> Sample | None:
        chosen = values[where]
        return Sample(self.annotators[where], self.items[where], chosen) if len(chosen) else None

    def known(self, values: np.ndarray) -> Sample | None:
        return self.sample(values, ~np.isnan(values))

    def hits(self, metric: str, *, before: bool = False) -> np.ndarray:
        """Return 1 for each answer that matches the target, 0 if not, or NaN if unknown."""
        answers = self.earlier if before else self.answers
        if (truths := self.outputs if metric == "replication" else self.golds) is None:
            return np.full(len(answers), np.nan)
        return np.where(answers < 0, np.nan, answers == truths)

    def changes(self, metric: str) -> np.ndarray:
        return self.hits(metric) - self.hits(metric, before=True)

    @cached_property
    def samples(self) -> dict[str, Sample | None]:
        """Return the sample of hits for each metric."""
        return {metric: self.known(self.hits(metric)) for metric in METRICS}

    @cached_property
    def ratings(self) -> dict[str, np.ndarray]:
        """Return the ratings given with the answers, by question name. A missing rating is NaN."""
        names = sorted({name for response in self.responses for name in response.ratings})
        return {n: np.array([r.ratings.get(n, np.nan) for r in self.responses]) for n in names}


def metric_of(question: str) -> str:
    """Return the metric that a questionnaire is meant to measure."""
    return "accuracy" if question == "accuracy" else "replication"


def cells_of(
    responses: Iterable[Response], planned: Sequence[Key] = (), *, can_abstain: bool = False
) -> dict[Key, Cell]:
    """Group responses into cells: first the `planned` ones, answered or not, then any others."""
    kept, excluded = defaultdict[Key, list[Response]](list), defaultdict[Key, set[str]](set)
    earlier: dict[Key, dict[tuple[object, ...], str]] = defaultdict(dict)
    for response in responses:
        key = response.question, response.condition
        if response.excluded:
            excluded[key].add(response.annotator)
        elif response.phase == "before":
            if not response.abstained:
                earlier[key][response[:2]] = response.answer
        else:
            kept[key].append(response)
    people, items, labels = Numbering(), Numbering(), Numbering()
    cells = {}
    for key in dict.fromkeys([*planned, *sorted({*kept, *excluded, *earlier}, key=cell_order)]):
        asked = kept[key]
        own = [response for response in asked if not response.abstained]
        before, golds = np.full(len(own), -1), [response.gold for response in own]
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
            len(asked) - len(own),
        )
        if can_abstain and asked:
            answered = np.array([not response.abstained for response in asked], float)
            codes = people(r.annotator for r in asked), items(r.item for r in asked)
            cells[key].coverage = Sample(*codes, answered)
    return cells
