"""Reading answers that were gathered elsewhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from ...errors import InputError, quoted
from ..decoding import Encoding
from ..files import File, with_library
from ..headers import MAX_TITLE_ROWS
from ..layouts import mturk
from ..limits import MAX_CONDITIONS
from ..reading import read_table
from ..responses import Response
from ..table import Table
from .checking import checked_responses
from .columns import FIELDS, Format
from .item_table import ItemTable
from .sheets import Sheet, sheet_of

__all__ = ["FIELDS", "Format", "read_responses"]


def read_responses(
    paths: Sequence[File], form: Format, notes: list[str], library: Path | None = None
) -> list[Response]:
    """Read the answers of one study from one or more files. No row is dropped without a note."""
    source = form.item_table and with_library(form.item_table, library)
    items = ItemTable.read(source, form, notes) if source else None
    pseudonyms: dict[str, str] = {}

    def sheet(number: int, path: File) -> Sheet:
        table, own = _table(with_library(path, library), form, notes), form
        if mturk.is_batch(table):
            table = _with_pseudonyms(table, pseudonyms, notes)
            own = replace(form, columns={"annotator": "WorkerId", **form.columns})
        return sheet_of(table, own, items, f"file {number}, " if len(paths) > 1 else "", notes)

    responses = checked_responses(Sheet.joined(list(map(sheet, count(1), paths))), form, notes)
    if len(cells := Counter((r.question, r.condition) for r in responses)) > MAX_CONDITIONS:
        first = paths[0] if isinstance(paths[0], Path) else paths[0].name
        raise InputError(
            f"{first}: has {len(cells):,} conditions, and up to {MAX_CONDITIONS} can be "
            f"compared. Is that the right column? It holds {quoted((c for _, c in cells), 4)}."
        )
    return responses


def _table(file: File, form: Format, notes: list[str]) -> Table:
    named = [name for name in form.columns.values() if not name.isdecimal()]
    encoding = Encoding(form.encoding, "--encoding")
    read = partial(read_table, file, encoding=encoding, for_scoring=True)
    own_notes: list[str] = []
    table = read(names=[*FIELDS, *named, *mturk.SIGNATURE], notes=own_notes)
    if named and not table.header:
        # A series such as `Q` matches no cell of the header, but naming it shows that there is one.
        first = max(table.rows[:MAX_TITLE_ROWS], key=lambda row: sum(map(bool, row.cells)))
        return read(names=[cell for cell in first.cells if cell], notes=notes)
    notes += own_notes
    return table


def _with_pseudonyms(table: Table, pseudonyms: dict[str, str], notes: list[str]) -> Table:
    """Replace MTurk's worker ids, which identify people."""
    notes.append(f"{table.path}: workers are numbered as they appear.")
    at, rows = table.index("WorkerId"), []
    for row in table.rows:
        worker = (row.cells[at] or "").upper()
        pseudonym = worker and pseudonyms.setdefault(worker, f"worker{len(pseudonyms) + 1}")
        rows.append(row._replace(cells=[*row.cells[:at], pseudonym, *row.cells[at + 1 :]]))
    return replace(table, rows=rows)
