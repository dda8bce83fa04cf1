"""The tables of reliance on a model's advice, and of whether people with it beat both alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..conditions import condition_title
from ..stats.analysis import Analysis
from ..stats.comparisons import Comparison
from ..stats.complementarity import BEATS_BOTH, Complementarity
from ..stats.reliance import MEASURES, Reliance
from .differences import comparison_table
from .values import MEAN_PHRASES, ResultTable, Value, percent, points, rate

ABSTENTION_RULE = "Here an abstention counts as an answer that is neither right nor the model's."

_TITLES = dict(zip(MEASURES, ("Agreement", "Switch", "RAIR", "RSR"), strict=True))


def reliance_tables(
    question: str, analysis: Analysis, comparisons: Sequence[Comparison]
) -> Iterator[ResultTable]:
    can_abstain = any(score.coverage is not None for score in analysis.scores)

    def noted(table: ResultTable) -> ResultTable:
        return replace(table, notes=[*table.notes, *[ABSTENTION_RULE] * can_abstain])

    if rows := [row for row in analysis.reliance if row.question == question]:
        yield noted(_measures(question, rows, MEAN_PHRASES[analysis.weight]))
        if differences := [row for row in comparisons if row.metric in MEASURES]:
            title = "Differences in reliance"
            yield comparison_table("reliance-differences", title, differences, _TITLES)
    if teams := [row for row in analysis.complementarity if row.question == question]:
        yield noted(_complementarity(question, teams, has_first_answers=bool(rows)))


def _measures(question: str, rows: Sequence[Reliance], mean: str) -> ResultTable:
    def sizes(unit: str) -> str:
        return "; ".join(
            f"{condition_title(row.condition)} "
            + ", ".join(f"{getattr(row, f'{measure}_{unit}'):,}" for measure in MEASURES)
            for row in rows
        )

    values = [
        [Value(condition_title(row.condition)), *(rate(row.rate(name)) for name in MEASURES)]
        for row in rows
    ]
    notes = [
        "Agreement is the share of final answers that equal the model's output, and switch that "
        "share where the first answer differed from it. Relative AI reliance (RAIR) is the share "
        "of right final answers where the first answer was wrong and the model right. Relative "
        "self-reliance (RSR) is that share where the first answer was right and the model wrong.",
        f"Each rate is {mean}, among annotators who had such a trial. The numbers of trials "
        f"behind the four columns are: {sizes('trials')}.",
    ]
    header = ["Condition", *_TITLES.values()]
    return ResultTable("reliance", question, "Reliance", header, "lllll", values, notes)


def _complementarity(
    question: str, rows: Sequence[Complementarity], *, has_first_answers: bool
) -> ResultTable:
    values = [
        [
            Value(condition_title(row.condition)),
            percent(row.together),
            points(row.over_people, row.over_people_low, row.over_people_high),
            points(row.over_model, row.over_model_low, row.over_model_high),
            Value(row.verdict, is_figure=row.verdict == BEATS_BOTH),
        ]
        for row in rows
    ]
    alone = "their own first answers" if has_first_answers else "the annotators with no explanation"
    note = (
        "The table gives the accuracy of annotators who had the model's advice, and how far it "
        f"lies above {alone} and above the model's on the same items. The differences are in "
        "percentage points, with uncorrected 95% confidence intervals. The verdict is based on "
        "the p-value after Holm's correction over the conditions."
    )
    header = [
        "Condition",
        "With the model",
        "Over annotators alone",
        "Over the model alone",
        "Verdict",
    ]
    title = "Complementary performance"
    return ResultTable("complementarity", question, title, header, "lrllp", values, [note])
