"""Main effects and interactions in a factorial design."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product

import numpy as np

from ..data.responses import Effect
from .comparisons import CANNOT_TELL, with_verdicts
from .contrasts import Means, level_contrasts
from .outcomes import StudyOutcome

CLEAR_EFFECT = "clear effect"
MAIN_EFFECT, INTERACTION, LEVELS = "main effect", "interaction", "levels"


@dataclass(frozen=True)
class FactorEffect:
    """One row of effects.csv."""

    question: str
    metric: str
    term: str
    """A factor, or several joined by ×."""
    kind: str
    """A `main effect`, an `interaction`, or the difference between two of a factor's `levels`."""
    contrast: str = ""
    """What `difference` is, where the term is a single contrast."""
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    f: float | None = None
    df_effect: float | None = None
    df: float | None = None
    p: float | None = None
    p_holm: float | None = None
    verdict: str = CANNOT_TELL
    effect: Effect = "score"


def effects_of(
    outcome: StudyOutcome, factors: Mapping[str, Mapping[str, str]]
) -> list[FactorEffect]:
    """Test each factor and each combination of factors, giving every cell the same weight.

    The outcome's main effects and interactions are one family for Holm's correction, and its
    differences between levels another. A design that lacks a cell has no such tests.
    """
    names = list(next(iter(factors.values())))
    levels = {name: sorted({cell[name] for cell in factors.values()}) for name in names}
    conditions = {tuple(cell[name] for name in names): c for c, cell in factors.items()}
    cells = [conditions.get(cell, "") for cell in product(*levels.values())]
    if not all(cell in outcome.samples for cell in cells):
        return []
    samples = [outcome.samples[cell] for cell in cells]
    means = Means(samples) if all(sample.has_enough_data for sample in samples) else None
    terms, pairs = list[FactorEffect](), list[FactorEffect]()
    for kind, own, contrast in _terms(levels):
        term = " × ".join(own)
        row = FactorEffect(outcome.question, outcome.metric, term, kind, contrast)
        averages = {name: np.full((1, len(each)), 1 / len(each)) for name, each in levels.items()}
        test = means.test(reduce(np.kron, (averages | own).values()))._asdict() if means else {}
        (pairs if kind == LEVELS else terms).append(replace(row, effect=outcome.effect, **test))
    verdicts = (CLEAR_EFFECT, CLEAR_EFFECT, "no clear effect")
    return [*with_verdicts(terms, *verdicts), *with_verdicts(pairs, *verdicts)]


def _terms(levels: Mapping[str, list[str]]) -> Iterator[tuple[str, dict[str, np.ndarray], str]]:
    """Yield each test's kind, the contrasts of the factors in it, and any single one in words."""
    varied = [name for name, own in levels.items() if len(own) > 1]
    for count in range(1, len(varied) + 1):
        for names in combinations(varied, count):
            steps = [f"{levels[name][1]} − {levels[name][0]}" for name in names]
            words = steps[0] if count == 1 else " × ".join(f"({step})" for step in steps)
            is_single = all(len(levels[name]) == 2 for name in names)
            contrasts = {name: level_contrasts(len(levels[name])) for name in names}
            yield MAIN_EFFECT if count == 1 else INTERACTION, contrasts, words * is_single
    for name in (name for name in varied if len(levels[name]) > 2):
        own = np.eye(len(levels[name]))
        for (i, a), (j, b) in combinations(enumerate(levels[name]), 2):
            yield LEVELS, {name: own[[j]] - own[[i]]}, f"{b} − {a}"
