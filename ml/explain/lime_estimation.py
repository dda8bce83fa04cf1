"""LIME's weights from a fraction of its model runs.

LIME's weights are linear in the model's outputs, and most samples barely move them. So the model
runs on a random part of the samples, chosen by their pull on the weights. A cheap surrogate fills
in the rest, and the surrogate's errors on the chosen part, divided by the chance of being chosen,
correct it (the difference estimator of survey sampling). Those same errors tell how far the result
is from that of running everything, and the part grows until this is small beside LIME's own noise.
"""

from collections.abc import Callable

import numpy as np

_FEWEST_RUNS = 600
_FIRST_SHARE = 0.12
_GROWTH = 1.25
_TOLERANCE = 0.9
"""The distance allowed from the exact weights, as a share of that between two seeds' weights."""
_NEGLIGIBLE = 1e-4
_MOST_FITTED = 2000
_SURROGATE_NOISE = 0.05


def estimate_outputs(
    kept: np.ndarray,
    copies: np.ndarray,
    weights: np.ndarray,
    run_model: Callable[[np.ndarray], np.ndarray],
    seed: int,
) -> np.ndarray:
    """Stand-ins for the model's probability on each sample, which give nearly the same weights.

    `kept` has a row for each distinct sample, true at the words it keeps. `copies` says how often
    each was drawn, and `weights` is the kernel's value for it.
    """
    budget = max(_FEWEST_RUNS, _FIRST_SHARE * copies.sum())
    if budget >= len(kept):
        return run_model(kept)
    mass = weights * copies
    centred = kept - np.average(kept, axis=0, weights=mass)
    # LIME's weights are `ridge @ outputs`.
    ridge = np.linalg.solve((centred.T * mass) @ centred + np.eye(kept.shape[1]), centred.T * mass)
    pull = (ridge**2).sum(axis=0)
    # The mask is several tokens long, so a sample costs more the more it hides.
    worth = np.sqrt(pull / (3 - 2 * kept.mean(axis=1))) + 1e-12

    draws = np.random.default_rng(seed).random(len(kept))
    outputs = np.full(len(kept), np.nan)
    while True:
        # The draws stay the same, so each round's part holds that of the round before.
        chance = _chances(worth, budget)
        chosen = draws < chance
        if (missing := chosen & np.isnan(outputs)).any():
            outputs[missing] = run_model(kept[missing])
        if chosen.all():
            return outputs
        fitted = np.flatnonzero(chosen)[np.argsort((draws / chance)[chosen])][:_MOST_FITTED]
        guesses = _surrogate(kept, fitted, outputs[fitted])
        corrections = np.where(chosen, (outputs - guesses) / chance, 0.0)
        estimates = guesses + corrections

        added_variance = (pull * (1 - chance) * corrections**2).sum()
        linear = np.average(estimates, weights=mass) + centred @ (ridge @ estimates)
        own_variance = (pull / copies * (outputs - linear) ** 2 / chance)[chosen].sum()
        # Two seeds' weights differ by twice the variance of one's.
        if added_variance <= max(_TOLERANCE**2 * 2 * own_variance, _NEGLIGIBLE**2):
            return estimates
        budget *= _GROWTH


def _chances(worth: np.ndarray, budget: float) -> np.ndarray:
    """Chances in proportion to worth, none above 1, that sum to about the budget."""
    if budget >= len(worth):
        return np.ones(len(worth))
    chance = worth
    for _ in range(30):
        chance = np.minimum(1.0, chance * budget / chance.sum())
    return chance


def _surrogate(kept: np.ndarray, fitted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Kernel ridge regression on log-odds. A fitted sample gets its leave-one-out guess."""
    clipped = probabilities.clip(1e-4, 1 - 1e-4)
    log_odds = np.log(clipped / (1 - clipped))
    mean = log_odds.mean()
    # Two samples are alike if they agree on the words that matter, by a first linear fit.
    design = kept[fitted] - kept[fitted].mean(axis=0)
    slopes = np.linalg.solve(design.T @ design + np.eye(kept.shape[1]), design.T @ log_odds)
    matters = np.abs(slopes) + np.abs(slopes).mean() + 1e-12
    matters *= 2 / matters.sum()
    sizes = kept @ matters
    kernel = np.exp(2 * (kept * matters) @ kept[fitted].T - sizes[:, None] - sizes[fitted])

    inverse = np.linalg.inv(kernel[fitted] + _SURROGATE_NOISE * np.eye(len(fitted)))
    coefficients = inverse @ (log_odds - mean)
    guesses = kernel @ coefficients + mean
    guesses[fitted] = log_odds - coefficients / inverse.diagonal()
    return 1 / (1 + np.exp(-guesses))
