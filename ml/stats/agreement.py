"""Chance-corrected agreement between annotators.

Both measures take a matrix of vote counts, items by classes.
"""

import numpy as np


def vote_counts(items: np.ndarray, answers: np.ndarray) -> np.ndarray:
    rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in (items, answers))
    shape = (rows.max() + 1, columns.max() + 1)
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def fleiss_kappa(votes: np.ndarray) -> float | None:
    """Return Fleiss' kappa. Items are weighted equally, so their numbers of votes may differ."""
    if (pairable := _pairable(votes)) is None:
        return None
    votes, cast = pairable
    observed = ((votes * (votes - 1)).sum(1) / (cast * (cast - 1))).mean()
    expected = ((votes / cast[:, None]).mean(0) ** 2).sum()
    return float((observed - expected) / (1 - expected))


def krippendorff_alpha(votes: np.ndarray) -> float | None:
    """Return Krippendorff's alpha for nominal classes."""
    if (pairable := _pairable(votes)) is None:
        return None
    votes, cast = pairable
    total = int(cast.sum())
    observed = ((cast**2 - (votes**2).sum(1)) / (cast - 1)).sum()
    expected = (total**2 - (votes.sum(0) ** 2).sum()) / (total - 1)
    return float(1 - observed / expected)


def _pairable(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the items with at least two votes, and their vote totals.

    Return None if there are too few items or only one class, where neither measure is defined.
    """
    votes = votes[votes.sum(1) >= 2]
    return (votes, votes.sum(1)) if len(votes) >= 2 and votes.any(0).sum() >= 2 else None
