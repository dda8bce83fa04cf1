"""The ways in which LIME hides a word from the model."""

from typing import Literal

import numpy as np

from ...data.words import Texts, delete_words, mask_words, split_words
from ...models.base import Classifier

Mask = Literal["library", "token", "delete"]

HIDDEN_WORD_COST: dict[Mask, float] = {"library": 3, "token": 0.8, "delete": 0.15}
"""About what a hidden word costs to run, as a multiple of a kept one, with special tokens."""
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
