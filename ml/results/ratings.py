"""The tables of what people rated, and of whether their ratings went with doing better."""

from collections.abc import Iterator, Sequence

from ..conditions import ALL_CONDITIONS, PREFERENCE, condition_title
from ..stats.analysis import Analysis
from ..stats.associations import Association
from ..stats.cells import metric_of
from ..stats.primary import PRIMARY
from ..stats.ratings import Rating
from .differences import change_table, comparison_table
from .values import MEAN_PHRASES, NO_VALUE, ResultTable, Value, estimated, p_value, percent, points

_MAX_SCALES = 4
"""The maximum number of scales in one table, so that it fits a page."""
_VERDICTS = {"better where rated higher": "better", "worse where rated higher": "worse"}
_SPLITS = {
    "items": "Each annotator's items are split at that annotator's mean rating.",
    "people": "‡ Each annotator gave one rating, so annotators are split at the mean of those "
    "ratings.",
}


def rating_tables(question: str, analysis: Analysis) -> Iterator[ResultTable]:
    ratings = [rating for rating in analysis.ratings if rating.question == question]
    names = list(dict.fromkeys(rating.rating for rating in ratings))
    for first in range(0, len(names), _MAX_SCALES):
        own, part = names[first:][:_MAX_SCALES], first // _MAX_SCALES
        yield _means(question, ratings, own, part, MEAN_PHRASES[analysis.weight])
    titles = {name: name for name in names}
    compared = (row for row in analysis.rating_comparisons if row.role != PRIMARY)
    if differences := [row for row in compared if row.question == question]:
        title = "Differences in ratings"
        yield comparison_table("rating-differences", title, differences, titles, are_rates=False)
    if changes := [row for row in analysis.rating_changes if row.question == question]:
        title = "Change in ratings"
        yield change_table("rating-changes", title, changes, (), titles, are_rates=False)
    metric = metric_of(question)
    gain = (
        f"A gain is an annotator's own change in {metric}"
        if analysis.changes
        else f"A gain is {metric} minus that of the same items with no explanation"
    )
    for measure, title, lead in [
        ("gain", "Gain from explanations, by rating", f"{gain}, in percentage points."),
        (
            "score",
            f"{metric.capitalize()} by rating",
            "Easy items may raise both the rating and the score.",
        ),
    ]:
        rows = [a for a in analysis.associations if (a.question, a.measure) == (question, measure)]
        if rows:
            yield _associations(question, title, lead, rows)


def _means(
    question: str, ratings: Sequence[Rating], names: list[str], part: int, mean: str
) -> ResultTable:
    means = {(r.condition, r.rating): estimated(r.mean, r.low, r.high, "z.2f") for r in ratings}
    rows = [
        [Value(condition_title(c)), *(means.get((c, name), Value(NO_VALUE)) for name in names)]
        for c in dict.fromkeys(rating.condition for rating in ratings)
    ]
    note = f"Each rating is {mean}, with its 95% confidence interval."
    if question != PREFERENCE and any(rating.condition == ALL_CONDITIONS for rating in ratings):
        note += (
            f" A rating under “{ALL_CONDITIONS}” was given once, by annotators who had every "
            "condition."
        )
    kind, header = "ratings" + f"-{part + 1}" * bool(part), ["Condition", *names]
    title = "Ratings" + f" ({part + 1})" * bool(part)
    return ResultTable(kind, question, title, header, "l" * len(header), rows, [note])


def _associations(question: str, title: str, lead: str, rows: Sequence[Association]) -> ResultTable:
    def side(row: Association, value: float | None) -> Value:
        return Value(points(value).main) if row.measure == "gain" else percent(value)

    values = [
        [
            Value(
                f"{row.rating}, {condition_title(row.condition)}" + " ‡" * (row.split != "items")
            ),
            side(row, row.rated_lower),
            side(row, row.rated_higher),
            points(row.difference, row.low, row.high),
            p_value(row.p_holm),
            Value(_VERDICTS.get(row.verdict, row.verdict), is_figure=row.verdict in _VERDICTS),
        ]
        for row in sorted(rows, key=lambda row: row.rating)
    ]
    splits = [said for split, said in _SPLITS.items() if any(row.split == split for row in rows)]
    caveat = (
        "Annotators chose their own ratings, so this table shows an association, and not a causal "
        "effect."
    )
    header = ["Rating", "Rated lower", "Rated higher", "Difference", "Holm p", "Verdict"]
    kind = f"rated-{rows[0].measure}"
    return ResultTable(kind, question, title, header, "lrrlrl", values, [lead, *splits, caveat])
