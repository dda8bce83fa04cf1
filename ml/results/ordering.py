"""Putting an analysis's rows in one order of conditions, for tables and figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..stats.analysis import Analysis

_SECTIONS = {
    **dict.fromkeys(
        ["comparisons", "rating_comparisons", "edit_comparisons", "changes", "rating_changes"],
        ("question", "metric"),
    ),
    **dict.fromkeys(["reliance", "complementarity", "ratings"], ("question",)),
    "associations": ("question", "measure"),
    "summaries": ("name", "question"),
    "subgroups": ("by", "question", "metric", "group"),
    "subgroup_comparisons": ("by", "question", "metric"),
}
"""For each list of an analysis, the fields within whose values its rows are ordered."""


def in_order_of_scores(analysis: Analysis) -> Analysis:
    """Return the analysis with its conditions everywhere in the order that its scores have.

    That is a study's own order. The CSV files keep theirs, which does not depend on the study.
    """
    conditions = dict.fromkeys(score.condition for score in analysis.scores)
    places = {name: place for place, name in enumerate(conditions)}

    def ordered(rows: Sequence[Any], fields: Sequence[str]) -> list[Any]:
        sections = dict[tuple[str, ...], int]()

        def key(row: Any) -> tuple[int, list[int]]:
            section = sections.setdefault(tuple(getattr(row, f) for f in fields), len(sections))
            names = [row.condition] if hasattr(row, "condition") else [row.a, row.b]
            return section, sorted(places.get(name, len(places)) for name in names)

        return sorted(rows, key=key)

    lists: Any = {name: ordered(getattr(analysis, name), own) for name, own in _SECTIONS.items()}
    return replace(analysis, **lists)
