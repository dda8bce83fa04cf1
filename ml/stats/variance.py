"""The variance of a mean or a difference, with annotators and items as crossed random effects.

Two answers covary if they share an annotator, an item or both. Each covariance is estimated from
the pairs of answers of that kind, minus the pairs that share neither. Where everyone answers every
item, that is the usual two-way analysis of variance, but the design need not be balanced.
"""

from typing import NamedTuple

import numpy as np

from ..data.responses import Weight

_EPSILON = 1e-12


class _Totals(NamedTuple):
    """The summed weights and weighted deviations of the answers, by annotator, item or both."""

    keys: np.ndarray
    weights: np.ndarray
    deviations: np.ndarray

    @classmethod
    def by(cls, keys: np.ndarray, weights: np.ndarray, deviations: np.ndarray) -> "_Totals":
        distinct, at = np.unique(keys, return_inverse=True)
        return cls(distinct, np.bincount(at, weights), np.bincount(at, deviations))

    def pair_sums(self, other: "_Totals") -> tuple[float, float]:
        """Return the total weight and summed products of the pairs of answers that share a key."""
        own: np.ndarray | slice = slice(None)
        others = own
        if other is not self:
            _, own, others = np.intersect1d(self.keys, other.keys, True, return_indices=True)
        return (
            float((self.weights[own] * other.weights[others]).sum()),
            float((self.deviations[own] * other.deviations[others]).sum()),
        )


class Sample:
    """One condition's values. Annotators and items have the same numbers in every condition."""

    def __init__(
        self,
        annotators: np.ndarray,
        items: np.ndarray,
        values: np.ndarray,
        weight: Weight = "people",
    ) -> None:
        _, annotator_index, answered = np.unique(
            annotators, return_inverse=True, return_counts=True
        )
        if weight == "answers":
            self.mean, weights = float(values.mean()), np.full(len(values), 1 / len(values))
            # The annotators count as fewer where some gave far more answers than others.
            self.people_df = max(len(values) ** 2 / float((answered**2).sum()) - 1, 1.0)
        else:
            self.mean = float((np.bincount(annotator_index, values) / answered).mean())
            # Each annotator has the same total weight, however many answers they gave.
            weights = 1 / (len(answered) * answered[annotator_index])
            self.people_df = len(answered) - 1
        deviations = weights * (values - self.mean)
        pairs = (annotators.astype(np.int64) << 32) | items
        self.totals = [_Totals.by(keys, weights, deviations) for keys in (annotators, items, pairs)]
        self.answers, self.people, self.items = len(values), len(answered), len(self.totals[1].keys)

    @property
    def has_enough_data(self) -> bool:
        """Return whether there are enough annotators, items and answers to estimate a variance."""
        return min(self.people, self.items) >= 2 and self.answers >= 4

    @property
    def item_df(self) -> float:
        """Return the items' effective degrees of freedom.

        They are fewer than the number of items minus one if some items weigh far more than others.
        """
        return max(1 / float((self.totals[1].weights ** 2).sum()) - 1, 1.0)

    def people_shared_with(self, other: "Sample") -> int:
        return len(np.intersect1d(self.totals[0].keys, other.totals[0].keys, True))


class VarianceComponents(NamedTuple):
    """A variance or covariance, split by source. An estimated component may be negative."""

    annotator: float
    item: float
    residual: float


def answer_covariance(a: Sample, b: Sample) -> VarianceComponents:
    """Return the covariance of single answers, which is their variance if `a` is `b`."""
    return _estimate(a, b)[0]


def mean_covariance(a: Sample, b: Sample) -> VarianceComponents:
    """Return the covariance of the two means, which is the mean's variance if `a` is `b`."""
    return VarianceComponents(
        *(each * weight for each, weight in zip(*_estimate(a, b), strict=True))
    )


def _estimate(a: Sample, b: Sample) -> tuple[VarianceComponents, VarianceComponents]:
    """Return the covariance components, and the weight of the pairs of answers behind each."""
    weights, products = zip(*map(_Totals.pair_sums, a.totals, b.totals), strict=True)
    (by_person, by_item, by_both), (of_person, of_item, of_both) = weights, products
    # Deviations sum to zero, so the unrelated pairs' sum follows from that of the other pairs.
    unrelated_weight = 1 - by_person - by_item + by_both
    unrelated = (
        (of_both - of_person - of_item) / unrelated_weight if unrelated_weight > _EPSILON else 0.0
    )

    def excess(product: float, weight: float) -> float:
        return product / weight - unrelated if weight > _EPSILON else 0.0

    annotator = excess(of_person - of_both, by_person - by_both)
    item = excess(of_item - of_both, by_item - by_both)
    residual = excess(of_both, by_both) - annotator - item if by_both else 0.0
    return VarianceComponents(annotator, item, residual), VarianceComponents(*weights)
