"""Answers counted for each item and each annotator."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from ..conditions import PREFERENCE, cell_order
from ..data.responses import Response
from ..stats.cells import is_label
from .values import NO_VALUE

K = TypeVar("K", bound=Hashable)


@dataclass
class Tally:
    answers: int = 0
    replicated: int = 0
    labelled: int = 0
    """The number of answers to items that have a gold label."""
    correct: int = 0
    abstentions: int = 0
    predicted: int = 0
    """The number of answers to items that have a model's output."""
    wins: int = 0
    """The number of times that a condition was preferred to the one beside it."""

    @property
    def replication(self) -> float | None:
        return self.replicated / self.predicted if self.predicted else None

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.labelled if self.labelled else None

    def text(self, hits: str | None) -> str:
        """Return one of the counts out of the answers, or the answers alone."""
        if not self.answers:
            return NO_VALUE
        return f"{getattr(self, hits)}/{self.answers}" if hits else str(self.answers)


def item_measure(question: str, *, has_gold: bool) -> tuple[str | None, str]:
    """Return the count of a tally that matters for a main question, and what those people did."""
    measures: dict[str, tuple[str | None, str]] = {
        "simulatability": ("replicated", "gave the model’s output"),
        PREFERENCE: ("wins", "preferred the condition to the one beside it"),
        **({"accuracy": ("correct", "gave the gold label")} if has_gold else {}),
    }
    return measures.get(question, (None, "answered"))


def reading_order(response: Response) -> tuple[object, ...]:
    """Return a sort key for the answers to one item: by cell, then phase, then answer."""
    return cell_order(response[2:4]), response.phase != "before", response.answer


def tallies(responses: Iterable[Response], key: Callable[[Response], K]) -> dict[K, Tally]:
    """Tally the responses by `key`.

    A key with no answers gives an empty tally. As in the scores, answers from the "before" phase
    are not counted.
    """
    found: dict[K, Tally] = defaultdict(Tally)
    for response in (each for each in responses if each.phase != "before"):
        tally = found[key(response)]
        if response.abstained:
            tally.abstentions += 1
            continue
        tally.answers += 1
        if is_label(response):
            tally.predicted += response.model_output is not None
            tally.replicated += response.answer == response.model_output
            tally.labelled += response.gold is not None
            tally.correct += response.answer == response.gold
        elif response.left:
            tally.wins += response.answer == response.condition
    return found


def item_tallies(responses: Iterable[Response]) -> dict[tuple[int | str, str, str], Tally]:
    """Tally the answers that are not excluded, by item, question and condition.

    A choice between two conditions counts in both.
    """
    kept = (
        each
        for r in responses
        if not r.excluded
        for each in ([r._replace(condition=side) for side in (r.left, r.right)] if r.left else [r])
    )
    return tallies(kept, lambda r: (r.item, r.question, r.condition))
