"""Ranking the training examples by their cosine similarity to an input."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...data.examples import Example
from ...data.words import Texts, text_key
from ...models.base import Classifier
from ...progress import Progress

_latest: dict[tuple[str | None, str], "ExampleSearch"] = {}
"""The last search that this process made, by the hashes of its model and its training rows."""


class ExampleSearch:
    """The vectors of the distinct training texts. Of several copies, the first is kept.

    The vectors are a model's representations or, without one, the texts' character n-grams. The
    model itself is not kept, so that its memory can be freed.
    """

    def __init__(
        self, model: Classifier | None, train: Sequence[Example], progress: Progress
    ) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        first: dict[str, Example] = {}
        for example in train:
            first.setdefault(text_key(example.texts), example)
        self._examples = list(first.values())
        inputs = [example.texts for example in self._examples]
        # Characters serve any script, and 2-grams are the words of those without spaces.
        self._tfidf = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        if model:
            self._vectors = _representations(model, inputs, progress)
        else:
            self._vectors = self._tfidf.fit_transform(map(" ".join, inputs))

    def rankings(
        self, model: Classifier | None, inputs: Sequence[Texts], progress: Progress
    ) -> Iterator[Iterator[Example]]:
        """Yield the examples for each input, the most similar first, and ties in their order."""
        if model:
            vectors = _representations(model, inputs, progress)
        else:
            vectors = (row.toarray()[0] for row in self._tfidf.transform(map(" ".join, inputs)))
        for vector in vectors:
            order = np.argsort(-(self._vectors @ vector), kind="stable")
            yield (self._examples[index] for index in order)


def search_of(
    model: Classifier | None, train: Sequence[Example], train_hash: str, progress: Progress
) -> ExampleSearch:
    """Return the search of these rows, encoding them only if they or the model have changed."""
    key = (model.hash if model else None, train_hash)
    if (search := _latest.get(key)) is None:
        _latest.clear()
        search = _latest[key] = ExampleSearch(model, train, progress)
    return search


def _representations(model: Classifier, inputs: Sequence[Texts], progress: Progress) -> Any:
    from sklearn.preprocessing import normalize

    from .representations import representations

    return normalize(representations(model, inputs, progress), copy=False)
