"""Forward simulation: each person judges items beside their explanations, in one condition."""

import itertools
import random
from collections.abc import Iterator

from .base import PlannedSeat, PlannedTrial, Protocol


class Forward(Protocol):
    title = "Beside the text"
    summary = "People judge each text with its explanation in view, which may give the answer away."

    def seats(self, each: int) -> list[PlannedSeat]:
        """In shuffled blocks that hold each cell once, so the least-filled cell comes next."""
        rng = random.Random(self.seed)
        cells = list(itertools.product(self.design.questions, self.conditions))
        return [
            PlannedSeat(
                question,
                condition,
                [PlannedTrial(item, condition) for item in self.order(self.hand(block), rng)],
            )
            for block in range(each)
            for question, condition in rng.sample(cells, len(cells))
        ]

    def order(self, hand: list[int], rng: random.Random) -> list[int]:
        """One person's items, through all the parts."""
        return rng.sample(hand, len(hand))

    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        yield f"With each item, people saw {shown}."
        yield f"Each person was asked {asked}, for {self.share}, in an order of their own."
        yield from self.assignment()

    @property
    def share(self) -> str:
        return "every item" if self.seats_are_alike else f"{self.design.items:,} of the items"

    def assignment(self) -> Iterator[str]:
        if len(self.design.questions) * len(self.conditions) > 1:
            yield "They were assigned to one questionnaire and condition, in randomised blocks."
