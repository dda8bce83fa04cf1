"""The explanations that can be made of a model that ran elsewhere."""

from collections.abc import Iterable, Mapping

from ..explain.shapes import Result
from .marked_words import explained_items
from .plan import Plan
from .protocols.base import DrawnItems


def explanations_without_model(
    plan: Plan, drawn: DrawnItems, conditions: Iterable[str], outputs: Mapping[int, int]
) -> dict[str, dict[int, Result]]:
    """Return the explanations that these conditions show, by method and then by row."""
    items = explained_items(plan, drawn)
    rows, inputs = [item.row for item in items], [item.texts for item in items]
    targets = [outputs.get(row, 0) for row in rows]
    return {
        method.name: dict(zip(rows, method.run_without_model(inputs, targets), strict=True))
        for method in plan.methods(drawn, conditions)
    }
