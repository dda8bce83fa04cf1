"""Win rates between explanations that stood side by side."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..data.responses import Response, Weight
from .cells import Numbering
from .comparisons import CANNOT_TELL, with_verdicts
from .intervals import Estimate, estimate_rate, rate_p_value
from .variance import Sample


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

    @property
    def rate(self) -> Estimate:
        return Estimate(self.win_rate, self.win_rate_low, self.win_rate_high)

    @property
    def difference(self) -> float:
        """The share of choices for `a`, less the share for `b`."""
        return 2 * (0.5 if self.win_rate is None else self.win_rate) - 1


def preferences_of(
    responses: Iterable[Response], conditions: Sequence[str], weight: Weight = "people"
) -> list[Preference]:
    """Test each pair's win rate against a half. The pairs are one family for Holm's correction."""
    by_pair = defaultdict(list)
    for response in responses:
        if response.left and not response.excluded:
            by_pair[frozenset((response.left, response.right))].append(response)
    rows = [
        _preference(a, b, by_pair[frozenset((a, b))], weight)
        for a, b in combinations(conditions, 2)
    ]
    return with_verdicts(rows, "a is preferred", "b is preferred", "no clear preference")


def _preference(a: str, b: str, choices: Sequence[Response], weight: Weight) -> Preference:
    if not choices:
        return Preference(a, b)
    wins = np.array([0.5 if each.abstained else float(each.answer == a) for each in choices])
    codes = Numbering()(each.annotator for each in choices), Numbering()(c.item for c in choices)
    won = Sample(*codes, wins, weight)
    row = replace(
        Preference(a, b, won.people, won.answers, *estimate_rate(won)),
        a_wins=int((wins == 1).sum()),
        b_wins=int((wins == 0).sum()),
        ties=int((wins == 0.5).sum()),
        left_wins=sum(each.answer == each.left and not each.abstained for each in choices),
    )
    return replace(row, p=rate_p_value(won, 0.5)) if won.has_enough_data else row
