"""Estimating LIME's weights from a fraction of its model runs.

Two seeds give LIME different weights, which scatter about their limit for infinitely many samples.
We estimate that limit. A surrogate stands in for the model on many more samples than the library
draws. The model runs on a random subset of the library's samples, favouring those with high
leverage on the weights and high surrogate uncertainty. The surrogate's errors there, divided by the
probability of inclusion, correct the result (the difference estimator of survey sampling). They
also estimate its variance, and the subset grows until that is within a multiple of the library's.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .samples import kernel_weight
from .surrogate import Surrogate

_FIRST_RUNS = 100
_SHRINKAGE = 0.6
"""The share of the correction that is applied.

Much of the correction is noise, so on real texts this gives less error than applying all of it, and
less than the variance allowed.
"""
_NEGLIGIBLE = 1e-6
_MAX_FITTED = 2000
_SURROGATE_DRAWS_PER_SAMPLE = 8
_SURROGATE_BATCH = 4000

Run = Callable[[np.ndarray], np.ndarray]
"""A function that returns the target's probability for each row of kept words."""


class Effort(NamedTuple):
    """How closely the weights are estimated, and what samples cost."""

    tolerance: float
    """The variance allowed, as a multiple of the library's."""
    min_runs: int
    hidden_cost: float
    """The cost of running the model on a hidden word, as a multiple of that on a kept one."""


def estimate(kept: np.ndarray, samples: int, run: Run, seed: int, effort: Effort) -> np.ndarray:
    """Estimate LIME's weight for each word.

    `kept` has the distinct samples among the library's `samples` draws.
    """
    rng, words = np.random.default_rng(seed), kept.shape[1]
    tolerance, min_runs, hidden_cost = effort
    presence, copies = _draw_probabilities(kept, samples)
    mass = kernel_weight(kept.mean(1)) * copies
    centred = kept - np.average(kept, 0, mass)
    # LIME's weights are `ridge @ outputs`.
    ridge = np.linalg.solve((centred.T * mass) @ centred + np.eye(words), centred.T * mass)
    leverage = (ridge**2).sum(0)
    priority = np.sqrt(leverage / (hidden_cost - (hidden_cost - 1) * kept.mean(1))) + 1e-12

    draws, outputs = rng.random(len(kept)), np.full(len(kept), np.nan)
    inclusion, uncertainty = np.zeros(len(kept)), np.ones(len(kept))
    budget = max(_FIRST_RUNS, 2.0 * words)
    while True:
        # The draws stay the same and probabilities only rise, so each subset contains the previous
        # one.
        inclusion = _inclusion_probabilities(inclusion, priority * uncertainty, budget)
        chosen = draws < inclusion
        if (missing := chosen & np.isnan(outputs)).any():
            outputs[missing] = run(kept[missing])
        fitted = np.flatnonzero(chosen)[np.argsort((draws / inclusion)[chosen])][:_MAX_FITTED]
        surrogate = Surrogate(kept[fitted], outputs[fitted])
        informed, uncertainty = _surrogate_predictions(surrogate, kept)
        predictions = informed.copy()
        predictions[fitted], uncertainty[fitted] = surrogate.leave_one_out
        uncertainty = np.hypot(uncertainty, 0.3 * np.average(uncertainty, weights=mass)) + 1e-15
        corrections = np.where(chosen, (outputs - predictions) / inclusion, 0.0)

        corrected = predictions + corrections
        linear = np.average(corrected, weights=mass) + centred @ (ridge @ corrected)
        squared_residuals = (predictions - linear) ** 2
        squared_residuals += np.where(
            chosen, ((outputs - linear) ** 2 - squared_residuals) / inclusion, 0.0
        )
        library_variance = max((leverage / copies) @ squared_residuals, _NEGLIGIBLE**2)
        variance = (leverage * (1 - presence * inclusion)) @ corrections**2 / library_variance
        if chosen.all() or (variance <= tolerance and budget >= min_runs):
            # The surrogate's sum already includes each fitted sample's own output.
            corrections += presence * (predictions - informed)
            return (
                _surrogate_weights(surrogate, words, samples, rng)
                + _SHRINKAGE * ridge @ corrections
            )
        budget *= min(1.6, max(1.12, math.sqrt(variance / tolerance), min_runs / budget))


def _draw_probabilities(kept: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each sample's probability of being drawn, and its expected count if it is drawn."""
    words = kept.shape[1]
    each = np.array([(samples - 1) / (words * math.comb(words, k)) for k in range(words + 1)])
    expected = each[kept.sum(1)].clip(1e-12)
    presence = -np.expm1(-expected)
    is_whole = kept.all(1)
    return np.where(is_whole, 1, presence), np.where(is_whole, 1, expected / presence)


def _inclusion_probabilities(
    minimum: np.ndarray, priority: np.ndarray, budget: float
) -> np.ndarray:
    """Return inclusion probabilities proportional to `priority`, summing to about the budget.

    Each lies between `minimum` and 1.
    """
    if budget >= len(priority):
        return np.ones(len(priority))
    scale = budget / priority.sum()
    for _ in range(50):
        scale *= budget / np.clip(scale * priority, minimum, 1).sum()
    return np.clip(scale * priority, minimum, 1)


def _surrogate_predictions(surrogate: Surrogate, kept: np.ndarray) -> np.ndarray:
    parts = np.array_split(kept, math.ceil(len(kept) / _SURROGATE_BATCH))
    return np.hstack([surrogate.predict(part) for part in parts])


def _surrogate_weights(
    surrogate: Surrogate, words: int, samples: int, rng: np.random.Generator
) -> np.ndarray:
    """Return LIME's weights for the surrogate, from many samples drawn by their kernel weight."""
    counts = kernel_weight(np.arange(words) / words)
    parts = math.ceil(_SURROGATE_DRAWS_PER_SAMPLE * samples / _SURROGATE_BATCH)
    moments = np.zeros((words + 2, words + 2))
    for _ in range(parts):
        sizes = rng.choice(words, (_SURROGATE_BATCH, 1), p=counts / counts.sum())
        kept = rng.permuted(np.arange(words) < sizes, axis=1)
        rows = np.column_stack([np.ones(len(kept)), kept, surrogate.predict(kept)[0]])
        moments += rows.T @ rows
    moments *= (samples - 1) * counts.mean() / moments[0, 0]
    penalty = np.diag([0] + [1] * words)
    return np.linalg.solve(moments[:-1, :-1] + penalty, moments[:-1, -1])[1:]
