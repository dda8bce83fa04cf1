"""The tables of differences: between conditions, and from before to after."""

from collections.abc import Mapping, Sequence

from ..conditions import condition_title
from ..stats.changes import Change
from ..stats.comparisons import Comparison
from ..stats.effects import FactorEffect
from ..stats.looks import LookTest
from ..stats.preferences import Preference
from ..stats.subgroups import SubgroupDifference
from .values import NO_VALUE, ResultTable, Value, estimated, number, p_value, percent, points

EXPLORATORY_NOTE = (
    "These comparisons were not named as primary, so their p-values are not corrected and give no "
    "verdict."
)


def pair_title(row: Comparison | LookTest | SubgroupDifference) -> str:
    dagger = "\N{NO-BREAK SPACE}†" * ("different models" in getattr(row, "note", ""))
    return f"{condition_title(row.b)} − {condition_title(row.a)}{dagger}"


def difference_value(
    row: Comparison | FactorEffect | SubgroupDifference, *, is_rate: bool
) -> Value:
    """Return a difference with its interval. One that has no interval is not shown."""
    if row.low is None:
        return Value(NO_VALUE)
    return (points if is_rate else _on_scale)(row.difference, row.low, row.high)


def verdict_value(row: Comparison | Preference) -> Value:
    """Return a verdict, with the winner's title in place of its letter."""
    side, _, rest = row.verdict.partition(" ")
    if winner := {"a": row.a, "b": row.b}.get(side):
        return Value(f"{condition_title(winner)} {rest}", is_figure=True)
    return Value(row.verdict)


def comparison_table(
    kind: str,
    title: str,
    rows: Sequence[Comparison],
    metric_titles: Mapping[str, str] | None = None,
    *,
    are_rates: bool = True,
) -> ResultTable:
    """Return one metric's differences, or with `metric_titles` those of several.

    Primary comparisons have a table of their own, so none of the rows is one.
    """
    tested, unit = sum(row.p is not None for row in rows), _unit(are_rates)
    family = (
        "the pairs tested on each measure"
        if metric_titles
        else f"the {tested} comparison{'s' * (tested != 1)} tested here"
    )
    notes = [
        f"Differences are in {unit}, with uncorrected 95% confidence intervals. The verdict is "
        f"based on the p-value after Holm's correction for {family}. “No clear difference” does "
        "not mean that there is none: the interval shows how large the difference could be."
    ] * bool(tested)
    if is_exploratory := bool(rows[0].role):
        notes = [f"Differences are in {unit}, with 95% intervals. {EXPLORATORY_NOTE}"]
    if tested < len(rows):
        notes.append("A test needs at least two annotators and two items in each condition.")
    if any(row.design in ("within", "mixed") for row in rows):
        notes.append("The test is paired for annotators who had both conditions.")
    if any("different models" in row.note for row in rows):
        notes.append("† The two conditions explain different models.")
    values = [_comparison(r, (metric_titles or {}).get(r.metric), is_rate=are_rates) for r in rows]
    header, shown = (
        ["Comparison", "Difference", "p", "Holm p", "Verdict"],
        3 if is_exploratory else 5,
    )
    values = [row[:shown] for row in values]
    return ResultTable(
        kind, rows[0].question, title, header[:shown], "llrrl"[:shown], values, notes
    )


def change_table(
    kind: str,
    title: str,
    rows: Sequence[Change],
    notes: Sequence[str] = (),
    metric_titles: Mapping[str, str] | None = None,
    *,
    are_rates: bool = True,
) -> ResultTable:
    def level(value: float | None) -> Value:
        return percent(value) if are_rates else Value(number(value, "z.2f"))

    values = [
        [
            Value(_titled((metric_titles or {}).get(row.metric), condition_title(row.condition))),
            *map(level, (row.before, row.after)),
            (points if are_rates else _on_scale)(row.difference, row.low, row.high),
            p_value(row.p_holm),
            Value(row.verdict, is_figure=row.verdict in ("rose", "fell")),
        ]
        for row in rows
    ]
    lead = f"Changes are in {_unit(are_rates)}, with uncorrected 95% confidence intervals."
    header = ["Condition", "Before", "After", "Change", "Holm p", "Verdict"]
    note = " ".join([lead, *notes])
    return ResultTable(kind, rows[0].question, title, header, "lrrlrl", values, [note])


def _unit(are_rates: bool) -> str:
    return "percentage points" if are_rates else "each scale's own units"


def _on_scale(mean: float | None, low: float | None, high: float | None) -> Value:
    return estimated(mean, low, high, "+z.2f")


def _titled(metric_title: str | None, name: str) -> str:
    return f"{metric_title}: {name}" if metric_title else name


def _comparison(row: Comparison, metric_title: str | None, *, is_rate: bool) -> list[Value]:
    name = Value(_titled(metric_title, pair_title(row)))
    figures = [difference_value(row, is_rate=is_rate), *map(p_value, (row.p, row.p_holm))]
    return [name, *figures, verdict_value(row)]
