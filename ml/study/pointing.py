"""The one word of an item that a question points at."""

import random
from collections.abc import Sequence
from dataclasses import replace

from ..data.labels import as_number
from ..data.table import Column
from ..data.words import Word, split_words, text_key
from ..errors import InputError, quoted
from .items import StudyItem

WORD_COLUMNS = ("word", "word_number")
"""The columns of the exports that name the word."""


def with_given_words(items: Sequence[StudyItem], column: Column) -> list[StudyItem]:
    """Read each item's word from a column of words, or of their numbers from 1."""
    cells = [item.cells[column] for item in items]
    are_numbers = 2 * sum(as_number(cell) is not None for cell in cells) > len(cells)
    return list(map(_numbered if are_numbers else _named, items, cells))


def word_position(item: StudyItem, seed: int) -> int:
    """Return the index of the item's given word, or else of one drawn at random."""
    if item.word is not None:
        return item.word
    words = split_words(item.texts)
    spelt = [at for at, word in enumerate(words) if any(map(str.isalnum, word.text))]
    return random.Random(f"{seed} word {item.row}").choice(spelt or range(len(words)))


def pointed_word(item: StudyItem, seed: int) -> Word:
    return split_words(item.texts)[word_position(item, seed)]


def _numbered(item: StudyItem, cell: str) -> StudyItem:
    number, count = as_number(cell), len(split_words(item.texts))
    if number is None or number not in range(1, count + 1):
        raise InputError(
            f"{item.place}: the word's number is {quoted([cell])}, and should be from 1 to {count}."
            + " If the file counts words from 0, add 1 to every row." * (number == 0)
        )
    return replace(item, word=int(number) - 1)


def _named(item: StudyItem, cell: str) -> StudyItem:
    words = [word.text for word in split_words(item.texts)]
    found = [at for at, word in enumerate(words) if text_key([word]) == text_key([cell])]
    if len(found) != 1:
        raise InputError(
            f"{item.place}: the word {quoted([cell])} is in the text {len(found)} times. Give a "
            "word that is there once, or give every row's word by its number from 1."
        )
    return replace(item, word=found[0])
