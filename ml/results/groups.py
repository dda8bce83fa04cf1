"""The tables that group conditions or people: factors, subgroups, and people with no flags."""

from collections.abc import Iterator, Sequence

from ..conditions import condition_title
from ..stats.analysis import Analysis
from ..stats.cells import METRICS, main_metric
from ..stats.effects import CLEAR_EFFECT, LEVELS, FactorEffect
from ..stats.intervals import Estimate
from ..stats.preferences import WIN_RATE
from ..stats.subgroups import GROUPS_DIFFER, SubgroupDifference, SubgroupMean
from .differences import difference_value, pair_title, verdict_value
from .planned_tables import estimate_of, main_tests, named_test, units_note
from .values import NO_VALUE, ResultTable, Value, counted, estimated, number, p_value, points, rate


def effect_tables(question: str, analysis: Analysis) -> Iterator[ResultTable]:
    effects = [row for row in analysis.effects if row.question == question]
    for metric in dict.fromkeys(row.metric for row in effects):
        rows = [row for row in effects if row.metric == metric]
        unit = "percentage points" if metric in METRICS else "the scale's own units"
        note = (
            "A main effect is averaged over the other factors, and an interaction is a difference "
            f"of differences. They are in {unit}, with uncorrected 95% confidence intervals. The "
            "verdict is based on the p-value after Holm's correction over the main effects and "
            "interactions"
            + ", or over the differences between levels" * any(r.kind == LEVELS for r in rows)
            + "."
            + " Near 0% or 100%, a floor or ceiling effect alone can produce an interaction."
            * (metric in METRICS)
        )
        title = f"Main effects and interactions in {_measure(rows[0])}"
        header, values = ["Effect", "Difference", "F", "Holm p", "Verdict"], map(_effect, rows)
        yield ResultTable(f"effects-{metric}", question, title, header, "pllrl", [*values], [note])


def subgroup_tables(question: str, analysis: Analysis) -> Iterator[ResultTable]:
    """Yield the main outcome's tables for each question by which people are divided."""
    main = WIN_RATE if analysis.preferences else main_metric(question, analysis.metrics)
    means = [r for r in analysis.subgroups if r.question == question and main in (None, r.metric)]
    for key in dict.fromkeys((row.by, row.question, row.metric) for row in means):
        yield _subgroup_means([r for r in means if (r.by, r.question, r.metric) == key])
        if rows := [
            r for r in analysis.subgroup_comparisons if (r.by, r.question, r.metric) == key
        ]:
            yield _subgroup_differences(rows)


def unflagged_tables(question: str, analysis: Analysis) -> Iterator[ResultTable]:
    """Yield the main scores and comparisons, each with and without the people who were flagged."""
    if (unflagged := analysis.unflagged) is None:
        return
    others = {s.condition: s for s in unflagged.scores if s.question == question and s.answers}
    if not others:
        return
    note = (
        "The results without flagged annotators are a sensitivity analysis. Flagged annotators "
        "are not excluded from the main results."
    )
    if metric := main_metric(question, analysis.metrics):
        values = [[Value(condition_title(s.condition))] for s in analysis.scores]
        for row, score in zip(values, analysis.scores, strict=True):
            for each in (score, others.get(score.condition)) if score.question == question else ():
                row += [rate(each.rate(metric) if each else Estimate())]
                row += [counted(each.annotators if each else 0)]
        title = f"{metric.capitalize()} with and without flagged annotators"
        header = ["Condition", "Everyone", "Annotators", "Without flagged", "Annotators"]
        values = [row for row in values if len(row) > 1]
        yield ResultTable("unflagged", question, title, header, "llrlr", values, [note])
    without = {(r.metric, r.a, r.b): r for r in main_tests(question, unflagged)}
    if rows := [r for r in main_tests(question, analysis) if (r.metric, r.a, r.b) in without]:
        values = [
            [
                named_test(row),
                *(
                    value
                    for each in (row, without[row.metric, row.a, row.b])
                    for value in (estimate_of(each), verdict_value(each))
                ),
            ]
            for row in rows
        ]
        title = "Differences with and without flagged annotators"
        header = ["Comparison", "Everyone", "Verdict", "Without flagged", "Verdict"]
        notes = [f"{units_note(rows)} {note}"]
        yield ResultTable("differences-unflagged", question, title, header, "llplp", values, notes)


def _measure(row: FactorEffect | SubgroupMean | SubgroupDifference) -> str:
    return "the change in " * (row.effect == "change") + row.metric.replace(WIN_RATE, "win rate")


def _effect(row: FactorEffect) -> list[Value]:
    degrees = f"{number(row.df_effect, '.3g')}, {number(row.df, '.0f')}"
    return [
        Value(row.term + f": {row.contrast}" * bool(row.contrast)),
        difference_value(row, is_rate=row.metric in METRICS),
        Value(NO_VALUE) if row.f is None else Value(f"{row.f:.2f}", f"df {degrees}"),
        p_value(row.p_holm),
        Value(row.verdict, is_figure=row.verdict == CLEAR_EFFECT),
    ]


def _subgroup_means(rows: Sequence[SubgroupMean]) -> ResultTable:
    def mean(row: SubgroupMean) -> Value:
        if row.metric not in (*METRICS, WIN_RATE):
            return estimated(row.mean, row.low, row.high, "z.2f")
        estimate = Estimate(row.mean, row.low, row.high)
        return points(*estimate) if row.effect == "change" else rate(estimate)

    first = rows[0]
    values = [
        [Value(r.group), Value(condition_title(r.condition)), mean(r), counted(r.annotators)]
        for r in rows
    ]
    note = (
        f"Annotators are grouped by their answer to {first.by}, and those who gave none are left "
        "out. No one was assigned to a group, so groups may differ in other ways too. An answer "
        "from halfway or the end may itself depend on the condition."
    )
    title = _measure(first)
    title, kind = f"{title[0].upper()}{title[1:]} by {first.by}", f"by-{first.by}-{first.metric}"
    header = ["Group", "Condition", "Mean", "Annotators"]
    return ResultTable(kind, first.question, title, header, "pllr", values, [note])


def _subgroup_differences(rows: Sequence[SubgroupDifference]) -> ResultTable:
    first, values, seen = rows[0], [], set()
    for row in rows:
        difference = difference_value(row, is_rate=row.metric in METRICS)
        test = [
            p_value(row.p_interaction_holm),
            Value(row.verdict, "", row.verdict == GROUPS_DIFFER),
        ]
        # The test is about all of a pair's groups, so only its first row has it.
        test = [Value(""), Value("")] if (row.a, row.b) in seen else test
        values.append([Value(pair_title(row)), Value(row.group), difference, *test])
        seen.add((row.a, row.b))
    note = (
        "Each difference has an uncorrected 95% confidence interval. The verdict says whether the "
        "difference varies between the groups, after Holm's correction over the pairs. A "
        "difference that is clear in one group and not in another does not show that the groups "
        "differ."
    )
    title = f"Differences in {_measure(first)} by {first.by}"
    kind = f"differences-by-{first.by}-{first.metric}"
    header = ["Comparison", "Group", "Difference", "Holm p", "Verdict"]
    return ResultTable(kind, first.question, title, header, "lplrp", values, [note])
