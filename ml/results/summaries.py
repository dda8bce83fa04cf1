"""The tables that describe the answers to extra questions, beyond the means of ratings."""

from collections.abc import Iterator, Sequence

from ..conditions import ALL_CONDITIONS, condition_title
from ..stats.ratings import QuestionSummary
from .values import NO_VALUE, ResultTable, Value, counted, number, percent

_MAX_GROUPS = 4
"""The maximum number of groups in one table, so that it fits a page."""


def summary_tables(summaries: Sequence[QuestionSummary]) -> Iterator[ResultTable]:
    """Yield a table for each question whose summary says more than its mean does."""
    for name in dict.fromkeys(row.name for row in summaries):
        rows = [row for row in summaries if row.name == name]
        if all(not r.option and r.statistic in ("mean", "standard deviation") for r in rows):
            continue
        groups = list(dict.fromkeys((row.question, row.condition) for row in rows))
        # Wider designs have each group's figures in question_summaries.csv.
        shown = groups if len(groups) <= _MAX_GROUPS else groups[-1:]
        values = {(r.statistic, r.option, r.question, r.condition): r for r in rows}
        sizes = {(r.question, r.condition): r.annotators for r in rows}
        body = [
            [
                Value(option if statistic == "share" else f"{statistic} {option}".strip()),
                *(_value(values.get((statistic, option, *group))) for group in shown),
            ]
            for statistic, option in dict.fromkeys((row.statistic, row.option) for row in rows)
        ]
        body.append([Value("Annotators"), *(counted(sizes[group]) for group in shown)])
        has_questions = len({question for question, _ in groups} - {ALL_CONDITIONS}) > 1
        header = ["Answer", *(_title(*group, has_questions) for group in shown)]
        notes = ["Each group's figures are in question_summaries.csv."] * (shown != groups)
        align = "p" + "r" * len(shown)
        yield ResultTable(f"summary-{name}", "", f"Answers to {name}", header, align, body, notes)


def _title(question: str, condition: str, has_questions: bool) -> str:
    title = "Everyone" if condition == ALL_CONDITIONS else condition_title(condition)
    return f"{title} ({question})" if has_questions and question != ALL_CONDITIONS else title


def _value(row: QuestionSummary | None) -> Value:
    if row is None:
        return Value(NO_VALUE)
    return percent(row.value) if row.statistic == "share" else Value(number(row.value, "z.2f"))
