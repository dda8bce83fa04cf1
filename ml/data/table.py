"""Rows and columns, whichever format they came from."""

import datetime
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, quoted
from .storable import UNSTORABLE, is_storable

Column = str | int
"""A column's name, or its number from 1."""


class Row(NamedTuple):
    place: str
    """The row's location for messages, such as "line 7" or "record 7"."""
    cells: Sequence[str | None]
    """The row's cells. None stands for a JSON list or object, which is not a text."""
    lists: Mapping[int, str] = {}
    """The members of each JSON list of plain values, joined by spaces, by column index."""


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str] | None
    rows: list[Row]

    @property
    def width(self) -> int:
        return len(self.header or self.rows[0].cells)

    def index(self, column: Column) -> int:
        """Return the position of a column, from 0."""
        if isinstance(column, str):
            if (found := self._named(column)) is not None:
                return found
            if not column.isdecimal():
                known = (
                    f"Its columns are {quoted(self.header)}."
                    if self.header
                    else f"It has no header, so give a number from 1 to {self.width}."
                )
                raise InputError(f"{self.path}: there is no column {column!r}. {known}")
        if not 1 <= int(column) <= self.width:
            raise InputError(f"{self.path}: there is no column {column}; it has {self.width}.")
        return int(column) - 1

    def describe(self, index: int) -> str:
        return f"column {self.header[index]!r}" if self.header else f"column {index + 1}"

    def _named(self, name: str) -> int | None:
        header = self.header or []
        found = [i for i, cell in enumerate(header) if cell == name] or [
            i for i, cell in enumerate(header) if name_key(cell) == name_key(name)
        ]
        if len(found) > 1:
            raise InputError(
                f"{self.path}: columns {found[0] + 1} and {found[1] + 1} are both called "
                f"{name!r}. Rename one, or give its number."
            )
        return found[0] if found else None


def plain_text(value: Any) -> str:
    """Return a typed cell as it would be written in a CSV file."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def cell_text(path: Path, place: str, text: str) -> str:
    """Return the text with the line endings and trimming that a delimited file's cells get."""
    if not is_storable(text):
        raise InputError(f"{path}, {place}: {UNSTORABLE}")
    return (re.sub(r"\r\n?", "\n", text) if "\r" in text else text).strip()


def name_key(name: str) -> str:
    """Return a column name without differences of case, spacing and Unicode form."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if c not in "_-" and c.isprintable() and not c.isspace())
