"""What a study's design and its researcher say about the analysis, before there are answers."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..conditions import condition_title
from ..data.responses import Effect, Weight
from ..errors import quoted, suggestion
from .cells import METRICS, Key
from .sequential import LookSchedule


class Primary(NamedTuple):
    """A comparison that was chosen beforehand: condition b minus condition a."""

    a: str
    b: str
    outcome: str = ""
    """A questionnaire or a rating. If it is empty, each questionnaire's main outcome is meant."""

    def __str__(self) -> str:
        pair = f"{condition_title(self.b)} − {condition_title(self.a)}"
        return f"{pair} ({self.outcome})" if self.outcome else pair


class PrimaryTest(NamedTuple):
    """One of the tests that a primary comparison stands for."""

    question: str
    metric: str
    a: str
    b: str


@dataclass(frozen=True)
class AnalysisPlan:
    """What a study's design says about its analysis. By default, that follows from the answers."""

    cells: Sequence[Key] = ()
    """The questions and conditions that get a row, even with no answers."""
    own_models: Mapping[str, str] = field(default_factory=dict)
    """A note for each condition that is scored against another model."""
    effect: Effect | None = None
    """By default it is the change, if any answer is from the "before" phase."""
    metrics: Sequence[str] = METRICS
    can_abstain: bool = False
    weight: Weight = "people"
    measures_reliance: bool = True
    """Whether answers from before and after are a first answer and one that follows advice."""
    advised: Collection[str] = ()
    """The conditions whose only answer follows the model's advice, to set against NE."""
    side_by_side: Sequence[str] = ()
    """The conditions between which people chose."""
    primary: Sequence[Primary] = ()
    primary_ratings: Sequence[PrimaryTest] = ()
    """The primary tests of ratings, which get a row even before anyone has given the rating."""
    equivalence: float | None = None
    """The margin of the equivalence tests, as a difference of rates or a share of a scale."""
    spans: Mapping[str, float] = field(default_factory=dict)
    """The width of each rating's scale, where that is known."""
    schedule: LookSchedule | None = None
    """In a sequential design, the earlier looks and then the present analysis."""
    is_between_looks: bool = False
    """Whether a sequential study is still recruiting, so that its primary tests have no verdict."""
    factors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Each condition's level of each factor."""
    groups: Mapping[str, Mapping[str, Collection[str]]] = field(default_factory=dict)
    """For each question by which results are split, the annotators who gave each answer."""


def parse_primaries(
    texts: Sequence[str], conditions: Collection[str], outcomes: Collection[str]
) -> list[Primary]:
    """Parse comparisons written as `b - a` or `outcome: b - a`. A wrong one is a ValueError."""
    primaries = list[Primary]()
    for text in texts:
        new = _parse_primary(text, conditions, outcomes)
        if any({*old[:2]} == {*new[:2]} and old.outcome == new.outcome for old in primaries):
            raise ValueError(f"{quoted([text])} compares the same two conditions as another does.")
        primaries.append(new)
    return primaries


def _parse_primary(text: str, conditions: Collection[str], outcomes: Collection[str]) -> Primary:
    outcome, colon, pair = (part.strip() for part in text.partition(":"))
    if not colon or (outcome not in outcomes and any(":" in name for name in conditions)):
        outcome, pair = "", text
    elif outcome not in outcomes:
        raise ValueError(
            f"{quoted([outcome])} is no questionnaire or rating. {suggestion(outcome, outcomes)}"
        )
    # A name may have a hyphen in it, so every dash is tried as the minus sign.
    dashes = list(re.finditer(r"\s[-−–]\s", pair)) or list(re.finditer(r"[-−–]", pair))
    splits = [(pair[dash.end() :].strip(), pair[: dash.start()].strip()) for dash in dashes]
    named = [(_condition(a, conditions), _condition(b, conditions)) for a, b in splits]
    found = [(a, b) for a, b in named if a and b]
    if len(found) > 1:
        raise ValueError(f"{quoted([text])} can be read in two ways. Put spaces around its minus.")
    if found and found[0][0] != found[0][1]:
        return Primary(*found[0], outcome)
    if found or len(splits) != 1 or not all(splits[0]):
        raise ValueError(f'{quoted([text])} should name two conditions, as in "lime - ne".')
    unknown = splits[0][1] if named[0][0] else splits[0][0]
    raise ValueError(f"{quoted([unknown])} is not a condition. {suggestion(unknown, conditions)}")


def _condition(name: str, conditions: Collection[str]) -> str | None:
    """Return the condition with this name, or else the only one with this title in any case."""
    alike = [c for c in conditions if name.casefold() in (c.casefold(), condition_title(c).lower())]
    return name if name in conditions else alike[0] if len(alike) == 1 else None
