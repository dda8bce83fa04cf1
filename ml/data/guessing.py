"""Guessing the header and the columns of a table that came with no description."""

import re
from collections.abc import Sequence
from statistics import fmean

from ..errors import InputError
from .labels import as_number
from .table import Table, name_key

_PAIRS = [
    ("texta", "textb"),
    ("text1", "text2"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("premise", "hypothesis"),
    ("question", "sentence"),
]
_TEXTS = ["text", "sentence", "review", "content", "body", "comment", "tweet", "input.text"]
_LABELS = ["label", "goldlabel", "gold", "class", "sentiment", "category", "target", "input.label"]
_OUTPUTS = ["modeloutput", "output", "prediction", "predicted", "predictedlabel", "pred"]
KNOWN_NAMES = {*_TEXTS, *_LABELS, *(name for pair in _PAIRS for name in pair)}


def looks_like_header(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Return whether a row names the columns.

    An unclear row counts as data, so that no row is silently lost.
    """
    columns = [[row[i] for row in rest if i < len(row) and row != first] for i in range(len(first))]
    if any(as_number(cell) is not None or len(cell.split()) > 5 for cell in first):
        return False
    if any(cell and cell in column for cell, column in zip(first, columns, strict=True)):
        return False
    if any(name_key(cell) in KNOWN_NAMES for cell in first):
        return True
    # Otherwise a header is a name above numbers, or above a few values that keep recurring.
    return not any(re.search(r"[.!?]$", cell) for cell in first) and any(
        column and (all(as_number(cell) is not None for cell in column) or _is_categorical(column))
        for column in columns
    )


def guess_texts(table: Table, *, besides: Sequence[int]) -> list[int]:
    """Guess the text column, or the two of a pair: by name, or else the longest."""
    free = [i for i in range(table.width) if i not in besides]
    names = {name_key(table.header[i]): i for i in free} if table.header else {}
    for group in [*_PAIRS, *([name] for name in _TEXTS)]:
        if all(name in names for name in group):
            return [table.index((table.header or [])[names[name]]) for name in group]
    if not free:
        raise InputError(f"{table.path}: no column is left for the text.")
    return [max(free, key=lambda i: fmean(len(row.cells[i] or "") for row in table.rows))]


def guess_label(table: Table, *, besides: Sequence[int]) -> int | None:
    """Guess the label column: by name, or else the only one left or the only categorical one."""
    free = [i for i in range(table.width) if i not in besides]
    names = {name_key(table.header[i]): i for i in free} if table.header else {}
    for name in _LABELS:
        if name in names:
            return table.index((table.header or [])[names[name]])
    columns = {i: [row.cells[i] or "" for row in table.rows] for i in free}
    candidates = [i for i, column in columns.items() if any(column)]
    if len(candidates) > 1:
        candidates = [i for i in candidates if _is_categorical(columns[i])]
    if len(candidates) > 1:
        either = " or ".join(table.describe(i) for i in candidates)
        raise InputError(f"{table.path}: the label could be {either}. Name it with --label.")
    return candidates[0] if candidates else None


def guess_output(table: Table) -> int | None:
    """Guess the column of predictions made elsewhere, by its name alone."""
    keys = [name_key(name) for name in table.header or []]
    return next((keys.index(name) for name in _OUTPUTS if name in keys), None)


def _is_categorical(column: Sequence[str]) -> bool:
    return 1 < len(set(column)) <= len(column) / 2
