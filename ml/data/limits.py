"""The most that a file or a study may hold. Each is checked before the memory for it is taken."""

from pathlib import Path

from ..errors import InputError

MOST_BYTES = 256 * 2**20
"""Of a file, and of what a packed one unpacks to."""
MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 30_000_000
LONGEST_TEXT = 100_000
"""In characters, of a text that a model or a person is to read."""
LONGEST_ROW = 5_000_000
DEEPEST = 100
"""Lists and tables within each other, in JSON and TOML."""
MOST_ANNOTATORS = 10_000
"""For each questionnaire."""
MOST_CONDITIONS = 50
MOST_FIELDS = 50
"""The most named fields, or answer options, that an item may have."""


def check_bytes(path: Path, size: int, *, most: int = MOST_BYTES, unpacked: bool = False) -> None:
    if size > most:
        verb = "unpacks to more" if unpacked else "is larger"
        raise InputError(f"{path}: {verb} than the limit of {most // 2**20} MB.")


def check_table(path: Path, rows: int, columns: int) -> None:
    for count, most, what in [
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ]:
        if count > most:
            raise InputError(f"{path}: has more than the limit of {most:,} {what}.")
