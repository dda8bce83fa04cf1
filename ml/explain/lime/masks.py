"""The ways in which LIME hides a word from the model."""

from typing import Literal

import numpy as np

from ...data.words import Texts, delete_words, mask_words, split_words
from ...models.base import Classifier
from .estimation import Effort

Mask = Literal["library", "token", "delete"]

EFFORTS: dict[Mask, Effort] = {
    # The library's mask stands in for the library, so it is about as precise.
    "library": Effort(tolerance=1.25, min_runs=200, hidden_cost=3),
    # More runs than these did not make the weights more faithful.
    "token": Effort(tolerance=3, min_runs=120, hidden_cost=0.8),
    "delete": Effort(tolerance=3, min_runs=120, hidden_cost=0.15),
}
_LIBRARY_MASK = "UNKWORDZ"


class Masker:
    """The maker of one input's samples. `read` has the positions of the words that are varied."""

    def __init__(self, mask: Mask, model: Classifier, texts: Texts, read: np.ndarray) -> None:
        self._mask, self._model = mask, model
        self._texts, self._words, self._read = texts, split_words(texts), read
        if mask != "library" and len(read) < len(self._words):
            # A sample is shorter than its text, which would bring unread words within the limit.
            unread = set(range(len(self._words))) - set(read.tolist())
            self._texts = delete_words(texts, self._words, unread)
            self._words = split_words(self._texts)
            self._read = np.arange(len(read))

    def keeping(self, kept: np.ndarray) -> Texts:
        """Return the sample that keeps the read words at which `kept` is true."""
        hidden = set(self._read[~kept].tolist())
        if self._mask == "delete":
            return delete_words(self._texts, self._words, hidden)
        if self._mask == "token":
            return self._model.with_unknown_words(self._texts, self._words, hidden)
        return mask_words(self._texts, self._words, hidden, _LIBRARY_MASK)
