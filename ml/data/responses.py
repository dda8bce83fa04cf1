"""People's answers, wherever they were gathered."""

from collections.abc import Mapping
from typing import NamedTuple


class Response(NamedTuple):
    """One answer."""

    annotator: str
    item: int | str
    question: str
    condition: str
    answer: str
    model_output: str
    gold: str | None = None
    position: int | None = None
    seconds: float | None = None
    excluded: bool = False
    exclusion: str = ""
    """The reason."""
    complete: bool = True
    """Whether its annotator finished."""
    ratings: Mapping[str, float] = {}
    """What else they said of this item on a scale, by the scale's name."""


COLUMNS = Response._fields[:-1]
"""Of responses.csv."""
