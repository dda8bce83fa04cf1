"""Choosing a study's items."""

import random
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from ..data.labels import Labels
from ..errors import InputError
from .items import StudyItem

SAMPLINGS = ("random", "balanced")

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def random_sample(rows: Sequence[StudyItem], count: int, seed: int) -> list[StudyItem]:
    """Draw items at random, repeating a text only if there are too few distinct ones."""
    firsts, repeats = _distinct(rows)
    rng = random.Random(seed)
    drawn = rng.sample(firsts, min(count, len(firsts)))
    return drawn + rng.sample(repeats, count - len(drawn))


def balanced_sample(
    rows: Sequence[StudyItem],
    count: int,
    seed: int,
    outputs: Mapping[int, int],
    labels: Labels,
    *,
    key: str = "design.items",
    besides: int = 0,
) -> list[StudyItem]:
    """Draw equally many of each output, and in each as many right as wrong, to within one.

    Any consecutive run of the result is balanced too. For the error message, `key` is the setting
    that asks for the items, and `besides` is the number of them that are learning items.
    """
    strata = defaultdict(list)
    for row in without_repeats(rows):
        strata[outputs[row.row], outputs[row.row] == row.label].append(row)
    # In this order, every prefix is as balanced as possible in both the output and its correctness.
    kinds = [(c, (c + turn) % 2 == 0) for turn in (0, 1) for c in range(len(labels))]
    needed = shares_of(count, kinds)
    if short := [kind for kind in kinds if len(strata[kind]) < needed[kind]]:
        output, is_right = kind = min(short, key=lambda kind: len(strata[kind]))
        most = min(len(strata[kind]) for kind in kinds) * len(kinds) - besides
        raise InputError(
            f"design.sampling: {count} balanced items"
            + f", {besides} of them to learn from," * bool(besides)
            + f" need {needed[kind]} on which the model {'rightly' if is_right else 'wrongly'} "
            f"says {labels.names[output]!r}, but the usable rows have {len(strata[kind])}. "
            + (f"Set {key} to {most} or fewer, give" if most > 0 else "Give")
            + " [items] more rows, or sample at random."
        )
    rng = random.Random(seed)
    return interleaved([rng.sample(strata[kind], needed[kind]) for kind in kinds])


def shares_of(count: int, kinds: Sequence[K]) -> dict[K, int]:
    """Return how many each kind gets when `count` is shared out round-robin."""
    return {kind: len(range(place, count, len(kinds))) for place, kind in enumerate(kinds)}


def interleaved(lists: Sequence[Sequence[T]]) -> list[T]:
    """Merge the lists by taking one element from each in turn, until all are used up."""
    longest = max(map(len, lists), default=0)
    return [values[place] for place in range(longest) for values in lists if place < len(values)]


def without_repeats(rows: Sequence[StudyItem]) -> list[StudyItem]:
    return _distinct(rows)[0]


def _distinct(rows: Sequence[StudyItem]) -> tuple[list[StudyItem], list[StudyItem]]:
    """Return the first row with each text, and then the other rows."""
    firsts: dict[object, StudyItem] = {}
    repeats = [row for row in rows if firsts.setdefault(row.key, row) is not row]
    return list(firsts.values()), repeats
