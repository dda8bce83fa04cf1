"""The chances that a rehearsal's scripts answer with: planted gains, and random effects."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ..pages.page import PageKind
from .gains import Gains, base_rate
from .seats import ScriptPage, ScriptSeat
from .world import LABEL_WORLD, PREFERENCE_WORLD, RATING_WORLD, World, level

_ADVICE_PULL = 1.25
"""The log-odds that right advice adds to a hit, and that wrong advice takes from it."""
_NO_CONDITION = ""
"""The stand-in for a condition before any is shown, with random effects of its own and no gain."""
_PERSON_RATING_WORLD = replace(RATING_WORLD, item=0, item_by_condition=0)


class Population:
    """The scripts and items of one rehearsal.

    A random effect follows from the seed and its own name, so no gain or size changes it.
    """

    def __init__(self, seats: Sequence[ScriptSeat], gains: Gains, seed: int) -> None:
        self.gains, self.seed = gains, seed
        self._base_rate = base_rate(LABEL_WORLD.rate, gains)
        self._base_rating = base_rate(RATING_WORLD.rate, gains)
        self._normals: dict[tuple[object, ...], float] = {}
        is_right = defaultdict(list)
        for seat in seats:
            for page in seat.pages:
                if page.follows_advice:
                    target = self.target(seat, page)
                    is_right[seat.question, page.condition].append(page.model_output == target)
        self._advice_accuracy = {cell: fmean(each) for cell, each in is_right.items()}

    def target(self, seat: ScriptSeat, page: ScriptPage) -> int:
        """Return the class that is a hit. An item with none has one that scripts tend to share."""
        question = page.content.main_question
        assert question
        if (target := page.target(seat.question)) is not None and target in question.classes:
            return target
        return random.Random(f"{self.seed} consensus {page.row}").choice(question.classes)

    def hit_chance(self, seat: ScriptSeat, page: ScriptPage) -> float:
        """Return the chance of a hit. Its mean in a condition is the base rate plus the gain."""
        condition = _shown_condition(seat, page)
        rate = self._base_rate + self.gains.get(condition, 0)
        if page.follows_advice and page.model_output is not None:
            accuracy = self._advice_accuracy[seat.question, page.condition]
            is_right = page.model_output == self.target(seat, page)
            log_odds = level(LABEL_WORLD, rate, _ADVICE_PULL, accuracy)
            log_odds += _ADVICE_PULL if is_right else -_ADVICE_PULL
        else:
            log_odds = level(LABEL_WORLD, rate)
        return _expit(log_odds + self._effects(LABEL_WORLD, seat.question, seat, page, condition))

    def left_chance(self, seat: ScriptSeat, page: ScriptPage, tie_rate: float) -> float:
        """Return the chance that the left side wins, among the choices that are not ties."""
        sides = page.condition or "", page.beside or ""
        lead = self.gains.get(sides[0], 0) - self.gains.get(sides[1], 0)
        left, right = (self._effects(PREFERENCE_WORLD, seat.question, seat, page, c) for c in sides)
        # A tie counts as half a win, which would otherwise shrink the lead.
        log_odds = level(PREFERENCE_WORLD, PREFERENCE_WORLD.rate + lead / (1 - tie_rate))
        return _expit(log_odds + (left - right) / math.sqrt(2))

    def rating_level(
        self, seat: ScriptSeat, page: ScriptPage, name: str, *, has_gain: bool, rng: random.Random
    ) -> float:
        """Draw a rating's place on its scale, from 0 to 1."""
        world = _PERSON_RATING_WORLD if page.row is None else RATING_WORLD
        condition = _shown_condition(seat, page)
        mean = self._base_rating + self.gains.get(condition, 0) if has_gain else world.rate
        effects = self._effects(world, f"rating {name}", seat, page, condition)
        return _expit(level(world, mean) + effects + rng.gauss(0, world.residual))

    def _effects(
        self, world: World, measure: str, seat: ScriptSeat, page: ScriptPage, condition: str
    ) -> float:
        person, item = (measure, "annotator", seat.number), (measure, "item", page.row)
        return (
            world.annotator * self._normal(*person)
            + world.annotator_by_condition * self._normal(*person, condition)
            + world.item * self._normal(*item)
            + world.item_by_condition * self._normal(*item, condition)
        )

    def _normal(self, *name: object) -> float:
        if name not in self._normals:
            self._normals[name] = random.Random(f"{self.seed} {name}").gauss(0, 1)
        return self._normals[name]


def _shown_condition(seat: ScriptSeat, page: ScriptPage) -> str:
    if page.phase == "before" or page.kind == PageKind.START:
        return _NO_CONDITION
    return seat.condition if page.beside or page.condition is None else page.condition


def _expit(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
