"""Finding a column by its name, or a series of columns with one for each item."""

import re
from collections.abc import Collection

from ...errors import InputError
from ..table import Table, name_key

ColumnIndices = dict[str | None, int]
"""Column indices, by the item's number or id in their names. A single column has the key None."""

_NUMBERED = [
    re.compile(r"(?P<stem>.*?)[\s._-]?(?P<item>[0-9]{1,6})"),
    re.compile(r"[^\W\d_]*[\s._-]?(?P<item>[0-9]{1,6})[\s._-](?P<stem>.+)"),
]
"""`q1` and `Q5_1`; and `1_Q5`, as Qualtrics names a loop's columns, or `item1_answer`."""


def is_series(columns: ColumnIndices) -> bool:
    return bool(columns) and None not in columns


def find(
    table: Table, name: str, *, is_answer: bool = False, besides: Collection[int] = ()
) -> ColumnIndices:
    """Find the column of this name, or those that add numbers to it: `q1`, `q2` and so on.

    A `*` in the name stands for any item's id. A tool's prefix may be left out, but what a
    researcher uploaded is never taken for a person's answer.
    """
    if name.isdecimal():
        return {None: table.index(name)}
    uploaded = [] if is_answer else [table.layout.prefix or "Input."]
    header = {i: cell for i, cell in enumerate(table.header or ()) if i not in besides}
    for prefix in ["", *uploaded, "Answer."]:
        if name_key(prefix + name) in map(name_key, header.values()):
            return {None: table.index(prefix + name)}
        names = {
            index: cell[len(prefix) :]
            for index, cell in header.items()
            if cell.lower().startswith(prefix.lower()) and cell not in table.layout.metadata
        }
        if found := _series(table, names, name):
            return found
    return {}


def named(
    table: Table, name: str, *, is_answer: bool = False, besides: Collection[int] = ()
) -> ColumnIndices:
    """Find the columns that the user named, or raise InputError."""
    return find(table, name, is_answer=is_answer, besides=besides) or {None: table.index(name)}


def _series(table: Table, names: dict[int, str], name: str) -> ColumnIndices:
    before, star, after = map(re.escape, name.partition("*"))
    wildcard = re.compile(f"(?P<stem>){before}(?P<item>.+){after}", re.IGNORECASE)
    stem, found = "" if star else name_key(name).rstrip("."), ColumnIndices()
    for pattern in [wildcard] if star else _NUMBERED:
        for index, cell in names.items():
            if (match := pattern.fullmatch(cell)) and name_key(match["stem"]) == stem:
                item = re.sub(r"^0+(?=\d+$)", "", match["item"])
                if (first := found.setdefault(item, index)) != index:
                    raise InputError(
                        f"{table.path}: {table.describe(first)} and {table.describe(index)} are "
                        f"both {name!r} for item {item}."
                    )
        if found:
            break
    return found
