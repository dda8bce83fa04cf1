"""Power analysis: what a design can detect, computed before anyone is paid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from statistics import fmean

import numpy as np
import scipy

from ..conditions import PREFERENCE, RATINGS
from ..data.limits import MAX_ANNOTATORS
from ..data.responses import Response
from ..errors import InputError
from .cells import cells_of, is_label, metric_of
from .comparisons import satterthwaite
from .intervals import ALPHA
from .variance import VarianceComponents, answer_covariance

_DRAWS = 400


@dataclass(frozen=True)
class StandardDeviations:
    """The standard deviations of one answer's score (0 or 1), and the mean at which they apply."""

    annotator: float = 0.083
    """The standard deviation between annotators."""
    annotator_by_condition: float = 0.04
    """The part of the annotator deviation that differs by condition. It matters within subjects."""
    item_by_condition: float = 0.083
    """The standard deviation between items, without the part that both conditions share."""
    residual: float = 0.39
    score: float = 0.75


TYPICAL = {
    PREFERENCE: StandardDeviations(0.12, 0.12, 0.15, 0.46, score=0.5),
    RATINGS: StandardDeviations(0.1, 0.08, 0.11, 0.21, score=0.5),
}
"""The defaults where an answer is not right or wrong. A rating's unit is its scale's range.

Those of ratings are from the two scales of Feldhus et al. (2023). Those of preferences are assumed.
"""


@dataclass(frozen=True)
class Layout:
    annotators: int
    """The number of annotators who see each condition."""
    items: int
    """The number of items in the study."""
    within: int = 1
    """The number of conditions among which a person's items are divided: 1 between subjects."""
    each: float | None = None
    """The number of items per person and condition, if not an equal share of all the items."""
    is_change: bool = False
    """Whether each item is judged twice and the change is the outcome."""
    is_one_sample: bool = False
    """Whether one mean is tested by itself: a win rate, or the change in a lone condition."""


def power_of(
    gain: float, layout: Layout, spread: StandardDeviations, alpha: float = ALPHA
) -> float:
    """Return the probability that `comparisons.difference_test` detects a true gain.

    With few people, the test's clipped variances and degrees of freedom matter. So the power is
    averaged over the variances that the study might estimate.
    """
    error, margins = _margins(gain, layout, spread, alpha)
    return float(
        (
            scipy.special.ndtr((gain - margins) / error)
            + scipy.special.ndtr((-gain - margins) / error)
        ).mean()
    )


def smallest_gain(
    layout: Layout, spread: StandardDeviations, power: float, alpha: float = ALPHA
) -> float | None:
    """Return the minimum detectable gain at this power, or None if no gain reaches it."""
    low, high = 0.0, 1.0
    if power_of(high, layout, spread, alpha) < power:
        return None
    while high - low > 1e-4:
        middle = (low + high) / 2
        is_underpowered = power_of(middle, layout, spread, alpha) < power
        low, high = (middle, high) if is_underpowered else (low, middle)
    return round(high, 3)


def annotators_needed(
    gain: float, layout: Layout, spread: StandardDeviations, power: float, alpha: float = ALPHA
) -> int | None:
    """Return the fewest annotators that reach this power, or None if the items are too few."""

    def is_enough(people: int) -> bool:
        return power_of(gain, replace(layout, annotators=people), spread, alpha) >= power

    low, high = 1, MAX_ANNOTATORS
    if not is_enough(high):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def pilot_standard_deviations(
    responses: Sequence[Response],
) -> tuple[StandardDeviations, list[str]]:
    """Estimate the standard deviations from a pilot, averaged over its conditions.

    Also return the names of the components that the pilot could not estimate.
    """
    if responses and not is_label(responses[0]):
        raise InputError(
            "A pilot gives variances only for answers that are labels. Set them with the --sd "
            "options instead."
        )
    samples = [
        (question, sample)
        for (question, _), cell in cells_of(responses).items()
        if (sample := cell.samples[metric_of(question)]) and sample.has_enough_data
    ]
    own = [answer_covariance(sample, sample) for _, sample in samples]
    if not own or (residual := fmean(parts.residual for parts in own)) < 1e-9:
        raise InputError(
            "A pilot needs a condition with at least two annotators and two "
            "items, and answers that differ."
        )
    by_item, by_person = [], []
    for (x, (asked, a)), (y, (also_asked, b)) in combinations(zip(own, samples, strict=True), 2):
        if asked == also_asked:
            shared = answer_covariance(a, b)
            unshared = VarianceComponents(
                *((i + j) / 2 - k for i, j, k in zip(x, y, shared, strict=True))
            )
            by_item.append(unshared.item)
            by_person += [unshared.annotator] * (a.people_shared_with(b) >= 2)
    found = {
        "annotator": [parts.annotator for parts in own],
        "annotator_by_condition": by_person,
        "item_by_condition": by_item,
        "residual": [residual],
    }
    spread = StandardDeviations(
        **{name: max(fmean(of), 0) ** 0.5 for name, of in found.items() if of}
    )
    score = fmean(sample.mean for _, sample in samples)
    return replace(spread, score=score), [name for name, of in found.items() if not of]


def _margins(
    gain: float, layout: Layout, spread: StandardDeviations, alpha: float
) -> tuple[float, np.ndarray]:
    """Return the difference's true standard error, and the test's possible margins of error."""
    people, items = layout.annotators, layout.items
    each = layout.each or items / layout.within
    items = min(items, int(people * each)) if layout.each else items
    if people < 2 or each < 2:
        return 1.0, np.array([np.inf])
    rng = np.random.default_rng(0)

    def estimated(variance: float, df: float) -> np.ndarray:
        return variance * rng.permutation(_quantiles(df))

    is_paired = layout.within > 1 or layout.is_change
    annotator = spread.annotator_by_condition if is_paired else spread.annotator
    # A change has the residual variance of two answers, assuming no one recalls their first.
    conditions = 1 if layout.is_one_sample else 2
    means = conditions * (2 if layout.is_change else 1)
    own, rest = (means * v / people for v in (annotator**2, spread.residual**2 / each))
    item = conditions * spread.item_by_condition**2 / items
    # Between subjects, the group that is nearer 100% varies less, which costs degrees of freedom.
    scores = np.clip(spread.score + np.array([-gain, gain]) / 2, 0.01, 0.99)
    shares = scores * (1 - scores) if layout.within == 1 < conditions else np.ones(1)
    groups = []
    for its_own, its_rest in zip(
        *(v * s / s.sum() for v, s in [(own, shares**2), (rest, shares)]), strict=True
    ):
        seen = estimated(its_rest, (people - 1) * (each - 1))
        groups.append((estimated(its_own + its_rest, people - 1) - seen, seen, people - 1))
    by_item = estimated(item + rest, items - 1) - sum(seen for _, seen, _ in groups)
    variance, df = satterthwaite(groups, by_item, items - 1)
    return (own + rest + item) ** 0.5, scipy.special.stdtrit(df, 1 - alpha / 2) * variance**0.5


@lru_cache(maxsize=256)
def _quantiles(df: float) -> np.ndarray:
    """Return quantiles of the ratio of an estimated variance to the true one.

    Evenly spaced quantiles give steadier results than random draws.
    """
    return scipy.special.chdtri(df, (np.arange(_DRAWS) + 0.5) / _DRAWS) / df
