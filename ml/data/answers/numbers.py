"""Reading a column of numbers, in which a comma may mark decimals or thousands."""

import re
from collections.abc import Collection

from ..labels import as_number

_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[,.])[0-9]{3}((?P=mark)[0-9]{3})*(?!(?P=mark))([,.][0-9]+)?"
)
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[,.][0-9]{3}")
"""A number such as 1,200, whose mark could have either meaning."""


def parse_numbers(cells: Collection[str]) -> tuple[dict[str, float], list[str]]:
    """Return the value of each cell that is a number, and the cells that could be read two ways.

    Such a cell has a value only if the other cells show which mark is their decimal one. A point
    is a decimal mark unless they show otherwise.
    """
    doubtful = sorted(cell for cell in cells if _EITHER.fullmatch(cell))
    values, marks = {}, set()
    for cell in {*cells} - {*doubtful}:
        grouped = _GROUPED.fullmatch(cell)
        plain = cell.replace(grouped["mark"], "") if grouped else cell
        if (number := as_number(plain.replace(",", "."))) is not None:
            values[cell] = float(number)
            marks |= {",", "."} - {grouped["mark"]} if grouped else {",", "."} & {*cell}
    if len(marks) != 1:
        values |= {cell: float(cell) for cell in doubtful if "." in cell}
    for cell in doubtful if len(marks) == 1 else ():
        values[cell] = float(re.sub("[,.]", "." if marks & {*cell} else "", cell))
    return values, [cell for cell in doubtful if "," in cell or marks == {","}]
