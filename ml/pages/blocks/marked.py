"""What the blocks that show marked text have in common."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from ...data.words import Word, split_words
from ..phrases import Phrases, bracketed
from .base import AuditedCards, Block, LeakRule

Mark = Annotated[
    str,
    Field(
        pattern=r"^((for|against)-[123](:\d{1,4})?|mattered-[123]"
        r"|attended|chosen|unread|added|removed|)$"
    ),
]
"""A class in the stylesheet, or empty. In `for-2:1`, the last number is a class of the model."""
MarkedText = Sequence[tuple[str, Mark]]
"""A text as pieces, each with its mark."""


class TextField(NamedTuple):
    heading: str
    pieces: MarkedText
    pointed: tuple[int, int] | None = None
    """The start and end, in characters, of the word that a question points at."""

    @property
    def runs(self) -> list[tuple[MarkedText, bool]]:
        """The text in consecutive runs of pieces, each with whether it is the pointed word."""
        if self.pointed is None:
            return [(self.pieces, False)]
        start, end = self.pointed
        bounds = [(0, start), (start, end), (end, len(unmarked(self.pieces)))]
        return [(_cut(self.pieces, *each), each == self.pointed) for each in bounds]


def _cut(pieces: MarkedText, start: int, end: int) -> MarkedText:
    offsets = accumulate((len(text) for text, _ in pieces), initial=0)
    parts = (
        (text[max(start - offset, 0) : max(end - offset, 0)], mark)
        for (text, mark), offset in zip(pieces, offsets, strict=False)
    )
    return [part for part in parts if part[0]]


def text_fields(
    texts: Sequence[MarkedText],
    headings: Sequence[str],
    say: Phrases,
    pointed: tuple[int, int, int] | None = None,
) -> list[TextField]:
    """Pair each text that is not empty with its heading. An unnamed pair gets our headings."""
    if len(headings) != len(texts):
        headings = [say["first_text"], say["second_text"]] if len(texts) == 2 else [""] * len(texts)
    return [
        TextField(heading, pieces, pointed[1:] if pointed and pointed[0] == index else None)
        for index, (heading, pieces) in enumerate(zip(headings, texts, strict=True))
        if unmarked(pieces)
    ]


def unmarked(pieces: MarkedText) -> str:
    return "".join(text for text, _ in pieces)


def count_words(texts: Sequence[MarkedText]) -> int:
    return len(split_words([unmarked(pieces) for pieces in texts]))


def spoken_mark(mark: str, say: Phrases, class_names: Sequence[str] = ()) -> str:
    """Return what a screen reader or a language model is told about a mark."""
    style, _, index = mark.partition(":")
    key = style.replace("-", "_")
    if index and int(index) < len(class_names):
        return f"{say[key]} {class_names[int(index)]}"
    return say[key]


def spelt_out(fields: Sequence[TextField], say: Phrases, class_names: Sequence[str] = ()) -> str:
    """Return the fields as plain text, with each marked piece as `[words](mark)`."""
    return " ".join(
        f"{heading}: " * bool(heading)
        + "".join(
            f"[{text}]({spoken_mark(mark, say, class_names)})" if mark else text
            for text, mark in pieces
        )
        for heading, pieces, _ in fields
    )


class ItemPanel(Block):
    """The base of the blocks that show the item's own texts, in `blocks/_panel.html`."""

    texts: Annotated[list[MarkedText], Field(min_length=1)]
    headings: list[str] = []
    """A heading for each text."""
    heading: str | None = None
    """The researcher's heading for the whole panel."""
    pointed: tuple[int, int, int] | None = None
    """The word that a question points at: its text's index, its start and its end."""

    shows_item: ClassVar = True

    @property
    def marks(self) -> set[str]:
        return {mark for pieces in self.texts for _, mark in pieces}

    @property
    def class_names(self) -> Sequence[str]:
        """The names of the classes that its marks refer to."""
        return ()

    def fields(self, say: Phrases) -> list[TextField]:
        return text_fields(self.texts, self.headings, say, self.pointed)

    @property
    def pointed_mark(self) -> str:
        if self.pointed is None:
            return ""
        pieces = _cut(self.texts[self.pointed[0]], *self.pointed[1:])
        return next((mark for _, mark in pieces if mark), "")

    def pointing_at(self, word: Word) -> Self:
        return self.model_copy(update={"pointed": (word.segment, word.start, word.end)})

    def key(self, say: Phrases) -> list[MarkedText]:
        """Return the entries of the key that stands under the texts."""
        return [bracketed(say["key_unread"], "unread")] * ("unread" in self.marks)

    def plain_text(self, say: Phrases) -> str:
        lead = "" if self.headings else "Text: "
        lead = f"{self.heading}: " if self.heading else lead
        return lead + spelt_out(self.fields(say), say, self.class_names)

    def word_count(self) -> int:
        return count_words(self.texts)


def mark_share_rules(panels: Sequence[ItemPanel], cards: AuditedCards) -> list[LeakRule]:
    """Return the rule that guesses the output from how much of the text is marked."""
    if len(panels) < 3:
        return []
    guesses = nearest_centroid(mark_shares(panels), cards.outputs)
    return [LeakRule("go by how much of the text has each mark", guesses, is_fitted=True)]


def mark_shares(panels: Sequence[ItemPanel]) -> np.ndarray:
    """Return, for each panel, the share of its words that have each mark."""
    marks = sorted({mark for panel in panels for mark in panel.marks})
    counts = np.zeros((len(panels), len(marks)))
    for row, panel in enumerate(panels):
        words = Counter[str]()
        for text, mark in (piece for pieces in panel.texts for piece in pieces):
            words[mark] += len(split_words([text]))
        counts[row] = [words[mark] for mark in marks]
    return counts / np.maximum(counts.sum(1, keepdims=True), 1)


def nearest_centroid(features: np.ndarray, classes: Sequence[Any]) -> list[Any]:
    """Classify each row by the nearest class mean of the other rows (leave-one-out)."""
    names, numbers = np.unique(classes, return_inverse=True)
    distances = np.full((len(features), len(names)), np.inf)
    for number in range(len(names)):
        is_member = numbers == number
        others = is_member.sum() - is_member
        sums = features[is_member].sum(0) - features * is_member[:, None]
        centres = sums / np.maximum(others, 1)[:, None]
        distances[others > 0, number] = ((features - centres) ** 2).sum(1)[others > 0]
    return names[distances.argmin(1)].tolist()
