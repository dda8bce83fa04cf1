"""The answers that are scored, as arrays for each question and condition."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from ..conditions import cell_order
from ..data.responses import Effect, Response, Weight
from .variance import Sample

METRICS = ("replication", "accuracy")
EDIT_METRICS = {"replication_output_changed": True, "replication_output_unchanged": False}
"""Replication among the edits that did, or did not, change the model's output."""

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
    outputs: np.ndarray | None
    golds: np.ndarray | None
    """Each is None if an answer lacks it, or if the answers are not labels."""
    earlier: np.ndarray
    """For each answer, the same person's answer in the "before" phase, or -1 if there is none."""
    earlier_responses: Mapping[tuple[object, ...], Response] = field(default_factory=dict)
    """The responses from the "before" phase, by annotator and item."""
    weight: Weight = "people"
    excluded: set[str] = field(default_factory=set)
    """The annotators who have excluded answers in this cell."""
    abstentions: int = 0
    abstentions_before: int = 0
    late_answers: int = 0
    """The number of late answers, including abstentions and those from the "before" phase."""
    coverage: Sample | None = None
    """A sample with a value for each item shown to a person: 1 if answered, 0 if abstained."""

    def sample(self, values: np.ndarray, where: np.ndarray | slice = slice(None)) -> Sample | None:
        if not len(chosen := values[where]):
            return None
        return Sample(self.annotators[where], self.items[where], chosen, self.weight)

    def known(self, values: np.ndarray) -> Sample | None:
        return self.sample(values, ~np.isnan(values))

    def hits(self, metric: str, *, before: bool = False) -> np.ndarray:
        """Return 1 for each answer that matches the target, 0 if not, or NaN if unknown."""
        answers = self.earlier if before else self.answers
        if (truths := self.targets(metric)) is None:
            return np.full(len(answers), np.nan)
        is_known = answers >= 0
        if metric in EDIT_METRICS:
            changed = (r.output_changed is EDIT_METRICS[metric] for r in self.responses)
            is_known &= np.fromiter(changed, bool)
        return np.where(is_known, answers == truths, np.nan)

    def targets(self, metric: str) -> np.ndarray | None:
        return self.golds if metric == "accuracy" else self.outputs

    @cached_property
    def has_edits(self) -> bool:
        return any(response.output_changed is not None for response in self.responses)

    def earlier_ratings(self, name: str) -> np.ndarray:
        """Return, for each answer, the rating from the "before" phase. A missing one is NaN."""
        earlier = (self.earlier_responses.get(response[:2]) for response in self.responses)
        return np.array([each.ratings.get(name, np.nan) if each else np.nan for each in earlier])

    def changes(self, metric: str) -> np.ndarray:
        return self.hits(metric) - self.hits(metric, before=True)

    def outcome(self, metric: str, effect: Effect) -> Sample | None:
        """Return the sample by which conditions are compared."""
        if effect == "change":
            return self.known(self.changes(metric))
        return self.samples[metric] if metric in METRICS else self.known(self.hits(metric))

    def weighted_the_other_way(self, metric: str) -> Sample | None:
        other = replace(self, weight="answers" if self.weight == "people" else "people")
        return other.known(self.hits(metric))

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


def main_metric(question: str, metrics: Sequence[str]) -> str | None:
    """Return a questionnaire's own metric if the answers have it, or else any that they have."""
    return metric_of(question) if metric_of(question) in metrics else next(iter(metrics), None)


def by_question(cells: Mapping[Key, Cell]) -> dict[str, dict[str, Cell]]:
    """Group cells by question in a fixed order, so that row order never flips a difference."""
    found: dict[str, dict[str, Cell]] = {}
    for question, condition in sorted(cells, key=cell_order):
        found.setdefault(question, {})[condition] = cells[question, condition]
    return found


def is_label(response: Response) -> bool:
    return bool(response.answer) and not response.left


def with_abstentions_as_answers(responses: Iterable[Response]) -> list[Response]:
    """Turn each abstention into an answer that is neither right nor the model's."""
    return [r._replace(answer="\0", abstained=False) if r.abstained else r for r in responses]


def cells_of(
    responses: Iterable[Response],
    planned: Sequence[Key] = (),
    *,
    can_abstain: bool = False,
    weight: Weight = "people",
    numbers: tuple[Numbering, Numbering] | None = None,
) -> dict[Key, Cell]:
    """Group responses into cells: first the `planned` ones, answered or not, then any others.

    `numbers` encode the annotators and the items, where they must match those of other cells.
    """
    kept, excluded = defaultdict[Key, list[Response]](list), defaultdict[Key, set[str]](set)
    earlier: dict[Key, dict[tuple[object, ...], Response]] = defaultdict(dict)
    late, abstained_before = Counter[Key](), Counter[Key]()
    for response in responses:
        key = response.question, response.condition
        if response.excluded:
            excluded[key].add(response.annotator)
            continue
        if response.late:
            late[key] += 1
        if response.phase != "before":
            kept[key].append(response)
        elif response.abstained:
            abstained_before[key] += 1
        else:
            earlier[key][response[:2]] = response
    (people, items), labels = numbers or (Numbering(), Numbering()), Numbering()
    cells = {}
    for key in dict.fromkeys([*planned, *sorted({*kept, *excluded, *earlier}, key=cell_order)]):
        asked = kept[key]
        # Between two explanations, to abstain is to call a tie, which is an answer.
        own = [response for response in asked if not response.abstained or response.left]
        before, golds = np.full(len(own), -1), [response.gold for response in own]
        outputs, are_labels = [r.model_output for r in own], all(map(is_label, own[:1]))
        if given := earlier[key]:
            twice = [place for place, response in enumerate(own) if response[:2] in given]
            before[twice] = labels(given[own[place][:2]].answer for place in twice)
        cells[key] = Cell(
            own,
            people(response.annotator for response in own),
            items(response.item for response in own),
            labels(response.answer for response in own),
            labels(outputs) if are_labels and None not in outputs else None,
            labels(golds) if are_labels and None not in golds else None,
            before,
            given,
            weight,
            excluded[key],
            len(asked) - len(own),
            abstained_before[key],
            late[key],
        )
        if can_abstain and asked:
            answered = np.array([not response.abstained for response in asked], float)
            codes = people(r.annotator for r in asked), items(r.item for r in asked)
            cells[key].coverage = Sample(*codes, answered, weight)
    return cells
