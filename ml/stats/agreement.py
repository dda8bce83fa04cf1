"""How far people agree beyond chance. Both measures take the votes: items by classes."""

import numpy as np


def votes_of(items: np.ndarray, answers: np.ndarray) -> np.ndarray:
    rows, columns = (np.unique(codes, return_inverse=True)[1] for codes in (items, answers))
    shape = (rows.max() + 1, columns.max() + 1)
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def fleiss_kappa(votes: np.ndarray) -> float | None:
    """Items count equally, so they need not have equally many votes."""
    if (pairable := _pairable(votes)) is None:
        return None
    votes, cast = pairable
    observed = ((votes * (votes - 1)).sum(1) / (cast * (cast - 1))).mean()
    expected = ((votes / cast[:, None]).mean(0) ** 2).sum()
    return float((observed - expected) / (1 - expected))


def krippendorff_alpha(votes: np.ndarray) -> float | None:
    """For nominal classes."""
    if (pairable := _pairable(votes)) is None:
        return None
    votes, cast = pairable
    total = int(cast.sum())
    observed = ((cast**2 - (votes**2).sum(1)) / (cast - 1)).sum()
    expected = (total**2 - (votes.sum(0) ** 2).sum()) / (total - 1)
    return float(1 - observed / expected)


def _pairable(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The items with two votes or more, and their counts. Neither measure exists for one class."""
    votes = votes[votes.sum(1) >= 2]
    return (votes, votes.sum(1)) if len(votes) >= 2 and votes.any(0).sum() >= 2 else None
