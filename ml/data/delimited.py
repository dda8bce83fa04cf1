"""CSV, TSV and their relatives, as spreadsheets and scripts really write them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .guessing import looks_like_header
from .table import Row, Table, name_key

_DELIMITERS = "\t,;|"
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 20

Line = tuple[int, list[str]]
"""A row's cells, after the number of the line it starts on."""


def parse_delimited(path: Path, text: str, names: Collection[str], notes: list[str]) -> Table:
    """Read a delimited file. `names` are columns the caller expects, which mark the header."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := re.match(r'"?sep=(.)"?\n', text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = _guess_delimiter(path, text)
    lines = _split(path, text, delimiter)
    if not lines:
        return Table(path, None, [])
    if (start := _named_header(lines, names)) is None:
        if (start := _guessed_header(lines)) is None:
            notes.append(f"{path}: found no header, so line {lines[0][0]} is data.")
            return Table(path, None, _rectangle(path, lines, _usual_width(lines)))
        notes.append(f"{path}: took line {lines[start][0]} for the header.")
    if start:
        notes.append(f"{path}: skipped what stands above the header on line {lines[start][0]}.")
    header = lines[start][1]
    body = [line for line in lines[start + 1 :] if line[1] != header]
    if repeats := len(lines) - start - 1 - len(body):
        notes.append(f"{path}: skipped {repeats} repeat(s) of the header.")
    return Table(path, header, _rectangle(path, body, len(header)))


def _guess_delimiter(path: Path, text: str) -> str:
    """The delimiter that cuts most rows to one width; among equals, the file name's."""
    is_csv = path.suffix.lower() == ".csv"

    def fit(delimiter: str) -> tuple[float, bool]:
        reader = csv.reader(_lines_of(text), delimiter=delimiter, skipinitialspace=True)
        widths = [len(cells) for cells in islice(filter(None, reader), _SAMPLE_ROWS)]
        counts = Counter(width for width in widths if width > 1)
        # Sentences hold commas but hardly ever tabs, so a tab on most lines is no accident.
        if delimiter == "\t" and counts.total() > len(widths) / 2:
            return 2.0, True
        is_prose = not is_csv and text.count(delimiter) == text.count(f"{delimiter} ")
        share = max(counts.values(), default=0) / max(len(widths), 1)
        return (0.0 if is_prose or share < 0.5 else share), delimiter == ("," if is_csv else "\t")

    return max(_DELIMITERS, key=fit)


def _split(path: Path, text: str, delimiter: str) -> list[Line]:
    """Cut the text into cells, deciding whether its quotes are CSV quoting or part of the text."""
    try:
        unquoted = _read(text, delimiter, csv.QUOTE_MINIMAL)
    except csv.Error as error:
        literal = _read(text, delimiter, csv.QUOTE_NONE)
        if _is_even(literal) and not _was_quoted(literal, delimiter):
            return literal
        raise InputError(
            f"{path}, line {error.args[0]}: a quoted cell is not closed properly. "
            'A quote inside a quoted cell is written twice ("").'
        ) from None
    # Two stray quotes can pair up and swallow the complete rows between them.
    if delimiter == "\t" and '"' in text:
        literal = _read(text, delimiter, csv.QUOTE_NONE)
        if len(literal) > len(unquoted) and _is_even(literal):
            return literal
    return unquoted


def _read(text: str, delimiter: str, quoting: int) -> list[Line]:
    reader = csv.reader(
        _lines_of(text),
        delimiter=delimiter,
        quoting=quoting,  # type: ignore[arg-type]
        strict=True,
        skipinitialspace=True,
    )
    # Labels and ids recur on many rows, which can share one copy of each.
    lines, number, shared = [], 1, lru_cache(maxsize=2**16)(str.strip)
    try:
        for raw in reader:
            if any(cells := list(map(shared, raw))):
                lines.append((number, cells))
            number = reader.line_num + 1
    except csv.Error:
        raise csv.Error(number) from None
    return lines


def _lines_of(text: str) -> Iterator[str]:
    """Unlike StringIO, this makes no copy of the whole text."""
    return (found[0] for found in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _was_quoted(literal: list[Line], delimiter: str) -> bool:
    """Whether most cells that open a quote look like the work of a CSV writer."""
    opened = [cell for _, cells in literal for cell in cells if cell.startswith('"')]
    # Between tabs, a whole cell in quotes may be a line of speech; a doubled quote is not.
    written = [c for c in opened if c.endswith('"') and (delimiter != "\t" or '""' in c)]
    return len(written) >= len(opened) / 2


def _usual_width(lines: list[Line]) -> int:
    widths = Counter(len(cells) for _, cells in lines)
    return max(widths, key=lambda width: (widths[width], width))


def _is_even(lines: list[Line]) -> bool:
    """Whether all rows, a title aside, have the same number of cells, and more than one."""
    if not lines or (width := _usual_width(lines)) < 2:
        return False
    start = next(i for i, (_, cells) in enumerate(lines) if len(cells) == width)
    is_title = not start or not any('"' in cell for _, cells in lines[:start] for cell in cells)
    return is_title and all(len(cells) == width for _, cells in lines[start:])


def _named_header(lines: list[Line], names: Collection[str]) -> int | None:
    wanted = {name_key(name) for name in names}
    found = [len(wanted & set(map(name_key, cells))) for _, cells in lines[:_MOST_TITLE_ROWS]]
    return found.index(max(found)) if max(found) else None


def _guessed_header(lines: list[Line]) -> int | None:
    rows = [cells for _, cells in lines[:_SAMPLE_ROWS]]
    top = rows[:_MOST_TITLE_ROWS]
    filled = Counter(sum(map(bool, cells)) for cells in rows).most_common(1)[0][0]
    # One cell short is still a header: pandas leaves its index column unnamed.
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


def _rectangle(path: Path, lines: list[Line], width: int) -> list[Row]:
    rows = []
    for number, cells in lines:
        if len(cells) > width and any(cells[width:]):
            raise InputError(
                f"{path}, line {number}: has {len(cells)} cells where {width} are expected. "
                "Put quotes around a text that holds the delimiter."
            )
        if len(cells) != width:
            cells = [*cells[:width], *[""] * (width - len(cells))]
        rows.append(Row(f"line {number}", cells))
    return rows
