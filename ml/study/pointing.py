"""The one word of an item that a question points at."""

import random
from collections.abc import Sequence
from dataclasses import replace

from ..data.table import Column
from ..data.words import Word, split_words, text_key
from ..errors import InputError, quoted
from .items import StudyItem


def with_given_words(items: Sequence[StudyItem], column: Column) -> list[StudyItem]:
    """Read each item's word from a column of words, or of their numbers from 1."""
    cells = [item.cells[column].removesuffix(".0") for item in items]
    if all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return [_numbered(item, int(cell)) for item, cell in zip(items, cells, strict=True)]
    return [_named(item, item.cells[column]) for item in items]


def word_position(item: StudyItem, seed: int) -> int:
    """Return the index of the item's given word, or else of one drawn at random."""
    if item.word is not None:
        return item.word
    words = split_words(item.texts)
    spelt = [at for at, word in enumerate(words) if any(map(str.isalnum, word.text))]
    return random.Random(f"{seed} word {item.row}").choice(spelt or range(len(words)))


def pointed_word(item: StudyItem, seed: int) -> Word:
    return split_words(item.texts)[word_position(item, seed)]


def _numbered(item: StudyItem, number: int) -> StudyItem:
    if not 1 <= number <= (count := len(split_words(item.texts))):
        raise InputError(
            f"{item.place}: the word's number is {number}, and should be from 1 to {count}."
        )
    return replace(item, word=number - 1)


def _named(item: StudyItem, cell: str) -> StudyItem:
    words = [word.text for word in split_words(item.texts)]
    found = [at for at, word in enumerate(words) if text_key([word]) == text_key([cell])]
    if len(found) != 1:
        raise InputError(
            f"{item.place}: the word {quoted([cell])} is in the text {len(found)} times. Give a "
            "word that is there once, or give every row's word by its number from 1."
        )
    return replace(item, word=found[0])
