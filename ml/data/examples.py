"""Labelled examples, and seeded samples of them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ..errors import map_rows
from .entries import Entry, numbered_entries, unknown_label_error
from .labels import Labels
from .words import Texts, text_key


@dataclass(frozen=True)
class Example:
    row: int
    """The example's number among the file's rows of data, from 1."""
    texts: Texts
    label: int
    output: int | None = None
    """A prediction that was made elsewhere, if the file has one."""
    rationale: tuple[bool, ...] | None = None
    """For each word, whether it is known to explain the label."""


class TextRow(Protocol):
    """The attributes that sampling needs of an example or a study item. The label may be None."""

    @property
    def row(self) -> int: ...
    @property
    def texts(self) -> Texts: ...
    @property
    def label(self) -> int | None: ...


R = TypeVar("R", bound=TextRow)


def class_of(place: str, value: str, labels: Labels, what: str) -> int:
    """Return the class that a cell names. `what` is the cell's meaning, for the error."""
    if (index := labels.find(value)) is None:
        raise unknown_label_error(place, value, labels, what)
    return index


def make_examples(entries: Sequence[Entry], labels: Labels) -> list[Example]:
    def example(numbered: tuple[int, Entry]) -> Example:
        row, entry = numbered
        place, output = entry.place, entry.output
        return Example(
            row=row,
            texts=entry.texts,
            label=class_of(place, entry.label or "", labels, "label"),
            output=None if output is None else class_of(place, output, labels, "output"),
            rationale=entry.rationale,
        )

    return map_rows(example, numbered_entries(entries))


def stratified_sample(examples: Sequence[R], size: int, seed: int) -> list[R]:
    """Return `size` examples in their original order, with classes in about their proportions."""
    rng = random.Random(seed)
    by_class = defaultdict(list)
    for example in examples:
        by_class[example.label].append(example)
    # Each shuffled class is spread evenly from 0 to 1, so any prefix of the ranking is in
    # proportion.
    ranked = [
        ((rank + 0.5) / len(members), example.row, example)
        for members in by_class.values()
        for rank, example in enumerate(rng.sample(members, len(members)))
    ]
    return sorted((example for *_, example in sorted(ranked)[:size]), key=lambda e: e.row)


def seen_in(train: Sequence[TextRow], items: Sequence[R]) -> list[R]:
    """Return the items whose text is also in the training data."""
    seen = {text_key(example.texts) for example in train}
    return [item for item in items if text_key(item.texts) in seen]


def accuracy(outputs: Sequence[int], examples: Sequence[Example]) -> float:
    right = sum(output == e.label for output, e in zip(outputs, examples, strict=True))
    return right / len(examples)
