"""Cards and their marked texts, as HTML that is safe to show."""

import unicodedata
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from django.utils.safestring import SafeString

from apps.studies.cards import attends
from ml.study.phrases import bracketed

_DIRECTION_MARKS = {"L": "\u200e", "R": "\u200f", "AL": "\u200f"}


def card_shown(card: Mapping[str, Any], say: Mapping[str, str], language: str) -> dict[str, Any]:
    """A card's content, as annotate/_card.html takes it."""

    def texts(segments: list[Any]) -> list[tuple[str, str]]:
        parts = [say["first_text"], say["second_text"]] if len(segments) == 2 else [""]
        return list(zip(parts, (marked_text(pieces, say) for pieces in segments), strict=False))

    def keyed(marks: Mapping[str, str]) -> list[SafeString]:
        return [marked_text(bracketed(say[name], mark), say) for name, mark in marks.items()]

    key = {"key_for": "for-1", "key_against": "against-1"} if card.get("shaded") else {}
    key |= {"key_chosen": "chosen"} if card.get("spans") else {}
    key |= {"key_unread": "unread"} if card.get("cut") else {}
    marks = {mark for pieces in card.get("edit", ()) for _, mark in pieces}
    edit_key = {f"key_{mark}": mark for mark in ("added", "removed") if mark in marks}
    return {
        "language": language,
        "texts": texts(card["texts"]),
        "key": keyed(key),
        "examples": [(texts(e["texts"]), e["label"]) for e in card.get("examples", ())],
        "examples_heading": say["examples" if attends(card) else "cases"],
        "explanation": card.get("explanation"),
        "decision": card.get("decision"),
        "truth": card.get("truth"),
        "edit": texts(card.get("edit", [])),
        "edit_key": keyed(edit_key),
    }


def marked_text(pieces: Sequence[Sequence[str]], say: Mapping[str, str]) -> SafeString:
    """Each marked piece carries what a screen reader says of it."""
    return SafeString(
        "".join(
            f'<span class="{escape(mark)}" data-said="{escape(say[mark.replace("-", "_")])}"'
            f' data-side="{_side(string)}">{escape(string)}</span>'
            if mark
            else escape(string)
            for string, mark in pieces
        )
    )


def _side(word: str) -> str:
    """Ends the signs after a word, so that they stay beside it in a text of mixed directions."""
    classes = map(unicodedata.bidirectional, reversed(word))
    return next((_DIRECTION_MARKS[name] for name in classes if name in _DIRECTION_MARKS), "")
