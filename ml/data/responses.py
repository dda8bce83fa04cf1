"""People's answers, wherever they were gathered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

Phase = Literal["", "before", "after"]
"""When an answer was given, if items are judged both before and after explanations."""
Effect = Literal["score", "change"]
"""The measure by which conditions are compared. A change is each person's, from before to after."""


class Response(NamedTuple):
    """One annotator's answer to one item."""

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
    """The reason for which the answer is excluded."""
    complete: bool = True
    """Whether the annotator finished the questionnaire."""
    ratings: Mapping[str, float] = {}
    """The person's ratings of this item and their closing ratings, by question name."""
    phase: Phase = ""
    simulated: bool = False
    """Whether a script gave the answer."""
    abstained: bool = False
    """Whether the person declined to choose. `answer` is then the text of that choice."""
    option_order: str = ""
    """The classes in the order shown, if that was shuffled."""


COLUMNS = tuple(n for n in Response._fields if n not in ("ratings", "abstained", "option_order"))
"""The columns that every responses.csv has."""


def person_level_ratings(responses: Sequence[Response]) -> list[str]:
    """Return the ratings that span a person's conditions, but never vary within any person.

    Such a rating was given once, and repeated on each row. It belongs to no one condition.
    """
    values, conditions = defaultdict(set), defaultdict(set)
    for response in responses:
        for name, value in response.ratings.items():
            values[name, response.annotator].add(value)
            conditions[name, response.annotator].add(response.condition)
    spanning = {name for (name, _), seen in conditions.items() if len(seen) > 1}
    return sorted(spanning - {name for (name, _), seen in values.items() if len(seen) > 1})
