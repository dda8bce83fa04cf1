"""Applying an analysis plan to comparisons: which are primary, and what corrects their p-values."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..conditions import PREFERENCE, RATINGS
from .cells import main_metric
from .comparisons import CANNOT_TELL, Comparison, equivalence_p, holm
from .intervals import ALPHA
from .plan import AnalysisPlan, Primary
from .preferences import Preference

PRIMARY, EXPLORATORY = "primary", "exploratory"
EQUIVALENT, NOT_EQUIVALENT = "equivalent", "not shown to be equivalent"
NOT_FINAL = "not final"

Row = Comparison | Preference


def apply_plan(
    plan: AnalysisPlan,
    metrics: Sequence[str],
    *,
    rates: Sequence[list[Comparison]],
    ratings: list[Comparison],
    preferences: list[Preference],
) -> None:
    """Rewrite the lists' rows in place. `metrics` are the rates that the answers have.

    A questionnaire's primary comparisons are one family for Holm's correction. The other
    comparisons then keep their interval and p-value, and get no corrected p-value and no verdict.
    """
    found = {(row.question, row.metric, frozenset((row.a, row.b))) for row in ratings}
    for test in plan.primary_ratings:
        if (test.question, test.metric, frozenset((test.a, test.b))) not in found:
            ratings.append(Comparison(*test, note="A condition has no such rating."))
    if margin := plan.equivalence:
        for rows in rates:
            rows[:] = [_with_equivalence(row, margin) for row in rows]
        ratings[:] = [_with_equivalence(r, margin * plan.spans.get(r.metric, 0)) for r in ratings]
    tables: list[list[Any]] = [*rates, ratings, preferences]
    if plan.primary:
        for table in tables:
            table[:] = [_with_role(row, plan.primary, metrics, table is ratings) for row in table]
    for family in _families(tables):
        corrected = [table[at] for table, at in family]
        if plan.primary:
            corrected = _corrected(corrected, "p", plan, _verdict)
        corrected = _corrected(corrected, "p_equivalence", plan, _equivalence_verdict)
        for (table, at), row in zip(family, corrected, strict=True):
            table[at] = row


def reversed_comparison(row: Comparison) -> Comparison:
    """Return the same test as a minus b."""

    def negative(value: float | None) -> float | None:
        return None if value is None else 0 - value

    verdicts = {"a is higher": "b is higher", "b is higher": "a is higher"}
    return replace(
        row,
        a=row.b,
        b=row.a,
        difference=negative(row.difference),
        low=negative(row.high),
        high=negative(row.low),
        verdict=verdicts.get(row.verdict, row.verdict),
    )


def _with_equivalence(row: Comparison, margin: float) -> Comparison:
    if not margin:
        return row
    p = equivalence_p(row, margin)
    return replace(row, margin=margin, p_equivalence=p, equivalence_verdict=CANNOT_TELL)


def _with_role(
    row: Row, primaries: Sequence[Primary], metrics: Sequence[str], is_rating: bool
) -> Row:
    if isinstance(row, Preference):
        names = {"", PREFERENCE}
    elif is_rating:
        names = {row.metric, *(("", RATINGS) if row.question == RATINGS else ())}
    else:
        names = {"", row.question} if row.metric == main_metric(row.question, metrics) else set()
    for primary in primaries:
        if primary.outcome in names and {primary.a, primary.b} == {row.a, row.b}:
            if isinstance(row, Comparison) and row.a != primary.a:
                row = reversed_comparison(row)
            return replace(row, role=PRIMARY)
    return replace(
        row,
        role=EXPLORATORY,
        p_holm=None,
        verdict=CANNOT_TELL if row.p is None else EXPLORATORY,
        equivalence_verdict=row.equivalence_verdict if row.p_equivalence is None else EXPLORATORY,
    )


def _families(tables: Sequence[list[Row]]) -> Iterator[list[tuple[list[Row], int]]]:
    """Yield the places of the rows that are corrected together."""
    families: dict[Hashable, list[tuple[list[Row], int]]] = defaultdict(list)
    for table, rows in enumerate(tables):
        for at, row in enumerate(rows):
            if row.role == PRIMARY:
                families[row.question].append((rows, at))
            elif not row.role:
                families[table, row.question, row.metric].append((rows, at))
    yield from families.values()


def _corrected(
    rows: list[Row], column: str, plan: AnalysisPlan, verdict: Callable[[Row, bool], dict[str, str]]
) -> list[Row]:
    """Correct one column of p-values for the looks, and then for the rows of the family.

    A primary comparison counts towards the family even while it cannot be tested.
    """
    given = {at: p for at, row in enumerate(rows) if (p := getattr(row, column)) is not None}
    values = [plan.schedule.repeated_p(p) if plan.schedule else p for p in given.values()]
    values += [1.0 for row in rows if row.role == PRIMARY and row.p is None]
    rows = list(rows)
    for at, p in zip(given, holm(values), strict=False):
        changes: dict[str, Any] = {f"{column}_holm": p} | verdict(rows[at], p < ALPHA)
        if plan.is_between_looks:
            changes = dict.fromkeys(changes, NOT_FINAL) | {f"{column}_holm": None}
        rows[at] = replace(rows[at], **changes)
    return rows


def _verdict(row: Row, is_clear: bool) -> dict[str, str]:
    above, below, neither = row.VERDICTS
    return {"verdict": (above if (row.difference or 0) > 0 else below) if is_clear else neither}


def _equivalence_verdict(row: Row, is_clear: bool) -> dict[str, str]:
    return {"equivalence_verdict": EQUIVALENT if is_clear else NOT_EQUIVALENT}
