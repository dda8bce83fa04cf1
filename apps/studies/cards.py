"""From an item and its explanation to what an annotator may see.

This is where blinding happens. A card never holds the gold label, a number, a method's name or
the class that was explained, and it holds the model's output only if that is passed in.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ml.data.words import split_words

_LEVELS = 3
# Scores below this share of the item's strongest are noise to a reader.
_FAINTEST = 0.1
_MOST_ATTENDED = 4

Pieces = list[list[str]]
"""A text as [string, mark] pieces. A mark is a class in the stylesheet, or empty."""


def make_card(
    texts: Sequence[str],
    explanation: Mapping[str, Any] | None = None,
    *,
    example_labels: Sequence[str] | None = None,
    decision: str | None = None,
) -> dict[str, Any]:
    """`example_labels` names the classes of examples; without it they are shown unlabelled."""
    card: dict[str, Any] = {"texts": [[[text, ""]] for text in texts]}
    if explanation and explanation["shape"] == "words":
        marks = _shading(explanation["scores"])
        card |= {"texts": _marked(texts, marks), "shaded": True, "cut": "unread" in marks}
    if explanation and explanation["shape"] == "examples":
        card["examples"] = [
            {
                "texts": _marked(
                    example["texts"], _attended(example["texts"], example["attention"])
                ),
                "label": example_labels[example["label"]] if example_labels else None,
            }
            for example in explanation["examples"]
        ]
    if decision is not None:
        card["decision"] = decision
    return card


def _shading(scores: Sequence[float | None]) -> list[str]:
    strongest = max((abs(score) for score in scores if score is not None), default=0.0)

    def mark(score: float | None) -> str:
        if score is None:
            return "unread"
        if abs(score) <= _FAINTEST * strongest:
            return ""
        level = math.ceil(abs(score) / strongest * _LEVELS)
        return f"{'for' if score > 0 else 'against'}-{level}"

    return [mark(score) for score in scores]


def _attended(texts: Sequence[str], attention: Sequence[float | None]) -> list[str]:
    """Mark the few words, punctuation aside, that have more than an even share of attention."""
    weights = {
        position: weight
        for position, (word, weight) in enumerate(zip(split_words(texts), attention, strict=True))
        if weight is not None and any(map(str.isalnum, word.text))
    }
    most = sorted(weights, key=lambda position: -weights[position])[:_MOST_ATTENDED]
    marks = ["unread" if weight is None else "" for weight in attention]
    for position in most:
        if weights[position] * len(weights) >= sum(weights.values()):
            marks[position] = "attended"
    return marks


def _marked(texts: Sequence[str], marks: Sequence[str]) -> list[Pieces]:
    pieces: list[Pieces] = [[] for _ in texts]
    ends = [0] * len(texts)
    for word, mark in zip(split_words(texts), marks, strict=True):
        if mark:
            before = texts[word.segment][ends[word.segment] : word.start]
            pieces[word.segment] += [[before, ""], [word.text, mark]]
            ends[word.segment] = word.end
    return [
        [piece for piece in [*done, [text[end:], ""]] if piece[0]]
        for done, text, end in zip(pieces, texts, ends, strict=True)
    ]
