"""The variance of a mean or of a difference, when annotators and items are both samples.

Two answers vary together if they share an annotator, an item or both. Each covariance is estimated
from the pairs of answers of that kind, less the pairs that share neither. Where everyone answers
every item, that is the usual two-way analysis of variance. It needs no such balance, though.
"""

from typing import NamedTuple

import numpy as np

_NOTHING = 1e-12


class _Totals(NamedTuple):
    """For each annotator, item or pair of the two: its answers' weight and weighted deviation."""

    keys: np.ndarray
    weights: np.ndarray
    deviations: np.ndarray

    @classmethod
    def by(cls, keys: np.ndarray, weights: np.ndarray, deviations: np.ndarray) -> "_Totals":
        distinct, at = np.unique(keys, return_inverse=True)
        return cls(distinct, np.bincount(at, weights), np.bincount(at, deviations))

    def times(self, other: "_Totals") -> tuple[float, float]:
        """Over the pairs of answers that share a key: their weight, and their summed products."""
        own: np.ndarray | slice = slice(None)
        others = own
        if other is not self:
            _, own, others = np.intersect1d(self.keys, other.keys, True, return_indices=True)
        return (
            float((self.weights[own] * other.weights[others]).sum()),
            float((self.deviations[own] * other.deviations[others]).sum()),
        )


class Sample:
    """One condition's values. Annotators and items are numbered alike in every condition."""

    def __init__(self, annotators: np.ndarray, items: np.ndarray, values: np.ndarray) -> None:
        _, who, answered = np.unique(annotators, return_inverse=True, return_counts=True)
        self.mean = float((np.bincount(who, values) / answered).mean())
        # People count equally, however much they answered.
        weights = 1 / (len(answered) * answered[who])
        deviations = weights * (values - self.mean)
        pairs = (annotators.astype(np.int64) << 32) | items
        self.totals = [_Totals.by(keys, weights, deviations) for keys in (annotators, items, pairs)]
        self.answers, self.people, self.items = len(values), len(answered), len(self.totals[1].keys)

    @property
    def can_tell(self) -> bool:
        """Whether there is enough to estimate a variance from."""
        return min(self.people, self.items) >= 2 and self.answers >= 4

    @property
    def item_df(self) -> float:
        """Fewer than the items less one, if some weigh far more than others."""
        return max(1 / float((self.totals[1].weights ** 2).sum()) - 1, 1.0)

    def people_shared_with(self, other: "Sample") -> int:
        return len(np.intersect1d(self.totals[0].keys, other.totals[0].keys, True))


class Parts(NamedTuple):
    """A variance or covariance, by its source. An estimate of one may be negative."""

    annotator: float
    item: float
    residual: float


def answer_covariance(a: Sample, b: Sample) -> Parts:
    """Of single answers. Of a sample with itself, it is their variance."""
    return _estimate(a, b)[0]


def mean_covariance(a: Sample, b: Sample) -> Parts:
    """Of the two means. Of a sample with itself, it is its mean's variance."""
    return Parts(*(each * weight for each, weight in zip(*_estimate(a, b), strict=True)))


def _estimate(a: Sample, b: Sample) -> tuple[Parts, Parts]:
    """The covariances, and the weight of the pairs of answers that have each."""
    weights, products = zip(*map(_Totals.times, a.totals, b.totals), strict=True)
    (by_person, by_item, by_both), (of_person, of_item, of_both) = weights, products
    # Deviations sum to zero, so the pairs that share nothing have what the others leave.
    apart = 1 - by_person - by_item + by_both
    unrelated = (of_both - of_person - of_item) / apart if apart > _NOTHING else 0.0

    def excess(product: float, weight: float) -> float:
        return product / weight - unrelated if weight > _NOTHING else 0.0

    annotator = excess(of_person - of_both, by_person - by_both)
    item = excess(of_item - of_both, by_item - by_both)
    residual = excess(of_both, by_both) - annotator - item if by_both else 0.0
    return Parts(annotator, item, residual), Parts(*weights)
