"""The file reader that every command uses to get texts and their labels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from .decoding import decode_text
from .delimited import parse_delimited
from .files import File, format_of, read_file_bytes
from .guessing import guess_label, guess_texts
from .json_records import parse_json
from .limits import MAX_TEXT_LENGTH
from .parquet import parse_parquet
from .rationales import parse_rationale
from .table import Column, Row, Table
from .words import Texts
from .workbooks import parse_workbook
from .writing import unescape_formula

_JSON = {".json", ".jsonl", ".ndjson"}
_ANNOTATION_COLUMNS = {"item", "label", "annotators", "agreement", "gold"}
"""The columns by which annotations.csv is recognised."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One row's chosen cells, before its labels are matched to classes."""

    place: str
    texts: Texts
    label: str | None
    output: str | None
    rationale: tuple[bool, ...] | None = None
    pair: str | None = None
    """The value that links an original row with its edits."""
    others: tuple[str, ...] = ()
    """The row's cells in the other requested columns. They may be empty."""


def read_table(file: File, *, names: Sequence[str], notes: list[str]) -> Table:
    """Read a table in any format, detected from the file's contents.

    `names` are columns that the caller expects. Whatever had to be guessed is added to `notes`.
    """
    path, data = read_file_bytes(file)
    try:
        if data.startswith(b"PK\x03\x04"):
            table = parse_workbook(path, data, names, notes)
        elif data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data):
            table = parse_parquet(path, data, notes)
        else:
            text = decode_text(path, data, notes)
            del data
            is_json = format_of(path) in _JSON or re.match(r'\s*+(\[\s*+)?\{\s*+"', text)
            if is_json:
                table = parse_json(path, text, names)
            else:
                table = parse_delimited(path, text, names, notes)
    except MemoryError:
        raise InputError(f"{path}: is too large for this machine's memory.") from None
    if not table.rows:
        raise InputError(f"{path}: has no rows.")
    return _without_formula_escapes(table) if _is_our_annotations(table) else table


def _is_our_annotations(table: Table) -> bool:
    return format_of(table.path) == ".csv" and {*(table.header or ())} >= _ANNOTATION_COLUMNS


def _without_formula_escapes(table: Table) -> Table:
    """Take out the apostrophes with which our export keeps a spreadsheet from running a text."""
    rows = [r._replace(cells=[c and unescape_formula(c) for c in r.cells]) for r in table.rows]
    return replace(table, rows=rows)


def read_entries(
    file: File,
    *,
    text: Sequence[Column] = (),
    fields: Sequence[Column] = (),
    label: Column | None = None,
    output: Column | None = None,
    rationale: Column | None = None,
    pair: Column | None = None,
    others: Sequence[Column] = (),
    flag_lists: Collection[Column] = (),
    find_label: bool = False,
    notes: list[str],
) -> list[Entry]:
    """Read the named columns. Texts are guessed if none is named, and the label if asked to.

    `fields` stand in for `text`. There may be any number of them, and a row may leave some empty.
    `flag_lists` are those of `others` that may hold a flat list, which is read as text.
    """
    named = [*text, *fields, label, output, rationale, pair, *others]
    names = [c for c in named if isinstance(c, str) and not c.isdecimal()]
    path = (table := read_table(file, names=names, notes=notes)).path
    if len(text) > 2:
        raise InputError(f"{path}: name one text column, or two for pairs, not {len(text)}.")
    label_at, output_at, pair_at = (
        None if column is None else table.index(column) for column in (label, output, pair)
    )
    taken = [index for index in (label_at, output_at) if index is not None]
    others_at = [table.index(column) for column in others]
    lists_at = {table.index(column) for column in flag_lists}
    if not (texts_at := [table.index(column) for column in text or fields]):
        texts_at = guess_texts(table, besides=taken)
        notes.append(f"{path}: the text is {' and '.join(map(table.describe, texts_at))}.")
    if both := set(texts_at) & set(taken):
        raise InputError(f"{path}: {table.describe(both.pop())} is named as both text and label.")
    if pair_at is not None and pair_at in [*texts_at, *taken]:
        raise InputError(f"{path}: {table.describe(pair_at)} cannot also join the pairs.")
    if find_label and label_at is None:
        label_at = guess_label(table, besides=texts_at)
        found = "was not found" if label_at is None else f"is {table.describe(label_at)}"
        notes.append(f"{path}: the label {found}.")
    entries = [
        Entry(
            place=f"{path}, {row.place}",
            texts=(
                _fields(table, row, texts_at)
                if fields
                else tuple(_cell(table, row, index) for index in texts_at)
            ),
            label=None if label_at is None else _cell(table, row, label_at),
            output=None if output_at is None else _cell(table, row, output_at),
            pair=None if pair_at is None else _cell(table, row, pair_at),
            others=_optional_cells(table, row, others_at, lists_at) if others_at else (),
        )
        for row in table.rows
    ]
    if rationale is None:
        return entries
    index = table.index(rationale)
    if index in [*texts_at, *taken]:
        raise InputError(f"{path}: {table.describe(index)} cannot also be the rationale.")
    return [_with_rationale(*pair, index) for pair in zip(entries, table.rows, strict=True)]


def _with_rationale(entry: Entry, row: Row, index: int) -> Entry:
    """Add the row's rationale. An empty cell means that no one marked this text."""
    cell = row.lists.get(index, row.cells[index])
    try:
        if cell is None:
            raise InputError("the rationale should be one flat list, with a 0 or 1 for each word.")
        return replace(entry, rationale=parse_rationale(cell, entry.texts)) if cell else entry
    except InputError as error:
        raise InputError(f"{entry.place}: {error}") from None


def cell_error(cell: str | None) -> str | None:
    """Return why the cell can be neither a text nor a label, or None if it can be."""
    if not cell:
        return "holds a list or an object, not a text" if cell is None else "is empty"
    return (
        f"is over the limit of {MAX_TEXT_LENGTH:,} characters"
        if len(cell) > MAX_TEXT_LENGTH
        else None
    )


def _optional_cells(
    table: Table, row: Row, indices: Sequence[int], lists_at: Collection[int] = ()
) -> tuple[str, ...]:
    def cell(index: int) -> str:
        if index in lists_at and index in row.lists:
            return row.lists[index]
        return "" if row.cells[index] == "" else _cell(table, row, index)

    return tuple(map(cell, indices))


def _fields(table: Table, row: Row, indices: Sequence[int]) -> tuple[str, ...]:
    if not any(cells := _optional_cells(table, row, indices)):
        raise InputError(f"{table.path}, {row.place}: every one of its fields is empty.")
    return cells


def _cell(table: Table, row: Row, index: int) -> str:
    if fault := cell_error(cell := row.cells[index]):
        raise InputError(f"{table.path}, {row.place}: {table.describe(index)} {fault}.")
    return cell or ""
