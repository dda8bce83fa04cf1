"""Reading the texts, labels and other chosen cells of a file's rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError, map_rows, quoted
from .decoding import UNSTATED, Encoding
from .files import File
from .guessing import guess_label, guess_texts, unused_texts
from .labels import Labels, label_key, missing_label_markers
from .limits import MAX_TEXT_LENGTH
from .rationales import parse_rationale
from .reading import read_table
from .table import Column, Row, Table
from .words import Texts


class Entry(NamedTuple):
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
    is_skipped: bool = False
    """Whether `skip_labels` leaves the row out. It has no texts, but keeps its row number."""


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
    labels: Labels | None = None,
    skip_labels: Collection[str] = (),
    encoding: Encoding = UNSTATED,
    notes: list[str],
) -> list[Entry]:
    """Read the named columns. Texts are guessed if none is named, and the label if asked to.

    `fields` stand in for `text`. There may be any number of them, and a row may leave some empty.
    `flag_lists` are those of `others` that may hold a flat list, which is read as text.
    If the `labels` are known, an unknown label or output is reported with the other bad rows.
    """
    named = [*text, *fields, label, output, rationale, pair, *others]
    names = [c for c in named if isinstance(c, str) and not c.isdecimal()]
    table = read_table(file, names=names, notes=notes, encoding=encoding, keep_malformed=True)
    path = table.path
    if len(text) > 2:
        raise InputError(f"{path}: name one text column, or two for pairs, not {len(text)}.")
    label_at, output_at, pair_at, rationale_at = (
        None if c is None else table.index(c) for c in (label, output, pair, rationale)
    )
    taken = [index for index in (label_at, output_at) if index is not None]
    texts_at = [table.index(c) for c in text or fields] or _guessed_texts(table, taken, notes)
    if both := set(texts_at) & set(taken):
        raise InputError(f"{path}: {table.describe(both.pop())} is named as both text and label.")
    for index, use in [(pair_at, "join the pairs"), (rationale_at, "be the rationale")]:
        if index is not None and index in [*texts_at, *taken]:
            raise InputError(f"{path}: {table.describe(index)} cannot also {use}.")
    if find_label and label_at is None:
        label_at = guess_label(table, besides=texts_at)
        found = "was not found" if label_at is None else f"is {table.describe(label_at)}"
        notes.append(f"{path}: the label {found}.")
    reader = _RowReader(
        table,
        texts=texts_at,
        allows_empty_texts=bool(fields),
        label=label_at,
        output=output_at,
        pair=pair_at,
        rationale=rationale_at,
        others=[table.index(column) for column in others],
        flag_lists={table.index(column) for column in flag_lists},
        labels=labels,
        skipped=_skipped_cells(table, label_at, skip_labels, notes),
    )
    return map_rows(reader.entry, table.rows)


def numbered_entries(entries: Iterable[Entry]) -> Iterator[tuple[int, Entry]]:
    """Yield each entry that is not skipped, with its row's number from 1."""
    return ((row, entry) for row, entry in enumerate(entries, 1) if not entry.is_skipped)


def skipped_rows(entries: Iterable[Entry]) -> set[int]:
    return {row for row, entry in enumerate(entries, 1) if entry.is_skipped}


def cell_error(row: Row, index: int) -> str | None:
    """Return why a cell can be neither a text nor a label, or None if it can be."""
    if cell := row.cells[index]:
        is_long = len(cell) > MAX_TEXT_LENGTH
        return f"is over the limit of {MAX_TEXT_LENGTH:,} characters" if is_long else None
    if cell is not None:
        return "is empty"
    if index in row.lists:
        return f"holds a list of several values ({quoted(row.lists[index], 3)}), and needs one"
    return "holds a list or an object, not a text"


def unknown_label_error(place: str, value: str, labels: Labels, what: str) -> InputError:
    """Return the error for a cell that names no class. `what` is the cell's meaning."""
    is_missing = what == "label" and value in missing_label_markers([value, *labels.values])
    return InputError(
        f"{place}: unknown {what} {quoted([value])}. The labels are {quoted(labels.values)}."
        + " To leave such rows out, list it in skip_labels." * is_missing
    )


def _guessed_texts(table: Table, taken: list[int], notes: list[str]) -> list[int]:
    texts = guess_texts(table, besides=taken)
    note = f"{table.path}: the text is {' and '.join(map(table.describe, texts))}"
    unused = " or ".join(map(table.describe, unused_texts(table, besides=texts + taken)[:5]))
    notes.append(f"{note}, and not {unused}." if unused else f"{note}.")
    return texts


def _skipped_cells(
    table: Table, label: int | None, skip_labels: Collection[str], notes: list[str]
) -> set[str | None]:
    """Return the cells of the label's column that `skip_labels` matches, and note their count."""
    if label is None or not skip_labels:
        return set()
    keys, cells = set(map(label_key, skip_labels)), Counter(row.cells[label] for row in table.rows)
    counts = {cell: n for cell, n in cells.items() if label_key(cell or "") in keys}
    if (total := sum(counts.values())) == len(table.rows):
        raise InputError(f"{table.path}: every row has a label that is to be skipped.")
    notes.append(
        f"{table.path}: skipped {total:,} of {len(table.rows):,} rows, with the label "
        f"{quoted(dict.fromkeys(cell or '' for cell in counts or skip_labels))}"
        f"{' or with several labels' if None in counts else ''}."
    )
    return set(counts)


@dataclass(frozen=True, slots=True)
class _RowReader:
    """Makes each row's entry from the columns at these indices."""

    table: Table
    texts: Sequence[int]
    allows_empty_texts: bool
    label: int | None
    output: int | None
    pair: int | None
    rationale: int | None
    others: Sequence[int]
    flag_lists: Collection[int]
    labels: Labels | None
    skipped: Collection[str | None]

    def entry(self, row: Row) -> Entry:
        if row.place in self.table.malformed:
            raise InputError(self.table.malformed[row.place])
        place = f"{self.table.path}, {row.place}"
        if self.label is not None and row.cells[self.label] in self.skipped:
            pair = None if self.pair is None else row.cells[self.pair]
            return Entry(place, (), row.cells[self.label], None, pair=pair, is_skipped=True)
        read_text = self._optional_cell if self.allows_empty_texts else self._text
        if not any(texts := tuple([read_text(row, index) for index in self.texts])):
            raise InputError(f"{place}: every one of its fields is empty.")
        return Entry(
            place,
            texts,
            None if self.label is None else self._class(row, self.label, place, "label"),
            None if self.output is None else self._class(row, self.output, place, "output"),
            None if self.rationale is None else self._rationale(row, self.rationale, place, texts),
            None if self.pair is None else self._cell(row, self.pair),
            tuple([self._optional_cell(row, index) for index in self.others])
            if self.others
            else (),
        )

    def _cell(self, row: Row, index: int) -> str:
        if (cell := row.cells[index]) and len(cell) <= MAX_TEXT_LENGTH:
            return cell
        column, fault = self.table.describe(index), cell_error(row, index)
        hint = ' To skip such rows, use skip_labels = [""] or --skip-label "".' * (
            index == self.label and not cell
        )
        raise InputError(f"{self.table.path}, {row.place}: {column} {fault}.{hint}")

    def _text(self, row: Row, index: int) -> str:
        if index in row.lists:
            column = self.table.describe(index)
            raise InputError(f"{self.table.path}, {row.place}: {column} holds a list, not a text.")
        return self._cell(row, index)

    def _optional_cell(self, row: Row, index: int) -> str:
        if index in self.flag_lists and index in row.lists:
            return " ".join(row.lists[index])
        return "" if row.cells[index] == "" else self._cell(row, index)

    def _class(self, row: Row, index: int, place: str, what: str) -> str:
        cell = self._cell(row, index)
        if self.labels and self.labels.find(cell) is None:
            raise unknown_label_error(place, cell, self.labels, what)
        return cell

    def _rationale(self, row: Row, index: int, place: str, texts: Texts) -> tuple[bool, ...] | None:
        """Parse the row's rationale. An empty cell means that no one marked this text."""
        cell = " ".join(row.lists[index]) if index in row.lists else row.cells[index]
        try:
            if cell is None:
                raise InputError(
                    "the rationale should be one flat list, with a 0 or 1 for each word."
                )
            return parse_rationale(cell, texts) if cell else None
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
