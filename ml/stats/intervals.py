"""A rate and its interval, when annotators and items are both samples."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

_CONFIDENCE = 0.95


class Estimate(NamedTuple):
    rate: float
    low: float | None = None
    high: float | None = None


def crossed_rate(
    annotators: Sequence[Hashable], items: Sequence[Hashable], hits: Sequence[bool]
) -> Estimate:
    """The mean of annotators' means, with a 95% interval if there is enough to tell.

    The variance has a part for annotators and one for items, each with its own t quantile:
    pooling their degrees of freedom is overconfident when a few people happen to agree. The
    interval has Wilson's form, so it stays within 0 and 1 and never has zero width.
    """
    who, what, values = _codes(annotators), _codes(items), np.asarray(hits, dtype=float)
    answered = np.bincount(who)
    annotator_means = np.bincount(who, values) / answered
    rate = float(annotator_means.mean())
    people, texts = len(answered), int(what.max()) + 1
    spare = len(values) - people - texts + 1
    if spare < 1:
        return Estimate(rate)

    centred = values - annotator_means[who]
    item_effects = np.bincount(what, centred) / np.bincount(what)
    # Each answer's weight in the rate: people count equally, however much they answered.
    weights = 1 / (people * answered[who])
    residual = ((centred - item_effects[what]) ** 2).sum() / spare * (weights**2).sum()
    # Both parts hold the residual, which is counted once.
    by_annotator = annotator_means.var(ddof=1) / people
    by_item = max((np.bincount(what, weights * centred) ** 2).sum() * texts / (texts - 1), residual)
    squared_margin = max(
        _t_squared(people) * by_annotator + _t_squared(texts) * (by_item - residual),
        _t_squared(texts) * by_item,
    )
    spread = float(squared_margin) / (rate * (1 - rate)) if 0 < rate < 1 else 0.0
    # Answers that show no spread still vouch for only this many items.
    by_items_alone = _t_squared(texts) / texts
    low, high = _wilson(rate, spread if spread > 1e-12 else by_items_alone)
    # Nor can a score with misses vouch for more than a perfect one would.
    surest = _wilson(1.0, by_items_alone)[0]
    return Estimate(rate, min(low, surest), max(high, 1 - surest))


def _codes(names: Sequence[Hashable]) -> np.ndarray:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in names])


def _t_squared(count: int) -> float:
    return float(stdtrit(count - 1, (1 + _CONFIDENCE) / 2)) ** 2


def _wilson(rate: float, spread: float) -> tuple[float, float]:
    """`spread` is the squared quantile over the number of independent answers."""
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return min(max(centre - half, 0.0), rate), max(min(centre + half, 1.0), rate)
