"""One row's scores from any library, before the class that they explain is chosen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...data.words import Word

ScoredSpan = tuple[int, int, int, np.ndarray]
"""A text's index, a start and an end within it, and the score of those characters by class."""


@dataclass(frozen=True)
class Attribution:
    tokens: Sequence[str]
    scores: np.ndarray
    """A row for each token, and a column for each class that was explained."""
    columns: Sequence[int] | None = None
    """Each column's position among the model's classes, or None if there is one unnamed column."""
    class_count: int = 0
    class_names: Sequence[Any] | None = None
    """The names that the library has for the model's classes, in order."""
    predictions: np.ndarray | None = None
    """The model's value for each class, or for the one unnamed column, if the library has it."""
    explained_class: Any = None
    """The class of the one unnamed column, as a position or a name, if the library has it."""
    has_label_keys: bool = False
    """Whether the researcher gave `class_names`, as the keys of a mapping."""
    other_keys: Mapping[str, Any] = field(default_factory=dict)
    """Further keys of the row's line, such as its `text` or `confidence`."""


def by_class(
    tokens: Sequence[str], scores: np.ndarray, names: Sequence[Any] | None, **others: Any
) -> Attribution:
    """Return the attribution that has a column for every class."""
    count = scores.shape[1]
    return Attribution(tokens, scores, range(count), count, names, **others)


def word_scores(words: Sequence[Word], spans: Iterable[ScoredSpan], columns: int) -> np.ndarray:
    """Add each span's scores to its word. A span over several words is shared among them."""
    word_at: Mapping[tuple[int, int], int] = {
        (word.segment, position): index
        for index, word in enumerate(words)
        for position in range(word.start, word.end)
    }
    scores = np.zeros((len(words), columns))
    for segment, start, end, score in spans:
        places = ((segment, position) for position in range(start, end))
        if covered := sorted({word_at[place] for place in places if place in word_at}):
            scores[covered] += score / len(covered)
    return scores
