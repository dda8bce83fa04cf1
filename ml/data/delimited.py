"""CSV, TSV and their relatives, as spreadsheets and scripts really write them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .files import format_of
from .layout import Line, table_from_lines, usual_width
from .limits import MAX_COLUMNS, MAX_ROW_LENGTH, check_table
from .table import Table

_DELIMITERS = "\t,;|"
_SAMPLE_ROWS = 200


def parse_delimited(path: Path, text: str, names: Collection[str], notes: list[str]) -> Table:
    """Read a delimited file. `names` are columns the caller expects, which mark the header."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if long := re.search(rf"(?m)^[^\n]{{{MAX_ROW_LENGTH + 1}}}", text):
        line = text.count("\n", 0, long.start()) + 1
        raise InputError(
            f"{path}, line {line}: is over the limit of {MAX_ROW_LENGTH:,} characters."
        )
    if declared := re.match(r'"?sep=(.)"?\n', text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = _guess_delimiter(path, text)
    return table_from_lines(path, _split(path, text, delimiter), names, notes)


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


def _split(path: Path, text: str, delimiter: str) -> list[Line]:
    """Cut the text into cells, deciding whether its quotes are CSV quoting or part of the text."""
    try:
        unquoted = _read(path, text, delimiter, csv.QUOTE_MINIMAL)
    except csv.Error as error:
        literal = _read(path, text, delimiter, csv.QUOTE_NONE)
        if _is_rectangular(literal) and not _was_quoted(literal, delimiter):
            return literal
        raise InputError(
            f"{path}, line {error.args[0]}: a quoted cell is not closed properly. "
            'A quote inside a quoted cell is written twice ("").'
        ) from None
    # Two stray quotes can pair up and swallow the complete rows between them.
    if delimiter == "\t" and '"' in text:
        literal = _read(path, text, delimiter, csv.QUOTE_NONE)
        if len(literal) > len(unquoted) and _is_rectangular(literal):
            return literal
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
    return (found[0] for found in re.finditer(r"[^\n]*\n|[^\n]+", text))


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
