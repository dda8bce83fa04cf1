"""The samples that the `lime` library draws, and its weights for the model's outputs on them."""

from functools import cache
from typing import Any

import numpy as np


def draw(words: int, samples: int, seed: int) -> np.ndarray:
    """Return a row for each sample, true at the words it keeps.

    The first sample keeps all words. The library cannot draw samples without also running the
    model, so this repeats its calls to numpy.
    """
    if not words:
        return np.ones((1, 0), dtype=bool)
    state, kept = np.random.RandomState(seed), np.ones((samples, words), dtype=bool)
    for row, hidden in enumerate(state.randint(1, words + 1, samples - 1), 1):
        kept[row, state.choice(words, hidden, replace=False)] = False
    return kept


def kernel_weight(share_kept: np.ndarray) -> np.ndarray:
    """Return the library's kernel weight for samples that keep these shares of the words."""
    return _library().kernel_fn(_distance(share_kept))


def fit(kept: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Return each word's weight in the library's ridge model."""
    if not kept.size:
        return np.zeros(0)
    _, weights, _, _ = _library().explain_instance_with_data(
        kept.astype(float), outputs[:, None], _distance(kept.mean(1)), 0, kept.shape[1], "none"
    )
    return np.array([weight for _, weight in sorted(weights)])


def _distance(share_kept: np.ndarray) -> np.ndarray:
    """Return the cosine distance from the whole text, times 100."""
    return 100 * (1 - np.sqrt(share_kept))


@cache
def _library() -> Any:
    from lime.lime_text import LimeTextExplainer

    return LimeTextExplainer().base
