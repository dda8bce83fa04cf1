"""Writing rows as an Excel workbook, keeping numbers as numbers and texts as texts."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

# This matches characters that XML cannot hold, and text that Excel would read as their escapes.
_ESCAPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MAX_CELL_LENGTH = 32_767
"""The longest text that Excel allows in a cell, in UTF-16 code units."""


def workbook_bytes(sheets: Mapping[str, tuple[Sequence[str], Iterable[Iterable[Any]]]]) -> bytes:
    """Return a workbook's bytes. `sheets` maps each sheet's name to its columns and rows.

    A text that is too long for a cell is cut, and ends by naming the sheet's CSV file.
    """
    book, file = Workbook(write_only=True), io.BytesIO()
    for name, (columns, rows) in sheets.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        for number, column in enumerate(columns, 1):
            sheet.column_dimensions[get_column_letter(number)].width = max(len(column) + 3, 15)
        header = [_text(sheet, column) for column in columns]
        for cell in header:
            cell.font = Font(bold=True)
        sheet.append(header)
        for row in rows:
            sheet.append([_text(sheet, v) if v and isinstance(v, str) else v for v in row])
    book.save(file)
    return file.getvalue()


def _text(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _escaped(_fitted(text, sheet.title)))
    # openpyxl would store "=1" as a formula, and "#N/A" as an error.
    cell.data_type = "s"
    if text.lstrip().startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True
    return cell


def _fitted(text: str, sheet_name: str) -> str:
    """Return the text, or if no cell holds it, as much as fits before a note that it was cut."""
    if _stored_length(text) <= _MAX_CELL_LENGTH:
        return text
    note = f"… [Cut to fit a cell. {sheet_name}.csv has all {len(text):,} characters.]"
    lengths = range(1, _MAX_CELL_LENGTH)
    kept = bisect_right(lengths, _MAX_CELL_LENGTH, key=lambda n: _stored_length(text[:n] + note))
    return text[:kept] + note


def _stored_length(text: str) -> int:
    # openpyxl cuts a text after it is escaped, so each escape counts in full.
    return len(_escaped(text).encode("utf-16-le", "surrogatepass")) // 2


def _escaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
