"""A design's statistical power and cost, in numbers and in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..conditions import PREFERENCE, RATINGS
from ..errors import InputError
from ..stats.intervals import ALPHA
from ..stats.power import (
    TYPICAL,
    Layout,
    StandardDeviations,
    annotators_needed,
    power_of,
    smallest_gain,
)
from ..stats.sequential import LookSchedule
from ..study.protocols.base import Protocol
from ..study.schema import StudyFile
from .wording import join_words, points_of

_NO_OUTCOME = "none"
_GAIN_MEANINGS = {
    PREFERENCE: "A gain is how far a pair's win rate is from 50%.",
    RATINGS: "A gain is a share of the scale's range: from 1 to 7, 10 points are 0.6.",
}


@dataclass(frozen=True)
class Dimensions:
    """The parameters of a design that determine its power and cost."""

    annotators: int = 3
    """The number of annotators in each condition, for each question."""
    items: int = 50
    conditions: int = 2
    questions: int = 1
    minutes: float = 20
    """The number of minutes that each person takes."""
    within: bool = False
    """Whether each person's items are divided among all the conditions."""
    pool: int | None = None
    """The number of items in the study, if each person judges only some."""
    showings: int = 1
    """The number of conditions in which a person sees each item, within subjects."""
    change: bool = False
    """Whether items are judged before and after, and the changes are compared."""
    outcome: str = "label"
    """What an answer is: a `label`, a `preference`, `ratings`, or `none` of those."""
    bonus: float = 0
    """The most that a person can earn for right answers."""
    primary: int = 0
    """The number of primary comparisons that are corrected together, or 0 if none is named."""
    other_outcomes: Sequence[str] = ()
    """The ratings that are primary outcomes, but whose power is not computed."""
    looks: LookSchedule | None = None

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        minutes: float,
        annotators: int | None = None,
        *,
        has_outcome: bool = True,
    ) -> "Dimensions":
        asked = protocol.design
        outcome = "label" if asked.asks_for_labels else asked.asked[0]
        return cls(
            annotators=annotators or protocol.annotators,
            items=asked.items,
            conditions=len(protocol.conditions),
            questions=len(asked.asked),
            minutes=minutes,
            within=protocol.is_within,
            pool=asked.pool,
            showings=asked.showings or 1,
            change=protocol.effect == "change" and asked.asks_for_labels,
            outcome=outcome if has_outcome else _NO_OUTCOME,
            bonus=round((asked.bonus_per_correct or 0) * protocol.trials, 2),
        )

    def with_plan(self, file: StudyFile, protocol: Protocol, planned: int) -> "Dimensions":
        """Add a study's analysis plan. Its looks stay at their shares of `planned` people."""
        plan, extras = file.analysis, {extra.name: extra for extra in protocol.design.extras}
        rated = (extras[t.metric] for t in plan.primary_tests(file, protocol) if t.metric in extras)
        others = {e.name for e in rated if self.outcome != RATINGS or e.is_about_person}
        return replace(
            self,
            primary=plan.family_size(file, protocol) if plan.primary else 0,
            other_outcomes=sorted(others),
            looks=plan.planned_schedule(planned),
        )

    @property
    def typical_deviations(self) -> StandardDeviations:
        return TYPICAL.get(self.outcome, StandardDeviations())

    @property
    def layout(self) -> Layout:
        if self.outcome == PREFERENCE:
            pairs, pool = max(math.comb(self.conditions, 2), 1), max(self.pool or 0, self.items)
            return Layout(self.annotators, pool, pairs, self.items / pairs, is_one_sample=True)
        among = self.conditions if self.within else 1
        is_plain = self.pool is None and self.showings == 1
        each = None if is_plain else self.items * min(self.showings, among) / among
        pool, is_alone = max(self.pool or 0, self.items), self.change and self.conditions == 1
        return Layout(self.annotators, pool, among, each, self.change, is_one_sample=is_alone)

    @property
    def seats(self) -> int:
        return self.annotators * self.questions * (1 if self.within else self.conditions)

    @property
    def comparisons(self) -> int:
        """The number of tests: the primary ones, each pair's, or a lone condition's change."""
        if self.outcome == _NO_OUTCOME:
            return 0
        return self.primary or math.comb(self.conditions, 2) or int(self.change)

    @property
    def corrected_alpha(self) -> float:
        """The level of Holm's strictest step, which the lowest p-value must pass."""
        return ALPHA / max(self.comparisons, 1)

    def power_with_looks(self, fixed_power: float, alpha: float | None = None) -> float:
        alpha = alpha or self.corrected_alpha
        return self.looks.power(fixed_power, alpha) if self.looks else fixed_power

    def fixed_power_for(self, power: float, alpha: float | None = None) -> float:
        """Return the power that the design needs without its looks, to have `power` with them."""
        alpha = alpha or self.corrected_alpha
        return self.looks.fixed_power_for(power, alpha) if self.looks else power


@dataclass(frozen=True)
class Aim:
    gain: float = 0.1
    power: float = 0.8
    rate: float = 12
    """The hourly pay, in any currency."""
    fee: float = 0
    """The platform's fee, as a share of the pay."""

    def cost(self, design: Dimensions) -> float:
        pay = design.seats * design.minutes / 60 * self.rate + design.seats * design.bonus
        return round(pay * (1 + self.fee), 2)


@dataclass(frozen=True)
class PowerAnalysis:
    """A power analysis at one significance level.

    A value that no design with these items can reach is None.
    """

    alpha: float
    power: float
    smallest_gain: float | None
    annotators_needed: int | None
    cost_needed: float | None

    @property
    def chance(self) -> str:
        """Return the power as a percentage, never rounded to 0% or 100%."""
        return "under 1%" if self.power < 0.01 else f"{min(self.power, 0.99):.0%}"


@dataclass(frozen=True)
class Forecast:
    design: Dimensions
    aim: Aim
    spread: StandardDeviations
    alone: PowerAnalysis
    """The power analysis of a single comparison that was chosen beforehand."""
    corrected: PowerAnalysis
    """The power analysis at Holm's strictest step, which the lowest p-value must pass."""

    @property
    def cost(self) -> float:
        return self.aim.cost(self.design)

    @property
    def warning(self) -> str:
        if not self.design.comparisons or self.corrected.power >= self.aim.power:
            return ""
        return (
            f"This study has less than {self.aim.power:.0%} power to detect a gain of "
            f"{points_of(self.aim.gain)}."
        )

    def sentences(self) -> list[str]:
        design, aim = self.design, self.aim
        sentences = [
            f"{design.seats:,} seats of about {design.minutes:.3g} minutes cost "
            f"{aim.cost(design):,.2f} at {aim.rate:g} an hour, "
            + (f"with a fee of {aim.fee:.0%}." if aim.fee else "before any platform fee.")
            + f" That includes a bonus of up to {design.bonus:,.2f} each." * bool(design.bonus)
        ]
        if design.outcome == _NO_OUTCOME:
            return [*sentences, "No answer is scored or rated, so there is no gain to detect."]
        if not design.comparisons:
            return [*sentences, "With one condition, there is nothing to compare."]
        sentences += filter(None, [_GAIN_MEANINGS.get(design.outcome)])
        if design.conditions == 1:
            sentences.append("With one condition, a gain is the change from before to after.")
        among = f" of {design.pool:,}" if design.pool and design.pool > design.items else ""
        people = (
            "{:,} annotators" if design.outcome == PREFERENCE else "{:,} annotators per condition"
        )
        lead = f"With {design.items:,}{among} items and {people.format(design.annotators)}"
        sentences.append(self._words(lead, self.alone))
        if design.comparisons > 1:
            which = (
                f"the {design.primary} primary" if design.primary else f"all {design.comparisons}"
            )
            lead = f"After Holm's correction for {which} comparisons"
            sentences.append(self._words(lead, self.corrected))
        elif design.primary:
            sentences.append("The one primary comparison needs no correction.")
        if design.other_outcomes:
            sentences.append(
                "These figures are for the answers to the items. They do not give the power of "
                f"the primary tests of {join_words(design.other_outcomes)}."
            )
        if design.looks:
            sentences.append(
                "The power allows for the interim looks. The cost assumes that the study does not "
                "stop early."
            )
        return sentences

    def _words(self, lead: str, analysis: PowerAnalysis) -> str:
        often, gain = f"with {self.aim.power:.0%} power", points_of(self.aim.gain)
        smallest = (
            f"no gain can be detected {often}"
            if analysis.smallest_gain is None
            else f"the smallest gain that can be detected {often} is "
            f"{points_of(analysis.smallest_gain)}"
        )
        needed = (
            f"No number of annotators reaches {self.aim.power:.0%} power: the study needs more "
            "items."
            if analysis.annotators_needed is None
            else f"Reaching {self.aim.power:.0%} takes {analysis.annotators_needed:,} "
            f"annotators{' in each condition' * (self.design.outcome != PREFERENCE)}, at a "
            f"cost of {analysis.cost_needed:,.2f}."
        )
        chance = analysis.chance
        return f"{lead}, {smallest}. The power to detect a gain of {gain} is {chance}. {needed}"


def forecast(design: Dimensions, aim: Aim, spread: StandardDeviations | None = None) -> Forecast:
    spread = spread or design.typical_deviations
    if design.within and design.outcome != PREFERENCE and design.items < 2 * design.conditions:
        raise InputError(
            f"Within subjects, {design.conditions} conditions need at least "
            f"{2 * design.conditions} items, not {design.items}."
        )
    layout = design.layout

    def analysis(alpha: float) -> PowerAnalysis:
        fixed_power = design.fixed_power_for(aim.power, alpha)
        needed = annotators_needed(aim.gain, layout, spread, fixed_power, alpha)
        return PowerAnalysis(
            alpha,
            design.power_with_looks(power_of(aim.gain, layout, spread, alpha), alpha),
            smallest_gain(layout, spread, fixed_power, alpha),
            needed,
            None if needed is None else aim.cost(replace(design, annotators=needed)),
        )

    alone = analysis(ALPHA)
    corrected = analysis(design.corrected_alpha) if design.comparisons > 1 else alone
    return Forecast(design, aim, spread, alone, corrected)
