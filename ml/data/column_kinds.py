"""What kind of values a column holds, judged by its name and a sample of its cells."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from statistics import fmean

from .labels import as_number, label_key
from .table import Table
from .words import split_words

_SAMPLE_ROWS = 1000
_SMALL_SAMPLE = 10
"""With fewer rows than this, a label need not recur."""
_ID_WORDS = {"id", "ids", "idx", "index", "uid", "uuid", "guid", "key", "row", "unnamed"}
_LABEL_WORDS = {"label", "class", "sentiment", "category", "target", "stance"}
_TIME_WORDS = {"date", "time", "datetime", "timestamp", "created", "updated", "year"}
_TIME_PART = (
    r"(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
    r"|[ap]m|st|nd|rd|th)|UTC|[A-Z]{1,3}T|[TZ\s\d,./:+年月日-]"
)
_TIMESTAMP = re.compile(rf"(?=.*(?:\d:\d\d|\d{{4}}|\d[./-]\d+[./-]\d))(?:{_TIME_PART})++")


class Kind(Enum):
    EMPTY = auto()
    NESTED = auto()
    """Objects, or lists of several values."""
    IDENTIFIER = auto()
    """Ids or timestamps."""
    MEASUREMENT = auto()
    """Numbers that are too varied to be classes."""
    CONSTANT = auto()
    CATEGORY = auto()
    """A few short values that recur, or numbers that could be classes."""
    WORDS = auto()
    """Texts of a word or two, or classes in a file too small to tell."""
    PROSE = auto()


def name_words(name: str) -> list[str]:
    """Return the words of a column's name in lower case, so `pairID` has `pair` and `id`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_id_name(name: str) -> bool:
    return bool(_ID_WORDS & {*name_words(name)[-1:]})


def is_categorical(cells: Sequence[str]) -> bool:
    return 1 < len(set(cells)) <= len(cells) / 2


def sample_of(table: Table, index: int) -> list[str | None]:
    """Return cells from all over a column. The step is odd, since classes often alternate."""
    return [row.cells[index] for row in table.rows[:: len(table.rows) // _SAMPLE_ROWS | 1]]


def kind_of(table: Table, index: int) -> Kind:
    sample = sample_of(table, index)
    if not (cells := [cell[:200] for cell in sample if cell]) or sample.count(None) > len(cells):
        return Kind.NESTED if None in sample else Kind.EMPTY
    words = fmean(len(split_words([cell])) for cell in cells[:200])
    if _is_identifier(table.header[index] if table.header else None, cells, words):
        return Kind.IDENTIFIER
    numbers = [as_number(cell.replace(",", ".")) for cell in cells]
    if None not in numbers and len(set(cells)) > 1:
        is_whole = all(number is not None and number == number.to_integral() for number in numbers)
        is_few = len(cells) < _SMALL_SAMPLE and is_whole
        return Kind.CATEGORY if is_few or is_categorical(cells) else Kind.MEASUREMENT
    if len(cells) > 1 and len(set(cells)) == 1 and words <= 4:
        return Kind.CONSTANT
    recurs = is_categorical(cells) or len(set(cells)) < len(cells) < _SMALL_SAMPLE
    if recurs and words <= (6 if len(set(cells)) <= len(cells) / 10 else 3):
        return Kind.CATEGORY
    return Kind.PROSE if words > 2 else Kind.WORDS


def _is_identifier(name: str | None, cells: Sequence[str], words: float) -> bool:
    named = name_words(name or "")
    if _LABEL_WORDS & {*named}:
        return False
    if words <= 3 and (is_id_name(name or "") or _TIME_WORDS & {*named}):
        return True
    if all(_TIMESTAMP.fullmatch(cell) for cell in set(cells)):
        return True
    if not all(re.fullmatch(r"(?=.*\d)[!-~]+", cell) for cell in cells):
        return False
    values = [label_key(cell) for cell in cells]
    if len(set(values)) < len(values) or "__label__" in values[0]:
        return False
    # In a file of a few rows, classes need not recur either, but they do not count upwards.
    are_digits = all(re.fullmatch(r"-?\d", value) for value in values)
    return not are_digits or (len(values) > 2 and values == sorted(values))
