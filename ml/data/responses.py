"""People's answers, wherever they were gathered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

Phase = Literal["", "before", "after"]
"""When an answer was given, if items are judged both before and after explanations."""
Effect = Literal["score", "change"]
"""The measure by which conditions are compared. A change is each person's, from before to after."""
Weight = Literal["people", "answers"]
"""What counts equally in a mean: each person, or each answer."""


class Response(NamedTuple):
    """One annotator's answer to one item."""

    annotator: str
    item: int | str
    question: str
    condition: str
    answer: str
    """A label, or the preferred condition. It is empty if only extra questions were asked."""
    model_output: str | None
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
    output_changed: bool | None = None
    """For an edited copy, whether the model's output on it differs from that on the original."""
    left: str = ""
    right: str = ""
    """The two conditions that stood side by side. `condition` is then `all`."""
    late: bool = False
    """Whether the answer came after the time limit."""
    choice: str = ""
    """The words that were chosen, where several graded choices count as one label."""


COLUMNS = tuple(
    name for name in Response._fields[: Response._fields.index("abstained")] if name != "ratings"
)
"""The columns that every responses.csv has. A design may add the later fields of a response."""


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
