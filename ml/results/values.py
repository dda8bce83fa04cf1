"""The data types of a result table, and the formatting of its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..stats.intervals import Estimate

NO_VALUE = "–"
SIMULATED = "Simulated answers, not people's"
MEAN_PHRASES = {"people": "the mean of annotators' means", "answers": "pooled over all answers"}
"""How a mean is taken, for each weighting."""


class Value(NamedTuple):
    main: str
    aside: str = ""
    """The confidence interval that is shown after the main value, if there is one."""
    is_figure: bool = False


@dataclass(frozen=True)
class ResultTable:
    kind: str
    question: str
    title: str
    header: Sequence[str]
    align: str
    """The alignment of each column: `l`, `r`, or `p` for text that may wrap."""
    rows: Sequence[Sequence[Value]]
    notes: Sequence[str] = ()
    is_simulated: bool = False

    @property
    def caption(self) -> str:
        words = f"{self.title}, {self.question} questionnaire" if self.question else self.title
        return f"{SIMULATED}. {words}" if self.is_simulated else words


def rate(estimate: Estimate) -> Value:
    mean, low, high = estimate
    if mean is None:
        return Value(NO_VALUE)
    interval = "" if low is None or high is None else f"{100 * low:.1f}–{100 * high:.1f}"
    return Value(f"{100 * mean:.1f}%", interval, is_figure=True)


def percent(share: float | None) -> Value:
    return Value(number(share, ".1%"))


def number(value: float | None, style: str) -> str:
    return NO_VALUE if value is None else format(value, style).replace("-", "−")


def estimated(mean: float | None, low: float | None, high: float | None, style: str) -> Value:
    interval = "" if low is None else f"{number(low, style)} to {number(high, style)}"
    return Value(number(mean, style), interval, is_figure=mean is not None)


def points(mean: float | None, low: float | None = None, high: float | None = None) -> Value:
    """Format a difference of rates and its interval in percentage points."""
    mean, low, high = (None if each is None else 100 * each for each in (mean, low, high))
    return estimated(mean, low, high, "+z.1f")


def counted(count: int | None) -> Value:
    return Value(number(count, ","))


def p_value(p: float | None) -> Value:
    return Value("<0.001" if p is not None and p < 0.001 else number(p, ".3f"))
