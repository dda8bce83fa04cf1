"""The tables of differences: between conditions, and from before to after."""

from collections.abc import Callable, Mapping, Sequence

from ..conditions import condition_title
from ..stats.changes import Change
from ..stats.comparisons import CANNOT_TELL, Comparison
from .values import NO_VALUE, ResultTable, Value, estimated, number, p_value, percent, points

_Format = Callable[[float | None, float | None, float | None], Value]


def comparison_table(
    kind: str,
    title: str,
    rows: Sequence[Comparison],
    metric_titles: Mapping[str, str] | None = None,
    *,
    are_rates: bool = True,
) -> ResultTable:
    """Return one metric's differences, or with `metric_titles` those of several."""
    tested, unit = sum(row.p is not None for row in rows), _unit(are_rates)
    family = "the pairs tested on each measure" if metric_titles else f"the {tested} tested here"
    notes = [
        f"In {unit}, with 95% intervals that are not corrected. The verdict goes by p after Holm's "
        f"correction for {family}. No clear difference does not mean that there is none: the "
        "interval shows how large it could be."
    ] * bool(tested)
    if tested < len(rows):
        notes.append("To tell, each condition needs at least two people and two items.")
    if any(row.design in ("within", "mixed") for row in rows):
        notes.append("The test is paired for people who had both conditions.")
    if any("different models" in row.note for row in rows):
        notes.append("† The two conditions explain different models.")
    values = [
        _comparison(row, (metric_titles or {}).get(row.metric), points if are_rates else _on_scale)
        for row in rows
    ]
    header = ["Comparison", "Difference", "p", "Holm p", "Verdict"]
    return ResultTable(kind, rows[0].question, title, header, "llrrl", values, notes)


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
    lead = f"Changes are in {_unit(are_rates)}, with 95% intervals that are not corrected."
    header = ["Condition", "Before", "After", "Change", "Holm p", "Verdict"]
    note = " ".join([lead, *notes])
    return ResultTable(kind, rows[0].question, title, header, "lrrlrl", values, [note])


def _unit(are_rates: bool) -> str:
    return "percentage points" if are_rates else "each scale's own units"


def _on_scale(mean: float | None, low: float | None, high: float | None) -> Value:
    return estimated(mean, low, high, "+z.2f")


def _titled(metric_title: str | None, name: str) -> str:
    return f"{metric_title}: {name}" if metric_title else name


def _comparison(row: Comparison, metric_title: str | None, formatted: _Format) -> list[Value]:
    a, b = condition_title(row.a), condition_title(row.b)
    dagger = "\N{NO-BREAK SPACE}†" * ("different models" in row.note)
    name = Value(_titled(metric_title, f"{b} − {a}{dagger}"))
    if row.difference is None or row.low is None or row.high is None:
        return [name, *[Value(NO_VALUE)] * 3, Value(CANNOT_TELL)]
    winner = {"a is higher": a, "b is higher": b}.get(row.verdict)
    return [
        name,
        formatted(row.difference, row.low, row.high),
        *map(p_value, (row.p, row.p_holm)),
        Value(f"{winner} is higher", is_figure=True) if winner else Value(row.verdict),
    ]
