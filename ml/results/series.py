"""The data of the score and difference figures.

`plots.results` draws them for a paper, and a template draws them for the page.
"""

from collections.abc import Sequence

from ..conditions import condition_title
from ..stats.analysis import Analysis
from ..stats.cells import metric_of
from ..stats.intervals import Estimate

Series = dict[str, dict[str, Estimate]]
"""Estimates by the name of the series, and then by the name of the condition."""


def score_series(analysis: Analysis) -> Series:
    """Return the scores to plot, as in Figure 8 of the Proto-lm paper.

    Each questionnaire is shown by its own metric. A study with only one questionnaire is shown by
    both metrics.
    """
    scores = analysis.scores
    questions = list(dict.fromkeys(score.question for score in scores))
    if analysis.changes and len(questions) == 1:
        return _before_and_after(analysis, metric_of(questions[0]))
    shown = {_title(question, questions): (question, metric_of(question)) for question in questions}
    if len(questions) == 1 and any(score.accuracy is not None for score in scores):
        shown = {m.capitalize(): (questions[0], m) for m in ("replication", "accuracy")}
    return {
        name: {
            condition_title(s.condition): s.rate(metric) for s in scores if s.question == question
        }
        for name, (question, metric) in shown.items()
    }


def difference_series(analysis: Analysis) -> Series:
    """Return each condition's difference from the first, which is NE if the study has it."""
    rows = [row for row in analysis.comparisons if row.metric == metric_of(row.question)]
    questions = list(dict.fromkeys(row.question for row in rows))
    return {
        _title(question, questions) + ", as a change" * bool(analysis.changes): {
            f"{condition_title(row.b)} − {condition_title(row.a)}": (
                Estimate() if row.p is None else Estimate(row.difference, row.low, row.high)
            )
            for row in rows
            if row.question == question and row.a == rows[0].a
        }
        for question in questions
    }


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
