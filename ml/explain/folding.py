"""An item's text without the differences of case and Unicode form that tokenizers remove."""

import string
import unicodedata
from functools import lru_cache
from itertools import accumulate

from ..data.words import Texts, split_words

# Each class of characters is one letter, so that a text's classes can be searched as a string.
LETTER, PUNCTUATION, SYMBOL, MARK, INVISIBLE, UNASSIGNED, SPACE = "lpsmiu "
NOT_LETTERS = MARK + INVISIBLE + UNASSIGNED + SPACE
"""The classes that `normalised_letters` drops."""


def fold(text: str) -> str:
    """Return the text in lower case and decomposed, one character at a time."""
    return text.lower() if text.isascii() else "".join(_folded(each)[0] for each in text)


def character_classes(text: str) -> str:
    """Return the class of each character of `fold(text)`."""
    return "".join(_folded(each)[1] for each in text)


def normalised_letters(text: str) -> str:
    """Return the text without the case, accents and spacing that tokenizers drop."""
    decomposed = unicodedata.normalize("NFKD", text.casefold()).casefold()
    return "".join(c for c in decomposed if unicodedata.category(c)[0] not in "CMZ")


class FoldedText:
    """An item's texts, joined and folded. A position is an index into `folded`."""

    def __init__(self, texts: Texts) -> None:
        self.original = " ".join(texts)
        self.folded = fold(self.original)
        self.classes = character_classes(self.original)
        lengths = [len(_folded(each)[0]) for each in self.original]
        self.positions = [0, *accumulate(lengths)]
        """The position of each original character, and then that of the end."""
        self.origins = [index for index, length in enumerate(lengths) for _ in range(length)]
        """The index in `original` of the character at each position."""
        words, starts = split_words(texts), [0, *accumulate(len(text) + 1 for text in texts)]
        self.words = [word.text for word in words]
        self.word_at: list[int] = []
        """The index of the word at each position. Whitespace counts with the word after it."""
        for index, word in enumerate(words):
            end = self.positions[starts[word.segment] + word.end]
            self.word_at += [index] * (end - len(self.word_at))
        self.word_at += [len(words) - 1] * (len(self.folded) + 1 - len(self.word_at))


@lru_cache(maxsize=2**16)
def _folded(character: str) -> tuple[str, str]:
    folded = unicodedata.normalize("NFKD", character.casefold()).casefold()
    return folded, "".join(_class_of(each, character) for each in folded)


def _class_of(folded: str, original: str) -> str:
    category = unicodedata.category(folded)
    if original.isspace():
        return SPACE
    if category == "Cn":
        return UNASSIGNED
    if category[0] in "CZ" or folded == "\N{REPLACEMENT CHARACTER}":
        return INVISIBLE
    if category[0] == "M":
        return MARK
    if original in string.punctuation:
        return PUNCTUATION
    return {"P": PUNCTUATION, "S": SYMBOL}.get(unicodedata.category(original)[0], LETTER)
