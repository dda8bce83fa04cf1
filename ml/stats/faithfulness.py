"""The faithfulness of each word-level method, summarised over a study's items."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

FaithfulnessVerdict = Literal["better", "no_better", "mixed", "undecided", "placebo"]

NEGLIGIBLE_GAIN = 0.05
"""The gain over random words, in probability, that must be ruled out to say that there is none."""
_FEWEST_TO_RULE_OUT = 10
"""A confident model often ignores what is deleted, so fewer items can show a deceptive spread."""


@dataclass(frozen=True)
class Faithfulness:
    """A mean faithfulness score, with 95% intervals that treat the items as a random sample."""

    condition: str
    measure: str
    items: int
    score: float
    score_low: float | None
    score_high: float | None
    random: float
    difference: float
    """The mean paired difference between the score and that of a random ranking."""
    difference_low: float | None
    difference_high: float | None


def summarise(explained: Iterable[tuple[str, Mapping[str, float] | None]]) -> list[Faithfulness]:
    """Summarise pairs of a condition and one explanation's faithfulness, skipping any None."""
    measured = defaultdict(list)
    for condition, its in explained:
        if its:
            measured[condition].append(its)
    rows = []
    for condition, items in measured.items():
        for measure in ("comprehensiveness", "sufficiency"):
            own, random = (np.array([i[k] for i in items]) for k in (measure, f"random_{measure}"))
            figures = (*mean_with_interval(own), float(random.mean()))
            difference = mean_with_interval(own - random)
            rows.append(Faithfulness(condition, measure, len(items), *figures, *difference))
    return rows


def faithfulness_verdict(
    comprehensiveness: Faithfulness, sufficiency: Faithfulness
) -> FaithfulnessVerdict:
    """Compare a method with random words, by the intervals of its two paired differences."""
    gains = []
    for row, sign in ((comprehensiveness, 1), (sufficiency, -1)):
        if row.difference_low is None or row.difference_high is None:
            return "undecided"
        gains.append(sorted([sign * row.difference_low, sign * row.difference_high]))
    is_worse = any(high < 0 for _, high in gains)
    if any(low > 0 for low, _ in gains):
        return "mixed" if is_worse else "better"
    has_evidence = is_worse or comprehensiveness.items >= _FEWEST_TO_RULE_OUT
    is_ruled_out = has_evidence and all(high < NEGLIGIBLE_GAIN for _, high in gains)
    return "no_better" if is_ruled_out else "undecided"


def mean_with_interval(values: np.ndarray) -> tuple[float, float | None, float | None]:
    """Return the mean and its 95% t interval, which a single value lacks."""
    mean, count = float(values.mean()), len(values)
    if count < 2:
        return mean, None, None
    margin = float(scipy.special.stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5)
    return mean, mean - margin, mean + margin
