"""A cheap surrogate for the model's probability on any sample, fitted to those it has run on."""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

_NOISE = 0.03
_MARGIN_SHARE = 0.005
"""The margin at 0 and 1, as a share of the outputs' standard deviation.

Within it, differences in log-odds no longer matter.
"""
_NODES, _NODE_WEIGHTS = hermegauss(5)


class Surrogate:
    """Kernel ridge regression on log-odds.

    Samples are similar if they hide the same important words, the same adjacent pairs, and about as
    many words.
    """

    def __init__(self, kept: np.ndarray, outputs: np.ndarray) -> None:
        self._margin = _MARGIN_SHARE * outputs.std() + 1e-12
        log_odds = np.log((outputs + self._margin) / (1 - outputs + self._margin))
        self._mean = log_odds.mean()
        design = kept - kept.mean(0)
        slopes = np.linalg.solve(design.T @ design + np.eye(kept.shape[1]), design.T @ log_odds)
        importance = np.abs(slopes) + 0.3 * np.abs(slopes).mean() + 1e-12
        importance = np.concatenate([importance, 0.5 * np.sqrt(importance[1:] * importance[:-1])])
        self._scales = np.sqrt(1.5 * importance / importance.sum()).astype(np.float32)
        self._slopes = 0.17 * slopes / ((kept @ slopes).std() + 1e-12)

        self._known = self._features(kept)
        inverse = np.linalg.inv(self._kernel(kept).astype(float) + _NOISE * np.eye(len(kept)))
        self._coefficients = inverse @ (log_odds - self._mean)
        errors = self._coefficients / inverse.diagonal()
        self._min_error = 0.3 * np.abs(errors).mean()
        self._error_curve = np.linalg.lstsq(np.vander(kept.mean(1), 3), np.abs(errors))[0]
        self.leave_one_out = self._probabilities(log_odds - errors, kept)
        """The leave-one-out result of `predict` for each sample that was fitted."""

    def predict(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the expected probability of each sample, and its standard deviation."""
        return self._probabilities(self._kernel(kept) @ self._coefficients + self._mean, kept)

    def _features(self, kept: np.ndarray) -> np.ndarray:
        words = np.hstack([kept, kept[:, 1:] & kept[:, :-1]]) * self._scales
        return np.column_stack([words, 2 * kept.mean(1), kept @ self._slopes]).astype(np.float32)

    def _kernel(self, kept: np.ndarray) -> np.ndarray:
        features = self._features(kept)
        exponents = features @ (2 * self._known.T)
        exponents -= (features**2).sum(1)[:, None]
        exponents -= (self._known**2).sum(1)
        return np.exp(exponents, out=exponents)

    def _probabilities(
        self, log_odds: np.ndarray, kept: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the probability's mean and deviation, given the leave-one-out log-odds errors."""
        spread = 1.25 * np.polyval(self._error_curve, kept.mean(1)).clip(self._min_error)
        sigmoids = (1 + np.tanh((log_odds[:, None] + spread[:, None] * _NODES) / 2)) / 2
        values = sigmoids * (1 + 2 * self._margin) - self._margin
        means = np.average(values, 1, _NODE_WEIGHTS)
        return means, np.sqrt(np.average((values - means[:, None]) ** 2, 1, _NODE_WEIGHTS))
