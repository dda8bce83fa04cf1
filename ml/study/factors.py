"""Factorial designs, in which each condition is one combination of the factors' levels."""

import math
from collections.abc import Mapping

from ..errors import quoted
from .conditions import ConditionSettings

Cells = dict[str, dict[str, str]]
"""Each condition's level of each factor. A control condition that declares none is absent."""


def factorial_cells(conditions: Mapping[str, ConditionSettings]) -> Cells:
    return {name: dict(sorted(c.factors.items())) for name, c in conditions.items() if c.factors}


def levels_of(cells: Cells) -> dict[str, list[str]]:
    """Return each factor's levels."""
    factors = next(iter(cells.values()), {})
    return {factor: sorted({cell[factor] for cell in cells.values()}) for factor in factors}


def check_cells(cells: Cells) -> None:
    """Refuse conditions that name different factors, or that are the same cell."""
    firsts: dict[tuple[str, ...], str] = {}
    for name, cell in cells.items():
        first = next(iter(cells))
        if cell.keys() != cells[first].keys():
            raise ValueError(
                f"conditions.{name}.factors: names {quoted(cell)}, but {first!r} names "
                f"{quoted(cells[first])}. Give each condition a level of every factor."
            )
        if (other := firsts.setdefault(tuple(cell.values()), name)) != name:
            raise ValueError(
                f"conditions.{name}.factors: has the same levels as {other!r}. Change a level, or "
                "add a factor that tells them apart."
            )


def factor_cautions(cells: Cells) -> list[str]:
    sizes = [len(levels) for levels in levels_of(cells).values()]
    if not cells or len(cells) == math.prod(sizes):
        return []
    return [
        f"The factors make {' × '.join(map(str, sizes))} = {math.prod(sizes)} cells, but only "
        f"{len(cells)} are conditions, so the factors' effects cannot all be told apart. Add the "
        "others, or check the spelling of the levels."
    ]
