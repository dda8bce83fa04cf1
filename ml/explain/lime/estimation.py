"""LIME's weights from a fraction of its model runs.

Two seeds give LIME different weights, which scatter about those of endless samples. We estimate
that centre, about as closely as the library does. A surrogate stands in for the model on many more
samples than the library draws. The model runs on a random part of the library's, favouring those
that pull on the weights and that the surrogate is unsure of. The surrogate's errors there, divided
by the chance of being chosen, correct the result (the difference estimator of survey sampling).
They also tell its variance, and the part grows until that is near the library's own.
"""

import math
from collections.abc import Callable

import numpy as np

from .samples import closeness
from .surrogate import Surrogate

FEWEST_RUNS = 200
_FIRST_RUNS = 100
_TOLERANCE = 1.25
"""The variance allowed, in units of the library's. At 1.42, our distance from one of its seeds
would be 1.1 times that between two of them."""
_TRUST = 0.6
"""The share of the correction that is applied. Much of it is noise, so that on real texts the
error is less than with all of it, and less than the variance allowed."""
_NEGLIGIBLE = 1e-6
_MOST_FITTED = 2000
_GUESSES_A_SAMPLE = 8
_GUESSES_AT_ONCE = 4000

Run = Callable[[np.ndarray], np.ndarray]
"""Gives the target's probability for each row of kept words."""


def estimate(kept: np.ndarray, samples: int, run: Run, seed: int) -> np.ndarray:
    """`kept` has the distinct ones among the library's `samples` draws."""
    rng, words = np.random.default_rng(seed), kept.shape[1]
    presence, copies = _odds_of(kept, samples)
    mass = closeness(kept.mean(1)) * copies
    centred = kept - np.average(kept, 0, mass)
    # LIME's weights are `ridge @ outputs`.
    ridge = np.linalg.solve((centred.T * mass) @ centred + np.eye(words), centred.T * mass)
    pull = (ridge**2).sum(0)
    # The mask is several tokens long, so a sample costs more the more it hides.
    worth = np.sqrt(pull / (3 - 2 * kept.mean(1))) + 1e-12

    draws, outputs = rng.random(len(kept)), np.full(len(kept), np.nan)
    chance, uncertainty = np.zeros(len(kept)), np.ones(len(kept))
    budget = max(_FIRST_RUNS, 2.0 * words)
    while True:
        # The draws stay the same and chances only rise, so each part holds the one before.
        chance = _raised(chance, worth * uncertainty, budget)
        chosen = draws < chance
        if (missing := chosen & np.isnan(outputs)).any():
            outputs[missing] = run(kept[missing])
        fitted = np.flatnonzero(chosen)[np.argsort((draws / chance)[chosen])][:_MOST_FITTED]
        surrogate = Surrogate(kept[fitted], outputs[fitted])
        informed, uncertainty = _guesses(surrogate, kept)
        guesses = informed.copy()
        guesses[fitted], uncertainty[fitted] = surrogate.left_out
        uncertainty = np.hypot(uncertainty, 0.3 * np.average(uncertainty, weights=mass)) + 1e-15
        corrections = np.where(chosen, (outputs - guesses) / chance, 0.0)

        corrected = guesses + corrections
        linear = np.average(corrected, weights=mass) + centred @ (ridge @ corrected)
        misfit = (guesses - linear) ** 2
        misfit += np.where(chosen, ((outputs - linear) ** 2 - misfit) / chance, 0.0)
        theirs = max((pull / copies) @ misfit, _NEGLIGIBLE**2)
        variance = (pull * (1 - presence * chance)) @ corrections**2 / theirs
        if chosen.all() or (variance <= _TOLERANCE and budget >= FEWEST_RUNS):
            # In the sum of guesses, a fitted sample's own output has already been counted.
            corrections += presence * (guesses - informed)
            return _weights_of(surrogate, words, samples, rng) + _TRUST * ridge @ corrections
        budget *= min(1.6, max(1.12, math.sqrt(variance / _TOLERANCE), FEWEST_RUNS / budget))


def _odds_of(kept: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """The chance that the library draws each sample at all, and how often if it does."""
    words = kept.shape[1]
    each = np.array([(samples - 1) / (words * math.comb(words, k)) for k in range(words + 1)])
    expected = each[kept.sum(1)].clip(1e-12)
    presence = -np.expm1(-expected)
    is_whole = kept.all(1)
    return np.where(is_whole, 1, presence), np.where(is_whole, 1, expected / presence)


def _raised(least: np.ndarray, worth: np.ndarray, budget: float) -> np.ndarray:
    """Chances in proportion to worth, between `least` and 1, that sum to about the budget."""
    if budget >= len(worth):
        return np.ones(len(worth))
    scale = budget / worth.sum()
    for _ in range(50):
        scale *= budget / np.clip(scale * worth, least, 1).sum()
    return np.clip(scale * worth, least, 1)


def _guesses(surrogate: Surrogate, kept: np.ndarray) -> np.ndarray:
    parts = np.array_split(kept, math.ceil(len(kept) / _GUESSES_AT_ONCE))
    return np.hstack([surrogate.guess(part) for part in parts])


def _weights_of(
    surrogate: Surrogate, words: int, samples: int, rng: np.random.Generator
) -> np.ndarray:
    """LIME's weights for the surrogate, from many samples that are drawn as often as they count."""
    counts = closeness(np.arange(words) / words)
    parts = math.ceil(_GUESSES_A_SAMPLE * samples / _GUESSES_AT_ONCE)
    moments = np.zeros((words + 2, words + 2))
    for _ in range(parts):
        sizes = rng.choice(words, (_GUESSES_AT_ONCE, 1), p=counts / counts.sum())
        kept = rng.permuted(np.arange(words) < sizes, axis=1)
        rows = np.column_stack([np.ones(len(kept)), kept, surrogate.guess(kept)[0]])
        moments += rows.T @ rows
    moments *= (samples - 1) * counts.mean() / moments[0, 0]
    penalty = np.diag([0] + [1] * words)
    return np.linalg.solve(moments[:-1, :-1] + penalty, moments[:-1, -1])[1:]
