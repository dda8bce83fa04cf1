"""A summary of a table, from which a person can choose its columns."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from ..errors import MAX_REPORTED_ROWS
from .entries import cell_error
from .guessing import UnclearColumnError, guess_label, guess_output, guess_texts
from .labels import Labels
from .limits import MAX_TEXT_LENGTH
from .table import Column, Table
from .words import split_words

MAX_CLASSES = 100

_SHOWN_ROWS = 6
_SHOWN_CHARACTERS = 200
_SAMPLE = 200


@dataclass(frozen=True)
class ColumnOutline:
    key: Column
    """The name or number by which a study file refers to the column."""
    title: str
    fault: str | None
    """The first rows whose cells can be neither text nor label, or None if there are none."""
    words: float
    """The mean number of words in a cell."""
    classes: list[tuple[str, int]] | None
    """Each value and its number of rows, or None if there are too many values for labels.

    Cells that are empty, or that hold several values, have the value "".
    """


@dataclass(frozen=True)
class Outline:
    rows: int
    has_header: bool
    columns: list[ColumnOutline]
    top: list[list[str]]
    texts: list[int]
    """The guessed text columns. Like `label` and `output`, they are positions in `columns`."""
    label: int | None
    output: int | None
    doubt: str | None = None
    """The reason why the text or the label was not guessed, and must be asked for."""


def outline_of(table: Table) -> Outline:
    output, texts, label = guess_output(table), list[int](), None
    taken = [] if output is None else [output]
    doubt = None
    try:
        texts = guess_texts(table, besides=taken)
        label = guess_label(table, besides=[*texts, *taken])
    except UnclearColumnError as error:
        doubt = error.reason[0].upper() + error.reason[1:]
    top = [[_shortened(cell) for cell in row.cells] for row in table.rows[:_SHOWN_ROWS]]
    names = Counter(table.header or [])
    columns = [_column(table, index, names) for index in range(table.width)]
    has_header = table.header is not None
    return Outline(len(table.rows), has_header, columns, top, texts, label, output, doubt)


def _shortened(cell: str | None) -> str:
    if cell is None:
        return "(a list)"
    return cell if len(cell) <= _SHOWN_CHARACTERS else cell[:_SHOWN_CHARACTERS] + "…"


def _column(table: Table, index: int, names: Counter[str]) -> ColumnOutline:
    name = table.header[index] if table.header else ""
    is_usable = 0 < len(name) <= _SHOWN_CHARACTERS and names[name] == 1
    cells = [row.cells[index] for row in table.rows]
    is_sound = all(cells) and max(map(len, map(str, cells))) <= MAX_TEXT_LENGTH
    faulty = [] if is_sound else [row for row in table.rows if cell_error(row, index)]
    faults = [f"In {row.place}, it {cell_error(row, index)}." for row in faulty[:MAX_REPORTED_ROWS]]
    if (more := len(faulty) - len(faults)) > 0:
        faults.append(f"There are {more:,} more bad row(s).")
    sample = cells[:: max(1, len(cells) // _SAMPLE)]
    return ColumnOutline(
        key=name if is_usable else index + 1,
        title=name if is_usable else f"Column {index + 1}",
        fault="\n".join(faults) or None,
        words=fmean(len(split_words([(cell or "")[:10_000]])) for cell in sample),
        classes=_classes(Counter(table.column(index))) if any(cells) else None,
    )


def _classes(spellings: Counter[str]) -> list[tuple[str, int]] | None:
    if len(spellings) > 10 * MAX_CLASSES or max(map(len, spellings)) > _SHOWN_CHARACTERS:
        return None
    if len(labels := Labels.found_in(spellings.elements())) > MAX_CLASSES:
        return None
    counts = [0] * len(labels)
    for spelling, count in spellings.items():
        counts[labels.find(spelling) or 0] += count
    return list(zip(labels.values, counts, strict=True))
