"""The four shapes that explanations come in."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from ..data.words import Texts, split_words


@dataclass(frozen=True)
class WordScores:
    """A score for each word: positive if it supports the predicted class, negative if against."""

    target: int
    words: list[str]
    scores: list[float | None]
    """Each word's score, or None for a word that the model did not read."""
    reached: dict[str, float | str] = field(default_factory=dict)
    """Diagnostics from running the method, such as the number of steps it took."""
    shape: str = "words"

    @classmethod
    def of(
        cls, texts: Texts, target: int, scores: list[float | None], **reached: float | str
    ) -> Self:
        return cls(target, [word.text for word in split_words(texts)], scores, reached)


@dataclass(frozen=True)
class UnsignedScores(WordScores):
    """How much each word mattered, from 0 up. A score says nothing of for or against."""

    signed: bool = False


@dataclass(frozen=True)
class Spans:
    """Runs of selected words, which count neither for the class nor against it."""

    target: int
    words: list[str]
    scores: list[int | None]
    """A flag for each word: 1 within a span, 0 outside, or None if the model did not read it."""
    spans: list[list[int]]
    """Each span as the position of its first word and the position after its last."""
    reached: dict[str, float] = field(default_factory=dict)
    shape: str = "spans"

    @classmethod
    def of(cls, texts: Texts, target: int, selection: list[bool | None]) -> Self:
        words, spans = split_words(texts), []
        runs = groupby(range(len(words)), lambda i: (words[i].segment, selection[i]))
        for (_, chosen), run in runs:
            if chosen:
                positions = list(run)
                spans.append([positions[0], positions[-1] + 1])
        scores = [None if chosen is None else int(chosen) for chosen in selection]
        return cls(target, [word.text for word in words], scores, spans)


@dataclass(frozen=True)
class ShownExample:
    texts: list[str]
    label: int | None
    words: list[str]
    attention: list[float | None]


@dataclass(frozen=True)
class Examples:
    """Training texts that are shown to explain the decision."""

    target: int
    examples: list[ShownExample]
    reached: dict[str, float] = field(default_factory=dict)
    shape: str = "examples"


@dataclass(frozen=True)
class FreeText:
    target: int
    explanation: str
    reached: dict[str, float] = field(default_factory=dict)
    shape: str = "text"


Result = WordScores | Spans | Examples | FreeText
