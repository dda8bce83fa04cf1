"""Choosing a study's items."""

import random
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from ..data.examples import Example
from ..data.labels import Labels
from ..data.words import text_key
from ..errors import InputError

SAMPLINGS = ("random", "balanced")

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def random_sample(rows: Sequence[Example], count: int, seed: int) -> list[Example]:
    """It repeats a text only if there are too few distinct ones."""
    firsts, repeats = _distinct(rows)
    rng = random.Random(seed)
    drawn = rng.sample(firsts, min(count, len(firsts)))
    return drawn + rng.sample(repeats, count - len(drawn))


def balanced_sample(
    rows: Sequence[Example],
    count: int,
    seed: int,
    outputs: Mapping[int, int],
    labels: Labels,
    *,
    key: str = "design.items",
    besides: int = 0,
) -> list[Example]:
    """Equally many of each output, and in each as many right as wrong, to within one.

    So is any stretch of the result. For the advice, `key` asks for all of `count` but `besides`.
    """
    strata = defaultdict(list)
    for row in without_repeats(rows):
        strata[outputs[row.row], outputs[row.row] == row.label].append(row)
    # In this order, any first few are as even as can be in both the output and its truth.
    kinds = [(c, (c + turn) % 2 == 0) for turn in (0, 1) for c in range(len(labels))]
    needed = shares_of(count, kinds)
    if short := [kind for kind in kinds if len(strata[kind]) < needed[kind]]:
        output, is_right = kind = min(short, key=lambda kind: len(strata[kind]))
        most = min(len(strata[kind]) for kind in kinds) * len(kinds) - besides
        raise InputError(
            f"design.sampling: {count} balanced items"
            + f", {besides} of them to learn from," * bool(besides)
            + f" need {needed[kind]} on which the model {'rightly' if is_right else 'wrongly'} "
            f"says {labels.names[output]!r}, but [items] has {len(strata[kind])}. "
            + (f"Set {key} to {most} or fewer, give" if most > 0 else "Give")
            + " [items] more rows, or sample at random."
        )
    rng = random.Random(seed)
    return in_turn([rng.sample(strata[kind], needed[kind]) for kind in kinds])


def shares_of(count: int, kinds: Sequence[K]) -> dict[K, int]:
    """What each gets when so many are dealt in turn."""
    return {kind: len(range(place, count, len(kinds))) for place, kind in enumerate(kinds)}


def in_turn(piles: Sequence[Sequence[T]]) -> list[T]:
    """One from each pile, and so on until all are used up."""
    tallest = max(map(len, piles), default=0)
    return [pile[place] for place in range(tallest) for pile in piles if place < len(pile)]


def without_repeats(rows: Sequence[Example]) -> list[Example]:
    return _distinct(rows)[0]


def _distinct(rows: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The first row with each text, and the rest."""
    firsts: dict[object, Example] = {}
    repeats = [row for row in rows if firsts.setdefault(text_key(row.texts), row) is not row]
    return list(firsts.values()), repeats
