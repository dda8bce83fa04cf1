"""The faithfulness of each word-level method, summarised over a study's items."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit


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
            figures = (*_mean(own), float(random.mean()), *_mean(own - random))
            rows.append(Faithfulness(condition, measure, len(items), *figures))
    return rows


def _mean(values: np.ndarray) -> tuple[float, float | None, float | None]:
    mean, count = float(values.mean()), len(values)
    if count < 2:
        return mean, None, None
    margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5)
    return mean, mean - margin, mean + margin
