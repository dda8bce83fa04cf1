"""The model's output on one input with some of its words deleted."""

from collections.abc import Sequence

import numpy as np

from ..data.words import Texts, delete_words, split_words
from ..models.base import Classifier
from .shapes import WordScores


class WordDeleter:
    """Deletes words of one input. Only the words that the model reads can be kept or scored."""

    def __init__(self, model: Classifier, texts: Texts) -> None:
        self._texts, self._words = texts, split_words(texts)
        self._read = np.flatnonzero(model.words_read(texts))
        self.count = len(self._read)

    def keeping(self, kept: np.ndarray) -> list[Texts]:
        """Return an input for each row of `kept`, which has a flag for each word that is read."""
        # Unread words are deleted too, or deleting others would bring them within the length limit.
        places = set(range(len(self._words)))
        return [
            delete_words(self._texts, self._words, places - {*self._read[row].tolist()})
            for row in kept.astype(bool)
        ]

    def scored(self, target: int, scores: Sequence[float], **reached: float) -> WordScores:
        """Return the scores of all the input's words, given those of the words that are read."""
        by_place = dict(zip(self._read.tolist(), scores, strict=True))
        every = [by_place.get(place) for place in range(len(self._words))]
        return WordScores.of(self._texts, target, every, **reached)
