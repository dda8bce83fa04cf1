"""Answers counted for each item and each annotator."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from ..data.responses import Response

K = TypeVar("K", bound=Hashable)


@dataclass
class Tally:
    answers: int = 0
    replicated: int = 0
    labelled: int = 0
    """The number of answers to items that have a gold label."""
    correct: int = 0
    abstentions: int = 0

    @property
    def replication(self) -> float | None:
        return self.replicated / self.answers if self.answers else None

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.labelled if self.labelled else None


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
        tally.replicated += response.answer == response.model_output
        tally.labelled += response.gold is not None
        tally.correct += response.answer == response.gold
    return found


def item_tallies(responses: Iterable[Response]) -> dict[tuple[int | str, str, str], Tally]:
    """Tally the answers that are not excluded, by item, question and condition."""
    kept = (response for response in responses if not response.excluded)
    return tallies(kept, lambda r: (r.item, r.question, r.condition))
