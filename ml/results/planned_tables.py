"""The tables that an analysis plan adds: primary comparisons, looks and equivalence."""

from collections.abc import Iterator, Sequence

from ..conditions import condition_title
from ..stats.analysis import Analysis
from ..stats.cells import METRICS, main_metric
from ..stats.comparisons import Comparison
from ..stats.looks import UNDECIDED, Look, LookTest
from ..stats.preferences import WIN_RATE, Preference
from ..stats.primary import EQUIVALENT, NOT_FINAL, PRIMARY
from .differences import difference_value, pair_title, verdict_value
from .values import ResultTable, Value, counted, estimated, number, p_value, points
from .wording import points_of

Test = Comparison | Preference


def main_tests(question: str, analysis: Analysis) -> list[Test]:
    """Return a questionnaire's primary comparisons, or else those of its main outcome."""
    if analysis.primary:
        return [row for row in analysis.primary_tests if row.question == question]
    metric = main_metric(question, analysis.metrics)
    rows: list[Test] = [*analysis.comparisons, *analysis.preferences]
    return [row for row in rows if row.question == question and metric in (None, row.metric)]


def named_test(row: Test | LookTest) -> Value:
    """Return a test's pair of conditions, after its rating if it is about one."""
    if isinstance(row, Preference) or row.metric == WIN_RATE:
        return Value(f"{condition_title(row.a)} over {condition_title(row.b)}")
    return Value(f"{row.metric}: " * (row.metric not in METRICS) + pair_title(row))


def estimate_of(row: Test) -> Value:
    """Return a test's difference, or for a preference how far its win rate is from 50%."""
    if isinstance(row, Preference):
        return points(*(None if each is None else each - 0.5 for each in row.rate))
    return difference_value(row, is_rate=row.metric in METRICS)


def units_note(rows: Sequence[Test]) -> str:
    """Say what the differences of these tests are differences in."""
    units = dict[str, None]()
    for row in rows:
        if isinstance(row, Preference):
            units["A pair's difference is its win rate minus 50%, in percentage points."] = None
        elif row.metric in METRICS:
            measure = "the change in " * (row.effect == "change") + row.metric
            units[f"Differences in {measure} are in percentage points."] = None
        else:
            units["Differences in a rating are in its scale's own units."] = None
    return " ".join(units)


def primary_table(question: str, analysis: Analysis) -> Iterator[ResultTable]:
    if not (rows := [row for row in main_tests(question, analysis) if row.role == PRIMARY]):
        return
    values = [
        [named_test(r), estimate_of(r), p_value(r.p), p_value(r.p_holm), verdict_value(r)]
        for r in rows
    ]
    corrections = [f"Holm's correction for these {len(rows)} tests"] * (len(rows) > 1)
    corrections += ["the correction for the interim looks"] * analysis.is_sequential
    notes = [
        f"{units_note(rows)} The 95% confidence intervals are not corrected. "
        + (
            f"The verdict is based on the p-value after {' and '.join(corrections)}."
            if corrections
            else "A single primary comparison needs no correction."
        )
        + " Every other test is exploratory."
        + " A study that stops early for a clear effect tends to overstate its size."
        * analysis.is_sequential
    ]
    if any(row.verdict == NOT_FINAL for row in rows):
        notes.append("Until the study ends, only its planned looks give a verdict.")
    if any("different models" in getattr(row, "note", "") for row in rows):
        notes.append("† The two conditions explain different models.")
    header = ["Comparison", "Difference", "p", "Corrected p", "Verdict"]
    yield ResultTable("primary", question, "Primary comparisons", header, "llrrl", values, notes)


def equivalence_table(question: str, analysis: Analysis) -> Iterator[ResultTable]:
    rows = [row for row in main_tests(question, analysis) if row.margin]
    if not (rows and analysis.equivalence):
        return
    values = [
        [
            named_test(row),
            estimate_of(row),
            *map(p_value, (row.p_equivalence, row.p_equivalence_holm)),
            Value(row.equivalence_verdict, is_figure=row.equivalence_verdict == EQUIVALENT),
        ]
        for row in rows
    ]
    scales = {r.metric: r.margin for r in rows if r.metric not in (*METRICS, WIN_RATE)}
    margins = [points_of(analysis.equivalence)] * any(row.metric not in scales for row in rows)
    margins += [f"{number(margin, '.3g')} for {name}" for name, margin in scales.items()]
    note = (
        "Two one-sided tests of whether the difference is smaller than the margin "
        f"({', '.join(margins)}) in both directions. {units_note(rows)} The 95% confidence "
        "intervals are not the test, which also allows for a floor or ceiling near 0% or 100%. "
        "The verdict is based on the p-value after Holm's "
        f"correction{' and that for the looks' * analysis.is_sequential}."
    )
    header = ["Comparison", "Difference", "p", "Corrected p", "Verdict"]
    yield ResultTable("equivalence", question, "Equivalence", header, "llrrl", values, [note])


def look_table(looks: Sequence[Look]) -> Iterator[ResultTable]:
    tests = [(look, test) for look in looks for test in look.tests]
    if not tests:
        return
    has_questions = len({test.question for _, test in tests}) > 1
    values = [
        [
            Value(named_test(test).main + f" ({test.question})" * has_questions),
            *map(counted, (look.number, look.annotators)),
            points(test.difference)
            if test.metric in (*METRICS, WIN_RATE)
            else estimated(test.difference, None, None, "+z.2f"),
            *map(p_value, (test.p, test.p_holm)),
            Value(test.decision, is_figure=test.decision != UNDECIDED),
        ]
        for look, test in tests
    ]
    note = (
        "Each look analysed the first annotators to finish in each group, and is shown as it was "
        "computed then. Its p-value is corrected for the looks and for the other primary "
        "comparisons. Differences in rates are in percentage points."
        + " A pair's difference is its win rate minus 50%."
        * (tests[0][1].metric == WIN_RATE)
    )
    header = ["Comparison", "Look", "Annotators", "Difference", "p", "Corrected p", "Decision"]
    yield ResultTable("looks", "", "Interim looks", header, "lrrrrrl", values, [note])
