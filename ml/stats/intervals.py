"""One condition's mean and its confidence interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from .variance import Sample, mean_covariance

ALPHA = 0.05
_SMALLEST_P = 1e-12


class Estimate(NamedTuple):
    mean: float | None = None
    low: float | None = None
    high: float | None = None


def estimate_rate(sample: Sample | None, alpha: float = ALPHA) -> Estimate:
    """Return a sample's rate and its confidence interval.

    The interval has Wilson's form, so it stays within 0 and 1 and never has zero width.
    """
    if sample is None or not sample.has_enough_data:
        return Estimate(sample.mean if sample else None)
    rate = sample.mean
    spread = _squared_margin(sample, alpha) / (rate * (1 - rate)) if 0 < rate < 1 else 0.0
    # With zero observed variance, the effective sample size is the number of items.
    by_items_alone = _t_squared(sample.items - 1, alpha) / sample.items
    low, high = _wilson(rate, spread if spread > 1e-12 else by_items_alone)
    # A score with errors must not get a higher lower bound than a perfect score would.
    perfect_score_low = _wilson(1.0, by_items_alone)[0]
    return Estimate(rate, min(low, perfect_score_low), max(high, 1 - perfect_score_low))


def is_limited_by_items(sample: Sample) -> bool:
    """Return whether a rate's interval owes most of its width to the number of items."""
    if not sample.has_enough_data:
        return False
    perfect_score_low = _wilson(1.0, _t_squared(sample.items - 1) / sample.items)[0]
    _, low, high = estimate_rate(sample)
    by_items = _t_squared(sample.item_df) * mean_covariance(sample, sample).item
    is_at_limit = low == perfect_score_low or high == 1 - perfect_score_low
    return is_at_limit or by_items > 0.75 * _squared_margin(sample)


def rate_p_value(sample: Sample, null: float) -> float:
    """Return a rate's two-sided p-value: the level at which its interval just reaches `null`."""
    inside, outside = math.log(_SMALLEST_P), 0.0
    for _ in range(50):
        middle = (inside + outside) / 2
        _, low, high = estimate_rate(sample, math.exp(middle))
        if low is None or high is None or low <= null <= high:
            inside = middle
        else:
            outside = middle
    return math.exp(outside)


def estimate_single_judge_rate(hits: Sequence[bool]) -> Estimate:
    """Return a single judge's rate and its interval, treating only the items as a sample."""
    if len(hits) < 2:
        return Estimate(float(hits[0]) if hits else None)
    rate = sum(hits) / len(hits)
    return Estimate(rate, *_wilson(rate, _t_squared(len(hits) - 1) / len(hits)))


def estimate_mean(sample: Sample) -> Estimate:
    """Return the mean and confidence interval of values on any scale."""
    margin = math.sqrt(_squared_margin(sample)) if sample.has_enough_data else 0.0
    if margin < 1e-9:
        return Estimate(sample.mean)
    return Estimate(sample.mean, sample.mean - margin, sample.mean + margin)


def estimate_mean_of_people(values: np.ndarray) -> Estimate:
    """Return the mean and Student's t interval of one value from each person."""
    mean, count = float(values.mean()), len(values)
    margin = math.sqrt(_t_squared(count - 1) * values.var(ddof=1) / count) if count > 1 else 0.0
    return Estimate(mean) if margin < 1e-9 else Estimate(mean, mean - margin, mean + margin)


def _squared_margin(sample: Sample, alpha: float = ALPHA) -> float:
    """Return the squared margin of error, with separate t quantiles for annotators and items.

    Pooling their degrees of freedom is overconfident when a few people happen to agree.
    """
    annotator, item, residual = mean_covariance(sample, sample)
    for_people, for_items = _t_squared(sample.people_df, alpha), _t_squared(sample.item_df, alpha)
    item, residual = max(item, 0), max(residual, 0)
    return max(
        for_people * (annotator + residual) + for_items * item, for_items * (item + residual)
    )


def _t_squared(df: float, alpha: float = ALPHA) -> float:
    return float(scipy.special.stdtrit(df, 1 - alpha / 2)) ** 2


def _wilson(rate: float, spread: float) -> tuple[float, float]:
    """Return Wilson's interval.

    `spread` is the squared quantile divided by the number of independent answers.
    """
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return min(max(centre - half, 0.0), rate), max(min(centre + half, 1.0), rate)
