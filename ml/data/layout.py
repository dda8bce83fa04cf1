"""Finding the table among a file's rows: its header, and any title rows above that."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from ..errors import InputError
from .guessing import looks_like_header
from .limits import check_table
from .table import Row, Table, name_key

MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 200

Line = tuple[int, list[str]]
"""The number of the line on which a row starts, and the row's cells."""


def table_from_lines(
    path: Path,
    lines: list[Line],
    names: Collection[str],
    notes: list[str],
    *,
    is_grid: bool = False,
) -> Table:
    """Build a table from parsed lines, finding its header.

    `names` are columns that the caller expects, which mark the header. In a grid, such as a
    spreadsheet's, no row can have too many cells.
    """
    if not lines:
        return Table(path, None, [])
    unit = "row" if is_grid else "line"
    if is_grid:
        check_table(path, len(lines) - 1, width := max(len(cells) for _, cells in lines))
        for _, cells in lines:
            cells += [""] * (width - len(cells))
    if (start := _named_header(lines, names)) is None:
        if (start := _guessed_header(lines)) is None:
            notes.append(f"{path}: found no header, so {unit} {lines[0][0]} is data.")
            return Table(path, None, _rectangle(path, lines, usual_width(lines), unit))
        notes.append(f"{path}: took {unit} {lines[start][0]} for the header.")
    if start:
        notes.append(f"{path}: skipped what stands above the header on {unit} {lines[start][0]}.")
    header = lines[start][1]
    body = [line for line in lines[start + 1 :] if line[1] != header]
    if repeats := len(lines) - start - 1 - len(body):
        notes.append(f"{path}: skipped {repeats} repeat(s) of the header.")
    return Table(path, header, _rectangle(path, body, len(header), unit))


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
        and looks_like_header(below[0], rows[start + 2 :])
    ):
        return start + 1
    return start if looks_like_header(rows[start], rows[start + 1 :]) else None


def _rectangle(path: Path, lines: list[Line], width: int, unit: str) -> list[Row]:
    check_table(path, len(lines), width)
    rows = []
    for number, cells in lines:
        if len(cells) > width and any(cells[width:]):
            raise InputError(
                f"{path}, line {number}: has {len(cells)} cells where {width} are expected. "
                "Put quotes around a text that holds the delimiter."
            )
        if len(cells) != width:
            cells = [*cells[:width], *[""] * (width - len(cells))]
        rows.append(Row(f"{unit} {number}", cells))
    return rows
