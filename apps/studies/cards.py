"""From an item and its explanation to what an annotator may see.

This is where blinding happens. A card never holds a number, a method's name or the class that was
explained, and it holds the model's output or the gold label only if that is passed in.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ml.data.marking import attended, differences, marked, plain, spanned

_LEVELS = 3
# Scores below this share of the item's strongest are noise to a reader.
_FAINTEST = 0.1
_TOLD = ("decision", "truth", "edit")


def make_card(
    texts: Sequence[str],
    explanation: Mapping[str, Any] | None = None,
    *,
    example_labels: Sequence[str] | None = None,
    decision: str | None = None,
    truth: str | None = None,
    edit: Sequence[str] | None = None,
) -> dict[str, Any]:
    """`example_labels` names the classes of examples; without it they are shown unlabelled."""
    card: dict[str, Any] = {"texts": plain(texts)}
    if explanation and explanation["shape"] == "words":
        marks = _shading(explanation["scores"])
        card |= {"texts": marked(texts, marks), "shaded": True, "cut": "unread" in marks}
    if explanation and explanation["shape"] == "spans":
        scores = explanation["scores"]
        card |= {"texts": spanned(texts, scores), "spans": True, "cut": None in scores}
    if explanation and explanation["shape"] == "examples":
        card["examples"] = [
            {
                "texts": attended(example["texts"], example["attention"]),
                "label": _named(example["label"], example_labels),
            }
            for example in explanation["examples"]
        ]
    if explanation and explanation["shape"] == "text":
        card["explanation"] = explanation["explanation"]
    told = {"decision": decision, "truth": truth, "edit": edit and differences(texts, edit)}
    return card | {key: value for key, value in told.items() if value is not None}


def unexplained(card: Mapping[str, Any]) -> dict[str, Any]:
    """As `make_card` would have made it with no explanation."""
    texts = ["".join(string for string, _ in pieces) for pieces in card["texts"]]
    return {"texts": plain(texts)} | {key: card[key] for key in _TOLD if key in card}


def is_explained(card: Mapping[str, Any]) -> bool:
    return bool(card.keys() - {"texts", *_TOLD})


def attends(card: Mapping[str, Any]) -> bool:
    """Whether its examples have highlights, as prototypes do."""
    texts = (text for example in card.get("examples", ()) for text in example["texts"])
    return any(mark == "attended" for text in texts for _, mark in text)


def _named(label: int | None, names: Sequence[str] | None) -> str | None:
    return names[label] if names and label is not None else None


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
