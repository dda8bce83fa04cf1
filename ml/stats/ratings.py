"""The means of ratings, with intervals that count each rating once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..conditions import ALL_CONDITIONS, cell_order
from ..data.responses import Response, person_level_ratings
from .cells import Cell, Key, Numbering
from .intervals import estimate_mean, estimate_mean_of_people
from .variance import Sample


@dataclass(frozen=True)
class Rating:
    """One row of ratings.csv."""

    question: str
    condition: str
    rating: str
    annotators: int
    answers: int
    mean: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class QuestionSummary:
    """One row of question_summaries.csv."""

    question: str
    condition: str
    name: str
    when: str
    annotators: int
    answers: int
    statistic: str
    option: str
    value: float | None


class RatedAnswer(NamedTuple):
    """A rating that belongs to no scored answer: of a learning item, or given once per person."""

    annotator: str
    question: str
    condition: str
    item: int | None
    name: str
    value: float


def item_ratings(key: Key, cell: Cell, besides: Collection[str]) -> list[Rating]:
    """Return the mean of each rating that was given beside the cell's answers."""
    return [
        Rating(*key, name, sample.people, sample.answers, *estimate_mean(sample))
        for name, values in cell.ratings.items()
        if name not in besides and (sample := cell.known(values))
    ]


def other_ratings_of(answers: Iterable[RatedAnswer]) -> list[Rating]:
    groups, ratings = defaultdict(list), []
    for answer in answers:
        groups[answer.question, answer.condition, answer.name].append(answer)
    for key in sorted(groups, key=lambda key: cell_order(key[:2])):
        own = groups[key]
        people, values = Numbering()(a.annotator for a in own), np.array([a.value for a in own])
        if own[0].item is None:
            estimate = estimate_mean_of_people(values)
        else:
            estimate = estimate_mean(Sample(people, Numbering()(a.item for a in own), values))
        ratings.append(Rating(*key, len(set(people)), len(own), *estimate))
    return ratings


def ratings_repeated_across_conditions(responses: Sequence[Response]) -> list[RatedAnswer]:
    """Return once for each person the ratings that a file repeats on all of their rows."""
    names = person_level_ratings(responses)
    found = {
        (r.annotator, r.question, name): r.ratings[name]
        for name in names
        for r in responses
        if name in r.ratings and not r.excluded
    }
    return [
        RatedAnswer(annotator, question, ALL_CONDITIONS, None, name, value)
        for (annotator, question, name), value in found.items()
    ]
