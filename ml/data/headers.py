"""Finding the table among a file's rows: its header, and any title rows above that."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from .column_kinds import is_categorical
from .guessing import KNOWN_NAMES
from .labels import as_number
from .limits import check_table
from .table import ReadRequest, Row, Table, name_key

MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 200

Line = tuple[int, list[str]]
"""The number of the line on which a row starts, and the row's cells."""


def table_from_lines(request: ReadRequest, lines: list[Line]) -> Table:
    """Build a table from parsed lines, finding its header."""
    if not lines:
        return Table(request.path, None, [])
    # pandas numbers a frame's unnamed columns from 0. Ours count from 1, so they are no names.
    numbers = [cell for cell in lines[0][1] if cell]
    is_numbered = len(numbers) > 1 and numbers == [*map(str, range(len(numbers)))]
    if is_numbered and len(lines) > 1 and not request.for_scoring:
        request.note(f"skipped {request.unit} {lines[0][0]}, which only numbers the columns.")
        return table_with_header(request, None, lines[1:])
    if (start := _named_header(lines, request.names)) is None:
        if (start := _guessed_header(lines)) is None:
            request.note(f"found no header, so {request.unit} {lines[0][0]} is data.")
            return table_with_header(request, None, lines)
        request.note(f"took {request.unit} {lines[start][0]} for the header.")
    if start:
        request.note(f"skipped what stands above the header on {request.unit} {lines[start][0]}.")
    header = lines[start][1]
    body = [line for line in lines[start + 1 :] if line[1] != header]
    if repeats := len(lines) - start - 1 - len(body):
        request.note(f"skipped {repeats} repeat(s) of the header.")
    return table_with_header(request, header, body)


def table_with_header(request: ReadRequest, header: list[str] | None, body: list[Line]) -> Table:
    """Build a table whose header is known. Short rows are filled with empty cells."""
    width = len(header) if header else usual_width(body)
    check_table(request.path, len(body), width)
    rows, malformed = [], {}
    for number, cells in body:
        place = f"{request.unit} {number}"
        if len(cells) != width:
            if any(cells[width:]):
                malformed[place] = (
                    f"{request.path}, {place}: has {len(cells)} cells where {width} are expected. "
                    "Put quotes around a text that holds the delimiter"
                    f"{', or give the row names a header' if cells[0].isdecimal() else ''}."
                )
            cells = [*cells[:width], *[""] * (width - len(cells))]
        rows.append(Row(place, cells))
    return Table(request.path, header, rows, malformed=malformed)


def usual_width(lines: list[Line]) -> int:
    widths = Counter(len(cells) for _, cells in lines)
    return max(widths, key=lambda width: (widths[width], width))


def _named_header(lines: list[Line], names: Collection[str]) -> int | None:
    wanted = {name_key(name) for name in names}
    found = [len(wanted & set(map(name_key, cells))) for _, cells in lines[:MAX_TITLE_ROWS]]
    return found.index(max(found)) if max(found) else None


def _guessed_header(lines: list[Line]) -> int | None:
    rows = [cells for _, cells in lines[:_SAMPLE_ROWS]]
    top = rows[:MAX_TITLE_ROWS]
    filled = Counter(sum(map(bool, cells)) for cells in rows).most_common(1)[0][0]
    # A row that is one cell short can still be a header: pandas leaves its index column unnamed.
    enough = filled - 1 if filled > 2 else filled
    start = next((i for i, cells in enumerate(top) if sum(map(bool, cells)) >= enough), 0)
    # A row with gaps above a full header groups the columns, as merged cells do.
    above, below = rows[start], rows[start + 1 : start + 2]
    if (
        not all(above)
        and below
        and all(below[0])
        and _looks_like_header(below[0], rows[start + 2 :])
    ):
        return start + 1
    return start if _looks_like_header(rows[start], rows[start + 1 :]) else None


def _looks_like_header(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Return whether a row names the columns.

    An unclear row counts as data, so that no row is silently lost.
    """
    columns = [[row[i] for row in rest if i < len(row) and row != first] for i in range(len(first))]
    # Google Forms begins so, and its other titles are whole questions.
    if first[0] == "Timestamp":
        return True
    if any(as_number(cell) is not None or len(cell.split()) > 5 for cell in first):
        return False
    if any(cell and cell in column for cell, column in zip(first, columns, strict=True)):
        return False
    if any(name_key(cell) in KNOWN_NAMES for cell in first):
        return True
    # Otherwise a header is a name above numbers, or above a few values that keep recurring.
    return not any(re.search(r"[.!?]$", cell) for cell in first) and any(
        column and (all(as_number(cell) is not None for cell in column) or is_categorical(column))
        for column in columns
    )
