"""Choosing a study's items."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..data.examples import Example
from ..data.labels import Labels
from ..data.words import text_key
from ..errors import InputError

SAMPLINGS = ("random", "balanced")


def random_sample(rows: Sequence[Example], count: int, seed: int) -> list[Example]:
    """It repeats a text only if there are too few distinct ones."""
    firsts, repeats = _distinct(rows)
    rng = random.Random(seed)
    drawn = rng.sample(firsts, min(count, len(firsts)))
    return drawn + rng.sample(repeats, count - len(drawn))


def balanced_sample(
    rows: Sequence[Example], count: int, seed: int, outputs: Mapping[int, int], labels: Labels
) -> list[Example]:
    """Equally many of each output, and in each as many right as wrong, to within one."""
    strata = defaultdict(list)
    for row in _distinct(rows)[0]:
        strata[outputs[row.row], outputs[row.row] == row.label].append(row)
    # In this order, any first few are as even as can be in both the output and its truth.
    keys = [(c, (c + turn) % 2 == 0) for turn in (0, 1) for c in range(len(labels))]
    needed = {key: len(range(place, count, len(keys))) for place, key in enumerate(keys)}
    scarcest = min(keys, key=lambda key: len(strata[key]))
    if short := [key for key in keys if len(strata[key]) < needed[key]]:
        output, is_right = key = min(short, key=lambda key: len(strata[key]))
        most = len(strata[scarcest]) * len(keys)
        raise InputError(
            f"design.sampling: {count} balanced items need {needed[key]} on which the model "
            f"{'rightly' if is_right else 'wrongly'} says {labels.names[output]!r}, but [items] "
            f"has {len(strata[key])}. "
            + (f"Set design.items to {most} or fewer, give" if most else "Give")
            + " [items] more rows, or sample at random."
        )
    rng = random.Random(seed)
    drawn = [row for key in keys for row in rng.sample(strata[key], needed[key])]
    return rng.sample(drawn, count)


def _distinct(rows: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """The first row with each text, and the rest."""
    firsts: dict[object, Example] = {}
    repeats = [row for row in rows if firsts.setdefault(text_key(row.texts), row) is not row]
    return list(firsts.values()), repeats
