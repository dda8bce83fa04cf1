"""An analysis's rows as plain values, without the columns that its plan does not use."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from typing import Any

from ..stats.analysis import Analysis
from .sheets import Rows

_INTERNAL = {
    *("standard_error", "scale_error", "is_sequential"),
    *("unflagged", "subgroups", "subgroup_comparisons"),
}
_OF_PRIMARIES = {"role"}
_OF_EQUIVALENCE = {*("margin", "p_equivalence", "p_equivalence_holm", "equivalence_verdict")}


def unused_columns(analysis: Analysis) -> set[str]:
    unused = _INTERNAL | (set() if analysis.primary else _OF_PRIMARIES)
    return unused | (set() if analysis.equivalence else _OF_EQUIVALENCE)


def rows_of(kind: type, rows: Iterable[Any], besides: Iterable[str] = ()) -> Rows:
    columns = [field.name for field in fields(kind) if field.name not in besides]
    return columns, ([getattr(row, column) for column in columns] for row in rows)


def analysis_values(analysis: Analysis) -> dict[str, Any]:
    """Return the analysis for JSON."""
    unused = unused_columns(analysis)
    values = asdict(
        analysis, dict_factory=lambda pairs: {k: v for k, v in pairs if k not in unused}
    )
    return values | {"primary": [primary._asdict() for primary in analysis.primary]}
