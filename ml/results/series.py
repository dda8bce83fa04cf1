"""The data of the score and difference figures.

`plots.results` draws them for a paper, and a template draws them for the page.
"""

from collections.abc import Sequence

from ..conditions import condition_order, condition_title
from ..stats.analysis import Analysis
from ..stats.cells import metric_of
from ..stats.comparisons import Comparison
from ..stats.intervals import Estimate
from ..stats.primary import reversed_comparison
from .ordering import in_order_of_scores

Series = dict[str, dict[str, Estimate]]
"""Estimates by the name of the series, and then by the name of the condition."""


def shows_rates(analysis: Analysis) -> bool:
    """Return whether the figures are of rates. Where there are none, they are of ratings."""
    return bool(analysis.metrics or analysis.preferences)


def score_series(analysis: Analysis) -> Series:
    """Return the scores to plot, as in Figure 8 of the Proto-lm paper.

    Each questionnaire is shown by its own metric. A study with only one questionnaire is shown by
    both metrics.
    """
    analysis = in_order_of_scores(analysis)
    if analysis.preferences:
        return {"Win rate": _win_rates(analysis)}
    if not analysis.metrics:
        return _rating_means(analysis)
    scores = analysis.scores
    questions = list(dict.fromkeys(score.question for score in scores))
    if analysis.changes and len(questions) == 1:
        return _before_and_after(analysis, metric_of(questions[0]))
    shown = {_title(question, questions): (question, metric_of(question)) for question in questions}
    if len(questions) == 1 and any(score.accuracy is not None for score in scores):
        shown = {m.capitalize(): (questions[0], m) for m in analysis.metrics}
    return {
        name: {
            condition_title(s.condition): s.rate(metric) for s in scores if s.question == question
        }
        for name, (question, metric) in shown.items()
    }


def difference_series(analysis: Analysis) -> Series:
    """Return each condition's difference from the first, which is NE if the study has it."""
    analysis = in_order_of_scores(analysis)
    if analysis.preferences:
        return {"Win rate minus 50%": _win_rates(analysis, less=0.5)}
    if not analysis.metrics:
        rows = analysis.rating_comparisons
        return {
            name: _from_the_first([row for row in rows if row.metric == name])
            for name in dict.fromkeys(row.metric for row in rows)
        }
    rows = [row for row in analysis.comparisons if row.metric == metric_of(row.question)]
    questions = list(dict.fromkeys(row.question for row in rows))
    return {
        _title(question, questions) + ", as a change" * bool(analysis.changes): _from_the_first(
            [row for row in rows if row.question == question]
        )
        for question in questions
    }


def _from_the_first(rows: Sequence[Comparison]) -> dict[str, Estimate]:
    first = min((name for row in rows for name in (row.a, row.b)), key=condition_order)
    # A primary comparison is in the direction in which it was named.
    rows = [reversed_comparison(row) if row.b == first else row for row in rows]
    return {
        f"{condition_title(row.b)} − {condition_title(row.a)}": (
            Estimate() if row.p is None else Estimate(row.difference, row.low, row.high)
        )
        for row in rows
        if row.a == first
    }


def _win_rates(analysis: Analysis, less: float = 0) -> dict[str, Estimate]:
    return {
        f"{condition_title(row.a)} over {condition_title(row.b)}": Estimate(
            *(None if each is None else each - less for each in row.rate)
        )
        for row in analysis.preferences
        if row.p is not None or not less
    }


def _rating_means(analysis: Analysis) -> Series:
    series: Series = {}
    for row in analysis.ratings:
        estimate = Estimate(row.mean, row.low, row.high)
        series.setdefault(row.rating, {})[condition_title(row.condition)] = estimate
    return series


def _before_and_after(analysis: Analysis, metric: str) -> Series:
    rows = {condition_title(c.condition): c for c in analysis.changes if c.metric == metric}
    return {
        f"{metric.capitalize()} {phase}": {
            title: Estimate(*(getattr(row, phase + end) for end in ("", "_low", "_high")))
            for title, row in rows.items()
        }
        for phase in ("before", "after")
    }


def _title(question: str, questions: Sequence[str]) -> str:
    metric = metric_of(question).capitalize()
    return f"{metric} ({question} questionnaire)" if len(questions) > 1 else metric
