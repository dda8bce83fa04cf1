"""People's answers, wherever they were gathered."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Phase = Literal["", "before", "after"]
"""Where an item is judged twice: before explanations are studied, and after."""
Effect = Literal["score", "change"]
"""What conditions are compared by. A change is each person's, from before to after."""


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
    """By a scale's name, what else they said of this item, or at the end of the whole study."""
    phase: Phase = ""
    simulated: bool = False
    """Whether a script gave it."""


COLUMNS = tuple(name for name in Response._fields if name != "ratings")
"""Of responses.csv."""
