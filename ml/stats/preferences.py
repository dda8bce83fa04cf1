"""Win rates between explanations that stood side by side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar

import numpy as np

from ..conditions import PREFERENCE
from ..data.responses import Response, Weight
from .cells import Numbering
from .comparisons import CANNOT_TELL, with_verdicts
from .intervals import Estimate, estimate_rate, rate_p_value
from .variance import Sample

WIN_RATE = "win_rate"


@dataclass(frozen=True)
class Preference:
    """One row of preferences.csv."""

    a: str
    b: str
    annotators: int = 0
    answers: int = 0
    win_rate: float | None = None
    """The share of choices that went to `a`. A tie counts as half."""
    win_rate_low: float | None = None
    win_rate_high: float | None = None
    a_wins: int = 0
    b_wins: int = 0
    ties: int = 0
    left_wins: int = 0
    """The number of choices that went to the left side, whichever condition stood there."""
    p: float | None = None
    p_holm: float | None = None
    verdict: str = CANNOT_TELL
    role: str = ""
    margin: float | None = None
    """The equivalence margin, as a distance of the win rate from a half."""
    p_equivalence: float | None = None
    p_equivalence_holm: float | None = None
    equivalence_verdict: str = ""

    question: ClassVar = PREFERENCE
    metric: ClassVar = WIN_RATE
    VERDICTS: ClassVar = ("a is preferred", "b is preferred", "no clear preference")

    @property
    def rate(self) -> Estimate:
        return Estimate(self.win_rate, self.win_rate_low, self.win_rate_high)

    @property
    def difference(self) -> float:
        """The share of choices for `a`, less the share for `b`."""
        return 2 * (0.5 if self.win_rate is None else self.win_rate) - 1


def preferences_of(
    responses: Iterable[Response],
    conditions: Sequence[str],
    weight: Weight = "people",
    margin: float | None = None,
) -> list[Preference]:
    """Test each pair's win rate against a half. The pairs are one family for Holm's correction."""
    rows = [
        _preference(Preference(a, b, margin=margin), choices, weight)
        for (a, b), choices in _by_pair(responses, conditions).items()
    ]
    return with_verdicts(rows, *Preference.VERDICTS)


def win_samples(
    responses: Iterable[Response],
    conditions: Sequence[str],
    weight: Weight,
    numbers: tuple[Numbering, Numbering],
) -> dict[tuple[str, str], Sample]:
    """Return, for each pair with any choices, the sample of wins for its first condition."""
    pairs = _by_pair(responses, conditions).items()
    return {pair: _sample(pair[0], own, weight, *numbers) for pair, own in pairs if own}


def _by_pair(
    responses: Iterable[Response], conditions: Sequence[str]
) -> dict[tuple[str, str], list[Response]]:
    choices = defaultdict(list)
    for response in responses:
        if response.left and not response.excluded:
            choices[frozenset((response.left, response.right))].append(response)
    return {pair: choices[frozenset(pair)] for pair in combinations(conditions, 2)}


def _wins(condition: str, choices: Sequence[Response]) -> np.ndarray:
    return np.array([0.5 if c.abstained else float(c.answer == condition) for c in choices])


def _sample(
    condition: str, choices: Sequence[Response], weight: Weight, people: Numbering, items: Numbering
) -> Sample:
    codes = people(each.annotator for each in choices), items(each.item for each in choices)
    return Sample(*codes, _wins(condition, choices), weight)


def _preference(row: Preference, choices: Sequence[Response], weight: Weight) -> Preference:
    row = replace(row, equivalence_verdict=CANNOT_TELL if row.margin else "")
    if not choices:
        return row
    wins, won = _wins(row.a, choices), _sample(row.a, choices, weight, Numbering(), Numbering())
    rate, low, high = estimate_rate(won)
    row = replace(
        row,
        annotators=won.people,
        answers=won.answers,
        win_rate=rate,
        win_rate_low=low,
        win_rate_high=high,
        a_wins=int((wins == 1).sum()),
        b_wins=int((wins == 0).sum()),
        ties=int((wins == 0.5).sum()),
        left_wins=sum(each.answer == each.left and not each.abstained for each in choices),
    )
    if not won.has_enough_data:
        return row
    if row.margin:
        edge = 0.5 + (row.margin if won.mean > 0.5 else -row.margin)
        one_sided = rate_p_value(won, edge) / 2
        is_inside = abs(won.mean - 0.5) < row.margin
        row = replace(row, p_equivalence=one_sided if is_inside else 1 - one_sided)
    return replace(row, p=rate_p_value(won, 0.5))
