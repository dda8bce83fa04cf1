"""Tests of contrasts among several means, with annotators and items as crossed random effects.

One contrast gets the t test of `comparisons.difference_test`. Several at once get the ANOVA-type
statistic of Brunner, Dette and Munk (1997), which needs no inverse of an estimated covariance.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import scipy

from .comparisons import satterthwaite
from .intervals import ALPHA
from .variance import Sample, mean_covariance


class ContrastTest(NamedTuple):
    """An F test. A single contrast also has an estimate and its interval."""

    f: float
    df_effect: float
    df: float
    p: float
    difference: float | None = None
    low: float | None = None
    high: float | None = None


class Means:
    """The means of several samples, and their covariances."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples, count = samples, len(samples)
        self._means = np.array([sample.mean for sample in samples])
        self._covariances = np.zeros((3, count, count))
        """The parts that come from annotators, from items and from the residual."""
        self._groups = np.arange(count)
        """A number for each sample. Samples that share people have the same one."""
        for i, j in combinations_with_replacement(range(count), 2):
            parts = mean_covariance(samples[i], samples[j])
            self._covariances[:, i, j] = self._covariances[:, j, i] = parts
            if samples[i].people_shared_with(samples[j]):
                self._groups[self._groups == self._groups[j]] = self._groups[i]

    def test(self, contrasts: np.ndarray) -> ContrastTest:
        """Test that every contrast is zero. Each row of `contrasts` has a weight for each mean."""
        projection = np.linalg.pinv(contrasts) @ contrasts
        variance, df = self._variance(projection)
        df_effect, rank = 1.0, round(float(np.trace(projection)))
        if rank > 1:
            spread = np.linalg.eigvalsh(projection @ self._covariances.sum(0) @ projection)
            spread = np.maximum(spread, 0)
            df_effect = max(float(spread.sum() ** 2 / max((spread**2).sum(), 1e-300)), 1.0)
        f = max(float(self._means @ projection @ self._means), 0) / variance
        test = ContrastTest(f, df_effect, df, float(scipy.special.fdtrc(df_effect, df, f)))
        if len(contrasts) > 1:
            return test
        difference = float(contrasts[0] @ self._means)
        margin = float(
            scipy.special.stdtrit(df, 1 - ALPHA / 2) * np.sqrt(variance * (contrasts**2).sum())
        )
        return test._replace(
            difference=difference, low=difference - margin, high=difference + margin
        )

    def _variance(self, projection: np.ndarray) -> tuple[float, float]:
        """Return the summed variance of the projected means, and its degrees of freedom."""
        annotator, item, residual = self._covariances * projection
        is_used = np.diag(projection) > 1e-12
        used = [sample for sample, is_in in zip(self._samples, is_used, strict=True) if is_in]
        groups = []
        for group in np.unique(self._groups[is_used]):
            own = np.flatnonzero((self._groups == group) & is_used)
            people_df = min(self._samples[at].people_df for at in own.tolist())
            groups.append((annotator[own].sum(), residual[own].sum(), people_df))
        variance, df = satterthwaite(groups, item.sum(), min(sample.item_df for sample in used))
        if variance > 1e-12:
            return float(variance), float(df)
        # With zero observed variance, assume the standard error that one differing item would give.
        unit = max(1.0, float(np.ptp(self._means[is_used])))
        items, people = min(s.items for s in used), min(s.people for s in used)
        return float(np.trace(projection)) * (unit / items) ** 2 / 2, min(items, people) - 1.0


def level_contrasts(count: int) -> np.ndarray:
    """Return the contrasts of each of a factor's later levels with its first."""
    return np.hstack([-np.ones((count - 1, 1)), np.eye(count - 1)])
