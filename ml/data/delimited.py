"""CSV, TSV and their relatives, as spreadsheets and scripts really write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from pathlib import Path

from ..errors import InputError, quoted
from .files import format_of
from .headers import Line, usual_width
from .limits import MAX_COLUMNS, MAX_ROW_LENGTH, check_table
from .table import ReadRequest

_DELIMITERS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_USUAL_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SAMPLE_ROWS = 200


def split_lines(request: ReadRequest, text: str, delimiter: str | None = None) -> list[Line]:
    """Cut a delimited file into rows of cells, leaving out the empty rows."""
    path = request.path
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    _check_line_lengths(path, text)
    if declared := re.match(r'"?sep=(.)"?\n', text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    if delimiter:
        return _split(request, text, delimiter)
    delimiter = _guess_delimiter(path, text)
    lines = _split(request, text, delimiter)
    if delimiter != _USUAL_DELIMITERS.get(format_of(path)) and any(len(c) > 1 for _, c in lines):
        request.note(f"its columns are separated by {_DELIMITERS[delimiter]}.")
    return lines


def _check_line_lengths(path: Path, text: str) -> None:
    start = 0
    while len(text) - start > MAX_ROW_LENGTH:
        if (end := text.rfind("\n", start, start + MAX_ROW_LENGTH + 1)) < 0:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{path}, line {line}: is over the limit of {MAX_ROW_LENGTH:,} characters."
            )
        start = end + 1


def _guess_delimiter(path: Path, text: str) -> str:
    """Return the delimiter that gives most rows the same width. The file's suffix breaks ties."""
    is_csv, top = format_of(path) == ".csv", text[:MAX_ROW_LENGTH]

    def fit(delimiter: str) -> tuple[float, bool]:
        reader = csv.reader(_lines_of(top), delimiter=delimiter, skipinitialspace=True)
        widths = [len(cells) for cells in islice(filter(None, reader), _SAMPLE_ROWS)]
        counts = Counter(width for width in widths if width > 1)
        # Sentences often hold commas but hardly ever tabs, so a tab on most lines is the delimiter.
        if delimiter == "\t" and counts.total() > len(widths) / 2:
            return 2.0, True
        is_prose = not is_csv and text.count(delimiter) == text.count(f"{delimiter} ")
        share = max(counts.values(), default=0) / max(len(widths), 1)
        return (0.0 if is_prose or share < 0.5 else share), delimiter == ("," if is_csv else "\t")

    return max(_DELIMITERS, key=fit)


def _split(request: ReadRequest, text: str, delimiter: str) -> list[Line]:
    """Cut the text into cells, and note a decision on whether its quotes are CSV quoting."""
    path = request.path
    try:
        unquoted = _read(path, text, delimiter, csv.QUOTE_MINIMAL)
    except csv.Error as error:
        literal = _read(path, text, delimiter, csv.QUOTE_NONE)
        is_plain_text = delimiter == "\t" and delimiter not in text
        if is_plain_text or (_is_rectangular(literal) and not _was_quoted(literal, delimiter)):
            request.note(
                f"every quote is kept as text, as line {error.args[0]} is not CSV quoting."
            )
            return literal
        raise InputError(
            f"{path}, line {error.args[0]}: a quoted cell is not closed properly. "
            'A quote inside a quoted cell is written twice ("").'
        ) from None
    if delimiter != "\t" or '"' not in text:
        return unquoted
    # Two stray quotes can pair up and swallow the complete rows between them.
    literal = _read(path, text, delimiter, csv.QUOTE_NONE)
    opened = next(((n, c) for n, cells in literal for c in cells if c.startswith('"')), None)
    if opened and len(literal) > len(unquoted) and _is_rectangular(literal):
        request.note("every quote is kept as text, as CSV quoting would join complete rows.")
        return literal
    if opened:
        request.note(
            f"the quotes around a cell, as in {quoted(opened[1:])} on line {opened[0]}, are taken "
            'for CSV quoting and removed. To keep them, write three at each end (""").'
        )
    return unquoted


def _read(path: Path, text: str, delimiter: str, quoting: int) -> list[Line]:
    unfinished = 0

    def bounded() -> Iterator[str]:
        nonlocal unfinished
        for line in _lines_of(text):
            if (unfinished := unfinished + len(line)) > MAX_ROW_LENGTH + 1:
                raise csv.Error
            yield line

    reader = csv.reader(
        bounded(),
        delimiter=delimiter,
        quoting=quoting,  # type: ignore[arg-type]
        strict=True,
        skipinitialspace=True,
    )
    # Labels and ids recur on many rows, which can share one copy of each.
    lines, number, seen, shared = [], 1, 0, lru_cache(maxsize=2**16)(str.strip)
    try:
        for count, raw in enumerate(reader, 1):
            unfinished, seen = 0, seen + len(raw)
            if len(raw) > MAX_COLUMNS and quoting != csv.QUOTE_NONE:
                check_table(path, 1, len(raw))
            # Empty rows count too, or a file of nothing else would take minutes.
            if count % 1024 == 0 or len(raw) > MAX_COLUMNS:
                check_table(path, count - 1, seen // count)
            if any(cells := list(map(shared, raw))):
                lines.append((number, cells))
            number = reader.line_num + 1
    except csv.Error:
        raise csv.Error(number) from None
    return lines


def _lines_of(text: str) -> Iterator[str]:
    """Yield the lines of a text without copying all of it, as StringIO would."""
    return map(itemgetter(0), re.finditer(r".*\n|.+", text))


def _was_quoted(literal: list[Line], delimiter: str) -> bool:
    """Return whether most cells that open a quote look as if a CSV writer quoted them."""
    opened = [cell for _, cells in literal for cell in cells if cell.startswith('"')]
    # Between tabs, a whole cell in quotes may be a line of speech; a doubled quote is not.
    written = [c for c in opened if c.endswith('"') and (delimiter != "\t" or '""' in c)]
    return len(written) >= len(opened) / 2


def _is_rectangular(lines: list[Line]) -> bool:
    """Return whether all rows but a title have the same number of cells, and more than one."""
    if not lines or (width := usual_width(lines)) < 2:
        return False
    start = next(i for i, (_, cells) in enumerate(lines) if len(cells) == width)
    is_title = not start or not any('"' in cell for _, cells in lines[:start] for cell in cells)
    return is_title and all(len(cells) == width for _, cells in lines[start:])
