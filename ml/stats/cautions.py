"""Remarks on scores that would mislead a reader who took them at face value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..conditions import condition_title
from .cells import Cell
from .intervals import is_limited_by_items

_WEIGHTING_MATTERS = 0.02


@dataclass(frozen=True)
class Caution:
    question: str
    text: str


def cautions_of(question: str, metric: str, cells: Mapping[str, Cell]) -> Iterator[Caution]:
    """Yield the remarks on one questionnaire's main metric. `cells` is keyed by condition."""
    samples = {condition_title(n): s for n, c in cells.items() if (s := c.samples[metric])}
    others = {
        condition_title(name): other.mean
        for name, cell in cells.items()
        if (other := cell.weighted_the_other_way(metric))
    }
    if any(abs(samples[name].mean - mean) >= _WEIGHTING_MATTERS for name, mean in others.items()):
        answered = [cell for cell in cells.values() if cell.responses]
        counts = np.concatenate([np.unique(c.annotators, return_counts=True)[1] for c in answered])
        other_way = "Pooled over all answers"
        if answered[0].weight == "answers":
            other_way = "As the mean of annotators' means"
        listed = ", ".join(f"{name} {mean:.1%}" for name, mean in others.items())
        yield Caution(
            question,
            f"Annotators gave from {counts.min():,} to {counts.max():,} answers in a condition, "
            f"so the weighting matters. {other_way}, {metric} would be: {listed}.",
        )
    if limited := {name: s.items for name, s in samples.items() if is_limited_by_items(s)}:
        which = "Every interval" if len(limited) == len(samples) else "The interval"
        where = f" in {', '.join(limited)}" * (len(limited) < len(samples))
        yield Caution(
            question,
            f"{which} of {metric}{where} is limited by the number of items "
            f"({max(limited.values()):,}), so more annotators would barely narrow it.",
        )
