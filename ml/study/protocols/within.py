"""Within subjects: each person has every condition, with items and order counterbalanced."""

import math
import random
from collections.abc import Iterator, Mapping

from ...conditions import ALL_CONDITIONS
from ...errors import InputError
from ..conditions import Condition
from .base import Part, PlannedSeat, PlannedTrial, Protocol

ORDERS = ("mixed", "blocks")


class Within(Protocol):
    title = "Within-subjects simulation"
    summary = (
        "Each annotator sees every condition, on different items and in counterbalanced "
        "order, so the study needs fewer annotators."
    )
    own_keys = {"showings": 1, "order": "mixed"}
    twin = {"protocol": "forward"}
    is_within = True

    @property
    def showings(self) -> int:
        return self.design.showings or 1

    @property
    def parts(self) -> list[Part]:
        return [Part(self.design.items * self.showings)]

    @property
    def groups(self) -> dict[str, list[str]]:
        return {ALL_CONDITIONS: list(self.conditions)}

    @property
    def rotation(self) -> tuple[int, int]:
        shared = math.gcd(len(self.conditions), self.showings)
        return len(self.conditions) // shared, self.showings // shared

    def seats(self, each: int) -> list[PlannedSeat]:
        rng, questions = random.Random(self.seed), self.design.asked
        return [
            PlannedSeat(question, ALL_CONDITIONS, list(self._trials(person, rng)))
            for person in range(each)
            for question in rng.sample(questions, len(questions))
        ]

    def _trials(self, person: int, rng: random.Random) -> Iterator[PlannedTrial]:
        """Split a rotation's items into a set per condition, shifting the sets by one each turn."""
        block, turn = divmod(person, self.rotation[0])
        item_set, count = self.item_set(block), len(self.conditions)
        names = random.Random(f"{self.seed} sets {block}").sample(self.conditions, count)
        size = len(item_set) // count
        for showing in range(self.showings):
            shift = turn * self.showings + showing
            sets = {
                names[(number + shift) % count]: rng.sample(item_set[number * size :][:size], size)
                for number in range(count)
            }
            for condition in self._order(person, showing, size):
                yield PlannedTrial(sets[condition].pop(), condition)

    def _order(self, person: int, showing: int, size: int) -> Iterator[str]:
        """Yield the conditions in the order of a Williams square.

        Across its rows, each condition has each position and follows each other condition.
        """
        count = len(self.conditions)
        # With an odd number of conditions, balance needs both the square and its mirror image.
        square, row = divmod(person, count * (1 + count % 2))
        steps = [(row + ((n + 1) // 2 if n % 2 else -n // 2)) % count for n in range(count)]
        rng = random.Random(f"{self.seed} order {square} {showing}")
        rounds, run = (size, 1) if self.design.order == "mixed" else (1, size)
        for _ in range(rounds):
            names = rng.sample(self.conditions, count)
            for step in steps if row < count else reversed(steps):
                yield from [names[step]] * run

    def check(self, conditions: Mapping[str, Condition]) -> None:
        items, count = self.design.items, len(conditions)
        if count < 2:
            raise InputError(
                "design.conditions: within subjects needs two or more, and there is 1. Add one, or "
                'set design.protocol to "forward".'
            )
        if ALL_CONDITIONS in conditions:
            raise InputError(
                f"design.conditions: here {ALL_CONDITIONS!r} stands for every one. Rename it."
            )
        if items % count or items < 2 * count:
            near = sorted({max(2, whole(items / count)) * count for whole in (int, math.ceil)})
            raise InputError(
                f"design.items: {items} cannot be shared equally among {count} conditions, with "
                f"two or more for each. Set it to {' or '.join(map(str, near))}."
            )
        if self.showings > count:
            raise InputError(
                f"design.showings: an item cannot be shown in {self.showings} of {count} "
                f"conditions. Set it to {count} or fewer."
            )
        if self.showings > 1 and (
            leaking := [n for n, c in conditions.items() if c.settings.shows_output]
        ):
            raise InputError(
                f"design.showings: {leaking[0]!r} shows an item's output, which would give away "
                f"its {self.showings - 1} other showing(s). Set it to 1, or leave that one out."
            )
        super().check(conditions)

    def cautions(self, conditions: Mapping[str, Condition]) -> list[str]:
        people, cautions = self.rotation[0], []
        if self.annotators % people:
            cautions.append(
                f"With {self.annotators} people, an item is not judged equally often in each "
                f"condition. For that, make design.annotators a multiple of {people}."
            )
        if self.showings > 1:
            cautions.append(
                f"Each person sees an item {self.showings} times, and may remember their answer or "
                "an earlier explanation. That draws the conditions' scores together."
            )
        return cautions

    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        count, items = len(self.conditions), self.design.items
        yield self.viewing(shown)
        how = f"each shown in {self.showings}" if self.showings > 1 else "shared equally among all"
        yield (
            f"The design was within subjects: each person was asked {asked}, for {items:,} items, "
            f"{how} of the {count} conditions."
        )
        order = "were interleaved" if self.design.order == "mixed" else "came in blocks"
        yield (
            f"Items rotated through the conditions from person to person, and the conditions "
            f"{order}, ordered by Williams squares. A drop-out's place went to the next person."
        )
