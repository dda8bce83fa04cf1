"""The difference between two conditions, and its test."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import scipy

from ..data.responses import Effect
from .intervals import ALPHA
from .variance import Sample, VarianceComponents, mean_covariance

CANNOT_TELL = "cannot tell"
NO_DIFFERENCE = "no clear difference"

T = TypeVar("T")


@dataclass(frozen=True)
class Comparison:
    """One row of comparisons.csv. A value that cannot be computed is None."""

    question: str
    metric: str
    a: str
    b: str
    difference: float | None = None
    """The mean of condition b minus the mean of condition a."""
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None
    df: float | None = None
    design: str | None = None
    """The design: `between` subjects, `within`, or `mixed` if only some people had both."""
    verdict: str = CANNOT_TELL
    note: str = ""
    effect: Effect = "score"
    role: str = ""
    """Whether the comparison is `primary` or `exploratory`, if any was named as primary."""
    margin: float | None = None
    """The equivalence margin, in the units of `difference`."""
    standard_error: float | None = None
    scale_error: float = 0
    """The relative error of the scale on which two rates differ. `equivalence_p` says why."""
    p_equivalence: float | None = None
    p_equivalence_holm: float | None = None
    equivalence_verdict: str = ""

    VERDICTS: ClassVar = ("b is higher", "a is higher", NO_DIFFERENCE)


class DifferenceTest(NamedTuple):
    low: float
    high: float
    p: float
    df: float
    standard_error: float
    level_error: float = 0
    """The standard error of the average of the two means."""

    def columns(self) -> dict[str, Any]:
        """Return the values that every table of differences has."""
        return {"low": self.low, "high": self.high, "p": self.p, "df": self.df}


def compare(
    question: str,
    metric: str,
    samples: Mapping[str, Sample | None],
    effect: Effect = "score",
    *,
    is_rate: bool = True,
) -> list[Comparison]:
    """Compare every pair of conditions.

    The pairs that can be tested are one family for Holm's correction.
    """
    bound = (2 if effect == "change" else 1) if is_rate else math.inf
    rows = [
        _comparison(
            Comparison(question, metric, a, b, effect=effect), samples[a], samples[b], bound
        )
        for a, b in combinations(samples, 2)
    ]
    return with_verdicts(rows, *Comparison.VERDICTS)


def compare_people(
    question: str, metric: str, values: Mapping[str, np.ndarray]
) -> list[Comparison]:
    """Compare every pair of conditions on a value that each person gave once."""
    rows = []
    for a, b in combinations(values, 2):
        difference = float(values[b].mean() - values[a].mean())
        row = Comparison(question, metric, a, b, difference, design="between")
        if min(len(values[a]), len(values[b])) < 2:
            rows.append(replace(row, note="Each condition needs at least two people."))
        else:
            test = welch_test(values[a], values[b])
            rows.append(replace(row, standard_error=test.standard_error, **test.columns()))
    return with_verdicts(rows, *Comparison.VERDICTS)


def with_verdicts(
    rows: Sequence[T], above: str, below: str, neither: str = NO_DIFFERENCE
) -> list[T]:
    """Return the rows with `p_holm` and `verdict` filled in wherever there is a `p`."""

    def one(row: Any, p_holm: float) -> Any:
        clear = above if (row.difference or 0) > 0 else below
        return replace(row, p_holm=p_holm, verdict=clear if p_holm < ALPHA else neither)

    values = [vars(row)["p"] for row in rows]
    corrected = iter(holm([p for p in values if p is not None]))
    return [r if p is None else one(r, next(corrected)) for r, p in zip(rows, values, strict=True)]


def holm(values: Sequence[float]) -> list[float]:
    corrected, highest = list(values), 0.0
    for rank, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        corrected[index] = highest = max(highest, min(1.0, (len(values) - rank) * values[index]))
    return corrected


def difference_test(a: Sample, b: Sample, max_difference: float = 1.0) -> DifferenceTest:
    """Return the t test and the confidence interval of b's mean minus a's.

    `max_difference` bounds the interval: it is 1 for rates, 2 for changes in rates, and infinite
    for ratings.
    """
    of_a, of_b, shared = mean_covariance(a, a), mean_covariance(b, b), mean_covariance(a, b)
    whole = VarianceComponents(*(x + y - 2 * z for x, y, z in zip(of_a, of_b, shared, strict=True)))
    if a.people_shared_with(b):
        groups = [(whole.annotator, whole.residual, min(a.people_df, b.people_df))]
    else:
        groups = [(of.annotator, of.residual, s.people_df) for of, s in [(of_a, a), (of_b, b)]]
    variance, df = map(float, satterthwaite(groups, whole.item, min(a.item_df, b.item_df)))
    if variance < 1e-12:
        # With zero observed variance, assume the standard error that one differing item would give.
        # A rate differs by 1, and a value on a scale of its own by the observed difference.
        unit = 1 if math.isfinite(max_difference) else abs(b.mean - a.mean) or 1
        variance, df = (unit / min(a.items, b.items)) ** 2, min(a.people, b.people, a.items) - 1
    of_sum = sum(max(x + y + 2 * z, 0) for x, y, z in zip(of_a, of_b, shared, strict=True))
    test = _t_test(b.mean - a.mean, variance**0.5, df, max_difference)
    return test._replace(level_error=of_sum**0.5 / 2)


def welch_test(a: np.ndarray, b: np.ndarray) -> DifferenceTest:
    """Return Welch's t test of b's mean minus a's, where each person gave one value."""
    shares = [(float(values.var(ddof=1)) / len(values), len(values) - 1) for values in (a, b)]
    if (variance := sum(share for share, _ in shares)) < 1e-12:
        # With zero observed variance, assume that one person had given the other group's value.
        fewest = min(len(a), len(b))
        error, df = (abs(float(b[0] - a[0])) or 1) / fewest, fewest - 1.0
    else:
        error, df = variance**0.5, variance**2 / sum(share**2 / df for share, df in shares)
    return _t_test(float(b.mean() - a.mean()), error, df, math.inf)


def _t_test(difference: float, error: float, df: float, max_difference: float) -> DifferenceTest:
    margin = float(scipy.special.stdtrit(df, 1 - ALPHA / 2)) * error
    p = 2 * float(scipy.special.stdtr(df, -abs(difference) / error))
    low, high = max(difference - margin, -max_difference), min(difference + margin, max_difference)
    return DifferenceTest(low, high, p, df, error)


def equivalence_p(row: Comparison, margin: float) -> float | None:
    """Return the p-value of two one-sided tests that a difference lies within ± `margin`.

    A difference of rates scales with p(1 − p), so a sample of easy items shrinks it and its
    standard error together, and would pass for equivalence too often. The test therefore adds the
    error of that scale, as it would be for a difference at the margin.
    """
    if row.difference is None or row.standard_error is None or row.df is None:
        return None
    of_scale = max(margin**2 - row.difference**2, 0) * row.scale_error**2
    error = math.sqrt(row.standard_error**2 + of_scale)
    return float(scipy.special.stdtr(row.df, (abs(row.difference) - margin) / error))


def satterthwaite(groups: Iterable[tuple[Any, Any, float]], item: Any, item_df: float) -> Any:
    """Return a difference's variance and Satterthwaite's degrees of freedom.

    Each group of people is a tuple of its annotator variance, residual variance and degrees of
    freedom. The variances may be numbers or arrays. Negative ones are clipped to zero.
    """
    clipped = [(np.maximum(own, 0), np.maximum(rest, 0), df) for own, rest, df in groups]
    by_item = np.maximum(item, 0) + sum(rest for _, rest, _ in clipped)
    variance = by_item + sum(own for own, _, _ in clipped)
    satterthwaite_denominator = by_item**2 / item_df + sum(
        (own + rest) ** 2 / df for own, rest, df in clipped
    )
    return variance, np.maximum(variance**2 / np.maximum(satterthwaite_denominator, 1e-300), 1)


def _comparison(row: Comparison, a: Sample | None, b: Sample | None, bound: float) -> Comparison:
    if a is None or b is None:
        return replace(row, note=f"{row.b if a else row.a} has no answers.")
    both = a.people_shared_with(b)
    design = "within" if both == a.people == b.people else "mixed" if both else "between"
    row = replace(row, difference=b.mean - a.mean, design=design)
    if not (a.has_enough_data and b.has_enough_data):
        return replace(row, note="Each condition needs at least two people and two items.")
    test, level = difference_test(a, b, bound), (a.mean + b.mean) / 2
    if bound == 1 and 0 < level < 1:
        relative = abs(1 - 2 * level) * test.level_error / (level * (1 - level))
        row = replace(row, scale_error=min(relative, 1.0))
    return replace(row, standard_error=test.standard_error, **test.columns())
