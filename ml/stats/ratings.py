"""The means of ratings and their differences. Each rating is counted once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..conditions import ALL_CONDITIONS, cell_order
from ..data.responses import Response, Weight, person_level_ratings
from .cells import Cell, Key, Numbering
from .comparisons import Comparison, compare, compare_people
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


def other_ratings_of(answers: Iterable[RatedAnswer], weight: Weight = "people") -> list[Rating]:
    ratings, encode = [], _encoder(weight)
    for key, own in _grouped(answers).items():
        if own[0].item is None:
            estimate = estimate_mean_of_people(_values(own))
        else:
            estimate = estimate_mean(encode(own))
        ratings.append(Rating(*key, len({a.annotator for a in own}), len(own), *estimate))
    return ratings


def compare_item_ratings(
    question: str, cells: Mapping[str, Cell], besides: Collection[str]
) -> Iterator[Comparison]:
    """Compare the conditions in which each rating was given. `cells` is keyed by condition."""
    for name in sorted({name for cell in cells.values() for name in cell.ratings} - {*besides}):
        samples = {key: c.known(c.ratings[name]) for key, c in cells.items() if name in c.ratings}
        yield from compare(question, name, samples, is_rate=False)


def compare_other_ratings(
    answers: Iterable[RatedAnswer], weight: Weight = "people"
) -> Iterator[Comparison]:
    by_rating, encode = defaultdict[tuple[str, str], dict](dict), _encoder(weight)
    for (question, condition, name), own in _grouped(answers).items():
        by_rating[question, name][condition] = own
    for key, groups in by_rating.items():
        if any(own[0].item is None for own in groups.values()):
            yield from compare_people(*key, {name: _values(own) for name, own in groups.items()})
        else:
            yield from compare(*key, {n: encode(own) for n, own in groups.items()}, is_rate=False)


def _grouped(answers: Iterable[RatedAnswer]) -> dict[tuple[str, str, str], list[RatedAnswer]]:
    """Group ratings by question, condition and name, in the order of tables."""
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.question, answer.condition, answer.name].append(answer)
    return {key: groups[key] for key in sorted(groups, key=lambda key: cell_order(key[:2]))}


def _values(answers: Sequence[RatedAnswer]) -> np.ndarray:
    return np.array([answer.value for answer in answers])


def _encoder(weight: Weight) -> Callable[[Sequence[RatedAnswer]], Sample]:
    """Return a function that makes samples in which annotators and items keep their numbers."""
    people, items = Numbering(), Numbering()
    return lambda own: Sample(
        people(a.annotator for a in own), items(a.item for a in own), _values(own), weight
    )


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
