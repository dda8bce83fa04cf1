"""Reading answers that were gathered elsewhere."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError, quoted
from ..files import File, with_library
from ..limits import MAX_CONDITIONS
from ..reading import read_table
from ..responses import Response
from . import mturk
from .checking import checked_responses
from .columns import FIELDS, Format, Sheet, sheet_of

__all__ = ["FIELDS", "Format", "read_responses"]


def read_responses(
    paths: Sequence[Path], form: Format, notes: list[str], library: Path | None = None
) -> list[Response]:
    """Read the answers of one study from one or more files. No row is dropped without a note."""
    pseudonyms: dict[str, str] = {}
    files = [with_library(path, library) for path in paths]
    sheet = Sheet.joined([_sheet(file, form, pseudonyms, notes) for file in files])
    responses = checked_responses(sheet, form, notes)
    if len(cells := Counter((r.question, r.condition) for r in responses)) > MAX_CONDITIONS:
        raise InputError(
            f"{paths[0]}: has {len(cells):,} conditions, and up to {MAX_CONDITIONS} can be "
            f"compared. Is that the right column? It holds {quoted((c for _, c in cells), 4)}."
        )
    return responses


def _sheet(file: File, form: Format, pseudonyms: dict[str, str], notes: list[str]) -> Sheet:
    names = [name for name in form.columns.values() if not name.isdecimal()]
    table = read_table(file, names=[*FIELDS, *names, *mturk.REQUIRED_COLUMNS], notes=notes)
    if mturk.is_batch(table):
        table, form = mturk.prepare_batch(table, form, pseudonyms, notes)
    return sheet_of(table, form, notes)
