"""Pairwise comparison: two conditions stand side by side, and people say which is better."""

import math
import random
from collections.abc import Iterator, Mapping
from itertools import combinations

from ...conditions import ALL_CONDITIONS, PREFERENCE
from ...data.limits import MAX_COMPARISON_PAGES
from ...errors import InputError
from ..conditions import Condition
from .base import PlannedSeat, PlannedTrial, Protocol


class Compare(Protocol):
    title = "Pairwise comparison"
    summary = "Annotators see two explanations of one item side by side, and choose the better one."
    own_question = PREFERENCE
    defaults = {"items": 24, "questions": []}
    is_within = True
    unit = "for each pair of conditions"

    @property
    def overview(self) -> str:
        return "reading_compare"

    @property
    def groups(self) -> dict[str, list[str]]:
        return {ALL_CONDITIONS: list(self.conditions)}

    @property
    def scored_conditions(self) -> list[str]:
        return [ALL_CONDITIONS]

    @property
    def rotation(self) -> tuple[int, int]:
        return math.perm(len(self.conditions), 2), 2

    def displays(self, group: str = ALL_CONDITIONS) -> list[tuple[str, ...]]:
        """Return every pair once, with sides as even as they can be, and then mirrored."""
        names, count = self.conditions, len(self.conditions)
        places = [
            (a, b) if 2 * (b - a) <= count else (b, a) for a, b in combinations(range(count), 2)
        ]
        places.sort(key=lambda pair: ((pair[1] - pair[0]) % count, pair[0]))
        pairs = [(names[left], names[right]) for left, right in places]
        return [*pairs, *((right, left) for left, right in pairs)]

    def seats(self, each: int) -> list[PlannedSeat]:
        rng = random.Random(self.seed)
        return [
            PlannedSeat(PREFERENCE, ALL_CONDITIONS, rng.sample(trials, len(trials)))
            for trials in map(self._trials, range(each))
        ]

    def _trials(self, person: int) -> list[PlannedTrial]:
        """Deal the ordered pairs to a person's items in turn.

        Each person starts where the last one stopped, and one further once that would repeat a
        start. So a whole rotation shows each item once in each ordered pair.
        """
        displays, items = self.displays(), self.design.items
        block, turn = divmod(person, count := len(displays))
        start = turn * items + turn // (count // math.gcd(items, count))
        # Shuffled, or the order of a balanced sample would tie each pair to one kind of item.
        item_set = random.Random(f"{self.seed} items {block}").sample(self.item_set(block), items)
        return [
            PlannedTrial(item, *displays[(start + place) % count])
            for place, item in enumerate(item_set)
        ]

    def check(self, conditions: Mapping[str, Condition]) -> None:
        design, count = self.design, len(conditions)
        if count < 2:
            raise InputError(
                "design.conditions: compare needs two or more, and there is 1. Add one."
            )
        if ALL_CONDITIONS in conditions:
            raise InputError(
                f"design.conditions: here {ALL_CONDITIONS!r} stands for every one. Rename it."
            )
        if design.abstain in conditions:
            raise InputError(
                f"design.abstain: {design.abstain!r} is a condition's name. Reword it."
            )
        ordered_pairs = self.rotation[0]
        if (pages := ordered_pairs * self.pool) > MAX_COMPARISON_PAGES:
            raise InputError(
                f"{self.pool_key}: {self.pool:,} items in {ordered_pairs:,} ordered pairs of "
                f"conditions make {pages:,} pages, and {MAX_COMPARISON_PAGES:,} is the most. Set "
                f"it to {MAX_COMPARISON_PAGES // ordered_pairs:,} or fewer, or drop a condition."
            )
        super().check(conditions)
        if (trials := self.annotators * design.items) < ordered_pairs:
            raise InputError(
                f"design.annotators: {self.annotators} people with {design.items} items each make "
                f"{trials} choices, too few to show {ordered_pairs // 2} pairs of conditions both "
                f"ways round. Set it to {math.ceil(ordered_pairs / design.items)} or more."
            )

    def cautions(self, conditions: Mapping[str, Condition]) -> list[str]:
        people, cautions = self.rotation[0], []
        if self.annotators % people:
            cautions.append(
                f"With {self.annotators} people, an item is not shown equally often in each pair "
                f"and on each side. For that, make design.annotators a multiple of {people}."
            )
        for a, b in combinations(conditions, 2):
            first, second = conditions[a].settings, conditions[b].settings
            is_alike = first.look_without_output() == second.look_without_output()
            if is_alike and first.shows_output == second.shows_output:
                cautions.append(
                    f"{a!r} and {b!r} look the same, so no one can choose between them."
                )
        if self.design.questions:
            cautions.append(
                "design.questions is not used: this protocol asks which explanation is better."
            )
        return cautions

    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        yield f"With each item, people saw two of these side by side: {shown}."
        yield (
            f"Each person was asked {asked}, for {self.design.items:,} items, in an order of their "
            "own. Pairs and sides were counterbalanced across items and people."
        )
