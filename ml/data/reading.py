"""The one reader behind every command: a file in, texts and their labels out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from .decoding import read_text
from .delimited import parse_delimited
from .guessing import guess_label, guess_texts
from .json_records import parse_json
from .rationales import parse_rationale
from .table import Column, Row, Table
from .words import Texts


@dataclass(frozen=True)
class Entry:
    """One row's chosen cells, before its labels are matched to classes."""

    place: str
    texts: Texts
    label: str | None
    output: str | None
    rationale: tuple[bool, ...] | None = None


def read_table(path: Path, *, names: Sequence[str], notes: list[str]) -> Table:
    """Read CSV, TSV, JSON or JSON Lines. What had to be guessed is added to `notes`."""
    text = read_text(path, notes)
    suffix = path.suffix.lower()
    if suffix in {".json", ".jsonl", ".ndjson"} or re.match(r'\s*(\[\s*)?\{\s*"', text):
        table = parse_json(path, text)
    else:
        table = parse_delimited(path, text, names, notes)
    if not table.rows:
        raise InputError(f"{path}: has no rows.")
    return table


def read_entries(
    path: Path,
    *,
    text: Sequence[Column] = (),
    label: Column | None = None,
    output: Column | None = None,
    rationale: Column | None = None,
    find_label: bool = False,
    notes: list[str],
) -> list[Entry]:
    """Read the named columns. Texts are guessed if none is named; the label if asked to."""
    if len(text) > 2:
        raise InputError(f"{path}: name one text column, or two for pairs, not {len(text)}.")
    named = [*text, label, output, rationale]
    names = [c for c in named if isinstance(c, str) and not c.isdecimal()]
    table = read_table(path, names=names, notes=notes)
    label_at, output_at = (None if c is None else table.index(c) for c in (label, output))
    taken = [index for index in (label_at, output_at) if index is not None]
    texts_at = [table.index(column) for column in text] or guess_texts(table, besides=taken)
    if not text:
        notes.append(f"{path}: the text is {' and '.join(map(table.describe, texts_at))}.")
    if both := set(texts_at) & set(taken):
        raise InputError(f"{path}: {table.describe(both.pop())} is named as both text and label.")
    if find_label and label_at is None:
        label_at = guess_label(table, besides=texts_at)
        found = "was not found" if label_at is None else f"is {table.describe(label_at)}"
        notes.append(f"{path}: the label {found}.")
    entries = [
        Entry(
            place=f"{path}, {row.place}",
            texts=tuple(_cell(table, row, index) for index in texts_at),
            label=None if label_at is None else _cell(table, row, label_at),
            output=None if output_at is None else _cell(table, row, output_at),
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
    """An empty cell means that no one marked this text."""
    cell = row.lists.get(index, row.cells[index])
    try:
        if cell is None:
            raise InputError("the rationale should be one flat list, with a 0 or 1 for each word.")
        return replace(entry, rationale=parse_rationale(cell, entry.texts)) if cell else entry
    except InputError as error:
        raise InputError(f"{entry.place}: {error}") from None


def _cell(table: Table, row: Row, index: int) -> str:
    if cell := row.cells[index]:
        return cell
    problem = "holds a list or an object, not a text" if cell is None else "is empty"
    raise InputError(f"{table.path}, {row.place}: {table.describe(index)} {problem}.")
