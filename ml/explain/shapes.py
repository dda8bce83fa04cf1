"""The four shapes that explanations come in."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from ..data.words import Texts, split_words


@dataclass(frozen=True)
class WordScores:
    """How far each word speaks for (above 0) or against the predicted class."""

    target: int
    words: list[str]
    scores: list[float | None]
    """None for a word that the model did not read."""
    reached: dict[str, float | str] = field(default_factory=dict)
    """What the method found as it ran, such as the steps it took."""
    shape: str = "words"

    @classmethod
    def of(
        cls, texts: Texts, target: int, scores: list[float | None], **reached: float | str
    ) -> Self:
        return cls(target, [word.text for word in split_words(texts)], scores, reached)


@dataclass(frozen=True)
class Spans:
    """Runs of words that are picked out, neither for the class nor against it."""

    target: int
    words: list[str]
    scores: list[int | None]
    """1 within a span and 0 outside; None for a word that the model did not read."""
    spans: list[list[int]]
    """Each as its first word's position, and the position after its last."""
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
    """Training texts that stand for the decision."""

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
