"""Rows and columns, whichever format they came from."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    """The row's cells. None stands for an object or for several values, which are not a text."""
    lists: Mapping[int, Sequence[str]] = {}
    """The members of each cell that is a list of plain values, by column index."""


@dataclass(frozen=True)
class ReadRequest:
    """What the caller says about a file that is being read."""

    path: Path
    names: Sequence[str]
    """The columns that the caller expects. They mark the header, and may be dotted paths."""
    notes: list[str]
    """The list that receives whatever was guessed or skipped."""
    for_scoring: bool = False
    """Whether the rows are wanted as people's answers, rather than as items."""
    unit: str = "line"
    """What messages call a row of the file."""

    def note(self, text: str) -> None:
        self.notes.append(f"{self.path}: {text}")


@dataclass(frozen=True)
class ToolLayout:
    """What the tool that saved a file means by its columns."""

    tool: str = ""
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns that can be the `text`, the `label`, or a field of an answer such as `item`."""
    metadata: Collection[str] = ()
    """The tool's own columns, which are used only if they are named or have a role."""
    prefix: str = ""
    """What the tool puts before the name of each column that the researcher uploaded."""
    exclusions: Sequence[str] = ()
    """Each row's reason for not being scored, such as a rejection. It is empty for most rows."""
    has_rows_without_items: bool = False
    """Whether instructions and other screens have rows among the answers."""


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str] | None
    rows: list[Row]
    layout: ToolLayout = ToolLayout()
    malformed: Mapping[str, str] = field(default_factory=dict)
    """The error of each row that has too many cells, by the row's place."""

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

    def column(self, index: int) -> list[str]:
        """Return a column's cells. A cell that is not a text is empty."""
        return [row.cells[index] or "" for row in self.rows]

    def with_columns(self, added: Mapping[str, Sequence[str]]) -> "Table":
        """Return the table with more columns after its own, whose numbers stay as they are."""
        rows = [
            row._replace(cells=[*row.cells, *cells])
            for row, *cells in zip(self.rows, *added.values(), strict=True)
        ]
        return replace(self, header=[*(self.header or ()), *added], rows=rows)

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
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def only_member(members: Sequence[str]) -> str | None:
    """Return the cell that a list stands for: its one member, or None if it has several."""
    return None if len(members) > 1 else "".join(members)


def cell_text(path: Path, place: str, text: str) -> str:
    """Return the text with the line endings and trimming that a delimited file's cells get."""
    if not is_storable(text):
        raise InputError(f"{path}, {place}: {UNSTORABLE}")
    return (re.sub(r"\r\n?", "\n", text) if "\r" in text else text).strip()


def name_key(name: str) -> str:
    """Return a column name without differences of case, spacing and Unicode form."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if c not in "_-" and c.isprintable() and not c.isspace())
