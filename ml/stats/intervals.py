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

    The variance has a part for annotators and one for items, and the degrees of freedom are
    Satterthwaite's. The interval is Wilson's, at the number of independent answers that would
    have that variance, so it stays within 0 and 1 and never has zero width.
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
    residual_variance = float(((centred - item_effects[what]) ** 2).sum() / spare)
    # Each answer's weight in the rate: people count equally, however much they answered.
    weights = 1 / (people * answered[who])
    residual = residual_variance * float((weights**2).sum())
    by_annotator = max(float(annotator_means.var(ddof=1)) / people - residual, 0.0)
    item_totals = np.bincount(what, weights * centred)
    by_item = max(float((item_totals**2).sum()) * texts / (texts - 1), residual)

    variance = by_annotator + by_item
    if variance < 1e-12:
        # Unanimous answers show no spread, but they still vouch for only this many items.
        return Estimate(rate, *_wilson(rate, texts, texts - 1))
    freedom = variance**2 / (by_annotator**2 / (people - 1) + by_item**2 / (texts - 1))
    return Estimate(rate, *_wilson(rate, min(rate * (1 - rate) / variance, len(values)), freedom))


def _codes(names: Sequence[Hashable]) -> np.ndarray:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in names])


def _wilson(rate: float, size: float, freedom: float) -> tuple[float, float]:
    spread = float(stdtrit(freedom, (1 + _CONFIDENCE) / 2)) ** 2 / size
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return min(max(centre - half, 0.0), rate), max(min(centre + half, 1.0), rate)
