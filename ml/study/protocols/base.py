"""What a protocol returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class PlannedTrial(NamedTuple):
    item: int
    """A position among the study's items."""
    condition: str


@dataclass(frozen=True)
class PlannedSeat:
    question: str
    condition: str
    trials: list[PlannedTrial]


Protocol = Callable[[Sequence[str], Sequence[str], int, int, int], list[PlannedSeat]]
"""From questions, conditions, items, annotators for each pair and a seed, to the seats in the
order in which they are to be filled."""
