"""Reading Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError, quoted
from .guessing import KNOWN_NAMES
from .headers import MAX_TITLE_ROWS, Line
from .limits import MAX_BYTES, check_bytes, check_table
from .table import ReadRequest, cell_text, name_key, plain_text


def workbook_lines(request: ReadRequest, data: bytes) -> list[Line]:
    """Read the visible sheet that has most of the expected columns. The first wins a tie."""
    from openpyxl import load_workbook

    path = request.path
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        # XML takes about twice the bytes that the same cells would as CSV.
        size = sum(member.file_size for member in members)
        check_bytes(path, size, limit=2 * MAX_BYTES, unpacked=True)
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            wanted = set(map(name_key, request.names)) or KNOWN_NAMES
            sheet = max(sheets, key=lambda each: _sheet_score(path, each, wanted))
            lines = list(_lines(path, sheet))
    except (InputError, MemoryError):
        raise
    # The archive, the XML and the cells each fail with their own library's errors.
    except Exception:
        raise InputError(
            f"{path}: is a ZIP archive, but no Excel workbook that can be read. Unpack it, or save "
            "it as .xlsx or CSV."
        ) from None
    if others := [each.title for each in sheets if each is not sheet]:
        request.note(f"read the sheet {sheet.title!r}, and not {quoted(others)}.")
    # In a grid, no row can have too many cells.
    check_table(path, len(lines) - 1, width := max((len(cells) for _, cells in lines), default=0))
    return [(number, cells + [""] * (width - len(cells))) for number, cells in lines]


def _sheet_score(path: Path, sheet: Any, wanted: set[str]) -> tuple[int, int]:
    top = [cells for _, cells in islice(_lines(path, sheet), MAX_TITLE_ROWS)]
    named = max((len(wanted & set(map(name_key, cells))) for cells in top), default=0)
    return named, min(2, sum(len(cells) > 1 for cells in top)) + bool(top)


def _lines(path: Path, sheet: Any) -> Iterator[Line]:
    from openpyxl.utils.escape import unescape

    # The size that a sheet declares is often wrong, and rows beyond it would be lost.
    sheet.reset_dimensions()
    seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        seen += len(values)
        if number % 256 == 0:
            check_table(path, number, seen // number)
        place = f"row {number}"
        cells = [
            "" if value is None else cell_text(path, place, unescape(plain_text(value)))
            for value in values
        ]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells
