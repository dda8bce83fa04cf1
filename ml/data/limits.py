"""Size limits for files and studies. Each is checked before the memory is allocated."""

from pathlib import Path

from ..errors import InputError

MAX_BYTES = 256 * 2**20
"""The maximum size of a file, and of its contents once decompressed."""
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 30_000_000
MAX_TEXT_LENGTH = 100_000
"""The maximum number of characters in a text that a model or a person is to read."""
MAX_ROW_LENGTH = 5_000_000
MAX_DEPTH = 100
"""The maximum nesting depth of lists and tables in JSON and TOML."""
MAX_ANNOTATORS = 10_000
"""The maximum number of annotators for each questionnaire."""
MAX_SEATS = 100_000
MAX_PAGES_IN_A_SEAT = 5_000
"""The maximum number of one person's pages that show an item."""
MAX_PAGES_IN_A_STUDY = 5_000_000
"""The maximum number of such pages, over all of a study's seats."""
MAX_DISTINCT_PAGES = 100_000
"""The maximum number of items, times the conditions and the questions that show each."""
MAX_CONDITIONS = 50
MAX_COMPARISON_PAGES = 20_000
"""The maximum number of side-by-side pages: one for each item and ordered pair of conditions."""
MAX_FIELDS = 50
"""The maximum number of named fields, or of answer options, in an item."""


def check_bytes(path: Path, size: int, *, limit: int = MAX_BYTES, unpacked: bool = False) -> None:
    if size > limit:
        verb = "unpacks to more" if unpacked else "is larger"
        raise InputError(f"{path}: {verb} than the limit of {limit // 2**20} MB.")


def check_table(path: Path, rows: int, columns: int) -> None:
    for count, limit, what in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(f"{path}: has more than the limit of {limit:,} {what}.")
