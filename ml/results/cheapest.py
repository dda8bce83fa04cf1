"""The search for the cheapest design that reaches a power, with the same conditions and questions.

It varies the items that each person judges, the pool that they come from, the number of people, and
whether conditions are compared within or between subjects. Every design that it tries is balanced:
each item is judged equally often in each condition.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.limits import MAX_ANNOTATORS
from ..errors import InputError
from ..stats.power import StandardDeviations, power_of
from ..study.design import Design
from ..study.protocols import PROTOCOLS
from ..study.protocols.base import Protocol
from ..study.schema import StudyFile
from ..study.workload import TextLengths, estimate_workload
from .forecast import Aim, Dimensions
from .wording import join_words

LONGEST_MINUTES = 30
"""The longest sitting that is proposed, unless the study's own is longer."""
LARGEST_POOL = 1000
"""The largest pool that is proposed, unless the study's own is larger."""

_FEWEST_JUDGEMENTS = 2
"""With one answer to an item in each condition, the test cannot pair conditions by item."""
_FEWEST_PEOPLE = 10
"""With fewer in each condition, a study says too little of how people differ."""
_MOST_STEPS = 30
_LARGER = 2
"""How many times larger a number must be before it counts as something given up."""


@dataclass(frozen=True)
class DesignSpace:
    """A study, and what is known of its data before any design is chosen."""

    file: StudyFile
    conditions: Sequence[str]
    lengths: TextLengths
    rows: int | None = None
    """The number of rows that items can be drawn from, if that is known."""
    pace: float = 1
    """How much longer people take than is estimated."""

    @property
    def protocol(self) -> Protocol:
        return self.file.make_protocol(self.conditions)

    def dimensions(self, protocol: Protocol | None = None, each: int | None = None) -> Dimensions:
        protocol, file = protocol or self.protocol, self.file
        minutes = estimate_workload(file, protocol, self.lengths).minutes
        design = Dimensions.of(
            protocol, round(self.pace * minutes, 2), each, has_outcome=file.has_outcome
        )
        return design.with_plan(file, protocol, self.protocol.annotators)

    @property
    def largest_pool(self) -> int:
        """The most items that the data is sure to supply."""
        file, protocol = self.file, self.protocol
        if self.rows is None or self.fixed_pool_reason:
            return protocol.pool
        spare = self.rows - file.practice_count - protocol.rows_needed
        return protocol.pool + max(0, min(spare, LARGEST_POOL - protocol.pool))

    @property
    def fixed_pool_reason(self) -> str:
        """Why the pool cannot be larger than the study's own, if there is such a reason."""
        file = self.file
        reasons = {
            "the items have roles": file.items.has_roles,
            "a balanced sample depends on the model's mistakes": file.design.sampling == "balanced",
            "the edits that can be used depend on the model": file.edit_source,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")


@dataclass(frozen=True)
class Proposal:
    design: dict[str, Any]
    """The keys of `[design]` to set."""
    dropped: list[str]
    """The keys of `[design]` to take out, which the proposed protocol does not have."""
    dimensions: Dimensions
    cost: float
    power: float
    gives_up: list[str]

    @property
    def summary(self) -> str:
        size, pool = self.dimensions, self.design["pool"]
        items = f"the same {size.items:,} items"
        if pool > size.items:
            items = f"{size.items:,} items from a pool of {pool:,}"
        return (
            f"{'Within' if size.within else 'Between'} subjects: {size.seats:,} annotators judge "
            f"{items}, in about {size.minutes:.3g} minutes each."
        )


def cheapest_designs(
    space: DesignSpace, aim: Aim, spread: StandardDeviations | None = None
) -> list[Proposal]:
    """Return up to three designs that reach the power, each of another kind, the cheapest first."""
    own = space.dimensions()
    if not own.comparisons:
        raise InputError("The study compares nothing, so every design has the same power.")
    tests = space.file.analysis.primary_tests(space.file, space.protocol)
    if tests and all(test.metric in own.other_outcomes for test in tests):
        raise InputError(
            f"The primary comparisons are all of {join_words(own.other_outcomes)}, whose power "
            "cannot be computed, so there is nothing to search by."
        )
    search = _DesignSearch(space, aim, spread or own.typical_deviations, own)
    found = [
        proposal
        for design in _structures(space.file.design)
        if _suits_the_plan(space, design)
        for has_pool in (False, True)
        if (proposal := search.cheapest(design, has_pool))
    ]
    found.sort(key=lambda each: (each.cost, _pay_minutes(each.dimensions), each.design["pool"]))
    return found[:3]


def no_design_reason(space: DesignSpace, aim: Aim) -> str:
    why = f", since {space.fixed_pool_reason}" * bool(space.fixed_pool_reason)
    return (
        f"No design reaches {aim.power:.0%} with the {space.largest_pool:,} items that can be used"
        f"{why}. Add items, or name fewer primary comparisons."
    )


@dataclass(frozen=True)
class _DesignSearch:
    space: DesignSpace
    aim: Aim
    spread: StandardDeviations
    own: Dimensions

    def cheapest(self, structure: Design, has_pool: bool) -> Proposal | None:
        best: tuple[float, Protocol, Dimensions] | None = None
        for protocol, design in self._item_counts(structure):
            items = protocol.design.items
            most = self.space.largest_pool // items
            for sets in _thinned(range(most, 1, -1)) if has_pool else [1]:
                pooled = self._with(protocol, pool=sets * items)
                sized = replace(design, pool=sets * items)
                if found := self._fewest_people(pooled, sized, best[0] if best else math.inf):
                    best = (
                        self._price(found),
                        self._with(pooled, annotators=found.annotators),
                        found,
                    )
        return self._proposal(*best[1:]) if best else None

    def _item_counts(self, structure: Design) -> list[tuple[Protocol, Dimensions]]:
        """Return a design for each number of items that a person could be given."""
        space, found = self.space, []
        base = replace(space.protocol, design=structure)
        for items in range(2, space.largest_pool + 1):
            protocol = self._with(base, items=items, pool=items, annotators=MAX_ANNOTATORS)
            design = space.dimensions(protocol)
            if design.minutes > max(LONGEST_MINUTES, self.own.minutes):
                break
            if items > space.file.checks.attention and self._can_be_laid_out(protocol):
                found.append((protocol, design))
        return [found[at] for at in _thinned(range(len(found) - 1, -1, -1))]

    def _fewest_people(
        self, protocol: Protocol, design: Dimensions, budget: float
    ) -> Dimensions | None:
        """Return the design with the fewest whole rotations that has the power, within a budget."""
        people, each = protocol.rotation
        step = people * protocol.pool // protocol.design.items

        def sized(rounds: int) -> Dimensions:
            return replace(design, annotators=rounds * step)

        def is_enough(rounds: int) -> bool:
            return self._power(sized(rounds)) >= self.aim.power

        low = max(math.ceil(_FEWEST_JUDGEMENTS / each), math.ceil(_FEWEST_PEOPLE / step)) - 1
        high = math.floor(min(MAX_ANNOTATORS / step, budget / self._price(sized(1)) - 1e-9))
        if high <= low or not is_enough(high):
            return None
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        is_valid = self._can_be_laid_out(self._with(protocol, annotators=high * step))
        return sized(high) if is_valid else None

    def _power(self, design: Dimensions) -> float:
        """Return the power with the looks that this many people would have, or 0 if they cannot."""
        plan, alpha = self.space.file.analysis, design.corrected_alpha
        fixed = power_of(self.aim.gain, design.layout, self.spread, alpha)
        if not plan.looks or fixed < self.aim.power:
            return fixed
        if not plan.has_room_for_looks(design.annotators):
            return 0.0
        return replace(design, looks=plan.planned_schedule(design.annotators)).power_with_looks(
            fixed
        )

    def _price(self, design: Dimensions) -> float:
        """Return what is minimised: the cost, or where no one is paid the people's time."""
        return self.aim.cost(design) if self.aim.rate >= 1 else _pay_minutes(design)

    def _proposal(self, protocol: Protocol, size: Dimensions) -> Proposal:
        old, new = self.space.file.design, protocol.design
        keys: dict[str, Any] = new.model_dump(include={"protocol", "within"}, exclude_none=True)
        keys |= {"items": new.items, "pool": protocol.pool, "annotators": size.annotators}
        if old.judgements:
            keys["judgements"] = protocol.judgements(size.annotators)[0]
        dropped = sorted(old.protocol_class.own_keys.keys() - new.protocol_class.own_keys.keys())
        losses = list(self._losses(protocol, size))
        return Proposal(keys, dropped, size, self.aim.cost(size), self._power(size), losses)

    def _losses(self, protocol: Protocol, size: Dimensions) -> Iterator[str]:
        """Yield what a design gives up, against the study as it stands."""
        own, was = self.own, self.space.protocol
        if size.within and not own.within:
            yield (
                "Each annotator sees every condition, so what they learn in one can carry over to "
                "another, and they may guess what is being compared."
            )
            if any(extra.is_about_person for extra in protocol.design.extras):
                yield "A question that each annotator answers once no longer compares conditions."
        if own.within and not size.within:
            yield (
                "Each annotator sees one condition, so no one can compare the conditions directly."
            )
        if protocol.pool > max(was.pool, size.items):
            yield (
                f"{protocol.pool:,} items must be explained and checked in place of {was.pool:,}, "
                f"and each is judged by only {protocol.judgements(size.annotators)[0]:,} "
                "annotators in a condition, so results for single items are imprecise."
            )
        elif protocol.pool == size.items:
            yield f"The result rests on {size.items:,} items, so one unusual item can change it."
        if size.minutes > max(own.minutes, LONGEST_MINUTES - 5):
            yield f"The task takes {size.minutes:.3g} minutes, so annotators may get tired."
        if size.items * _LARGER <= own.items:
            yield f"With {size.items:,} items each, annotators have less time to learn the task."
        if size.seats >= _LARGER * own.seats:
            yield f"You must recruit {size.seats:,} annotators instead of {own.seats:,}."

    def _can_be_laid_out(self, protocol: Protocol) -> bool:
        known = self.space.file.known_conditions()
        try:
            protocol.check({name: known[name] for name in protocol.conditions})
        except InputError:
            return False
        return True

    @staticmethod
    def _with(protocol: Protocol, **keys: int) -> Protocol:
        design = protocol.design.model_copy(update=keys | {"judgements": None})
        return design.make_protocol(protocol.conditions, protocol.seed, protocol.edits)


def _structures(design: Design) -> Iterator[Design]:
    """Yield the design, and then its twin within or between subjects, if it has one."""
    yield design
    if change := design.protocol_class.twin:
        values = design.model_dump(exclude_none=True) | change
        twin = PROTOCOLS[values["protocol"]].variant(values)
        dropped = design.protocol_class.own_keys.keys() - twin.own_keys.keys()
        yield Design.model_validate({k: v for k, v in values.items() if k not in dropped})


def _suits_the_plan(space: DesignSpace, design: Design) -> bool:
    """Within subjects, a rating that each person gives once cannot be a primary outcome."""
    protocol = design.make_protocol(space.conditions)
    try:
        space.file.analysis.check(space.file, protocol)
    except InputError:
        return False
    return True


def _thinned(numbers: range) -> list[int]:
    """Return the numbers, or if they are many a selection that is densest among the smallest."""
    if len(numbers) <= _MOST_STEPS:
        return list(numbers)
    places = np.unique(np.geomspace(1, len(numbers), _MOST_STEPS).round().astype(int))
    return [numbers[-place] for place in reversed(places.tolist())]


def _pay_minutes(design: Dimensions) -> float:
    return design.seats * design.minutes
