"""Writing rows as an Excel workbook, keeping numbers as numbers and texts as texts."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

# This matches characters that XML cannot hold, and text that Excel would read as their escapes.
_ESCAPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def workbook_bytes(sheets: Mapping[str, tuple[Sequence[str], Iterable[Iterable[Any]]]]) -> bytes:
    """Return a workbook's bytes. `sheets` maps each sheet's name to its columns and rows."""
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
    cell = WriteOnlyCell(sheet, _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    # openpyxl would store "=1" as a formula, and "#N/A" as an error.
    cell.data_type = "s"
    if text.lstrip().startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True
    return cell
