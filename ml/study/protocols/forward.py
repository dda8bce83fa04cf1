"""Forward simulation: each person judges items beside their explanations, in one condition."""

import functools
import itertools
import random
from collections.abc import Iterator

from .base import PlannedSeat, PlannedTrial, Protocol


class Forward(Protocol):
    title = "Forward simulation"
    summary = (
        "Annotators read each item with its explanation, and predict the model's output or the "
        "gold label. An explanation that is in view may reveal the output."
    )
    twin = {"protocol": "within"}

    def seats(self, each: int) -> list[PlannedSeat]:
        """Seats come in shuffled blocks that hold each cell once (block randomisation)."""
        rng = random.Random(self.seed)
        cells = list(itertools.product(self.design.asked, self.conditions))
        # Seats share equal trials, of which a large study has millions.
        trial = functools.cache(PlannedTrial)
        return [
            PlannedSeat(
                question,
                condition,
                [trial(item, condition) for item in self.order(self.item_set(block), rng)],
            )
            for block in range(each)
            for question, condition in rng.sample(cells, len(cells))
        ]

    def order(self, item_set: list[int], rng: random.Random) -> list[int]:
        """Return one person's items in order, through all the parts."""
        return rng.sample(item_set, len(item_set))

    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        yield self.viewing(shown)
        yield f"Each person was asked {asked}, for {self.share}, in an order of their own."
        yield from self.assignment()

    @property
    def share(self) -> str:
        return "every item" if self.seats_are_alike else f"{self.design.items:,} of the items"

    def assignment(self) -> Iterator[str]:
        if len(self.design.asked) * len(self.conditions) > 1:
            yield "They were assigned to one questionnaire and condition, in randomised blocks."
