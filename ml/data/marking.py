"""Splitting texts into pieces for display, with a mark on some of their words."""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from statistics import median

from .words import split_words

_MAX_ATTENDED = 4
_SHADING_LEVELS = 3
# Scores below this share of the item's strongest are noise to a reader.
_MIN_SHADED_SHARE = 0.1
_EXCERPT_OPENING = 20
_EXCERPT_CONTEXT = 5

Pieces = Sequence[tuple[str, str]]
"""A text as (string, mark) pieces. A mark is a class in the stylesheet, or empty."""


def plain(texts: Sequence[str]) -> list[Pieces]:
    return [[(text, "")] for text in texts]


def shading_marks(scores: Sequence[float | None]) -> list[str]:
    """Return each word's mark, by its score's sign and size relative to the item's strongest."""
    strongest = max((abs(score) for score in scores if score is not None), default=0.0)

    def mark(score: float | None) -> str:
        if score is None:
            return "unread"
        if abs(score) <= _MIN_SHADED_SHARE * strongest:
            return ""
        level = math.ceil(abs(score) / strongest * _SHADING_LEVELS)
        return f"{'for' if score > 0 else 'against'}-{level}"

    return [mark(score) for score in scores]


def importance_marks(scores: Sequence[float | None]) -> list[str]:
    """Return each word's mark, by how far its unsigned score exceeds the item's median.

    A gradient's norm is far from zero even for idle words, so shading from zero would mark all.
    """
    read = [score for score in scores if score is not None] or [0.0]
    floor = middle if (middle := median(read)) < max(read) else 0.0
    excesses = [None if score is None else max(score - floor, 0.0) for score in scores]
    return [mark.replace("for-", "mattered-") for mark in shading_marks(excesses)]


def attended(texts: Sequence[str], attention: Sequence[float | None]) -> list[Pieces]:
    """Mark the few words, punctuation aside, that have more than an even share of attention."""
    weights = {
        position: weight
        for position, (word, weight) in enumerate(zip(split_words(texts), attention, strict=True))
        if weight is not None and any(map(str.isalnum, word.text))
    }
    most = sorted(weights, key=lambda position: -weights[position])[:_MAX_ATTENDED]
    marks = ["unread" if weight is None else "" for weight in attention]
    for position in most:
        if weights[position] > 0 and weights[position] * len(weights) >= sum(weights.values()):
            marks[position] = "attended"
    return marked(texts, marks)


def spanned(texts: Sequence[str], selection: Sequence[float | None]) -> list[Pieces]:
    """Mark each run of selected words as one piece. None is a word that was not read."""
    marks = ["unread" if chosen is None else "chosen" if chosen else "" for chosen in selection]
    return marked(texts, marks, joined="chosen")


def marked(texts: Sequence[str], marks: Sequence[str], joined: str | None = None) -> list[Pieces]:
    """Return the texts as pieces with each word's mark.

    Adjacent words that both have the mark `joined` share a piece.
    """
    pieces: list[list[tuple[str, str]]] = [[] for _ in texts]
    ends = [0] * len(texts)
    for word, mark in zip(split_words(texts), marks, strict=True):
        if mark:
            done, gap = pieces[word.segment], texts[word.segment][ends[word.segment] : word.start]
            if done and done[-1][1] == mark == joined and not gap.strip():
                done[-1] = (done[-1][0] + gap + word.text, mark)
            else:
                done += [(gap, ""), (word.text, mark)]
            ends[word.segment] = word.end
    return [
        [piece for piece in [*done, (text[end:], "")] if piece[0]]
        for done, text, end in zip(pieces, texts, ends, strict=True)
    ]


def excerpt(pieces: Pieces) -> Pieces:
    """Shorten a text to its opening and the words around each attended one, with … in the gaps."""
    text = "".join(string for string, _ in pieces)
    starts = accumulate((len(string) for string, _ in pieces), initial=0)
    mark_at = {start: mark for start, (_, mark) in zip(starts, pieces, strict=False)}
    words, kept = split_words([text]), set(range(_EXCERPT_OPENING))
    for position, word in enumerate(words):
        if mark_at.get(word.start) == "attended":
            kept.update(range(position - _EXCERPT_CONTEXT, position + _EXCERPT_CONTEXT + 1))
    shortened, marks = "", []
    for position, word in enumerate(words):
        follows_a_kept_word = position - 1 in kept and position > 0
        if position in kept:
            gap = text[words[position - 1].end : word.start] if follows_a_kept_word else ""
            shortened += gap + word.text
            marks.append(mark_at.get(word.start, ""))
        elif follows_a_kept_word:
            shortened += " … "
            marks.append("")
    return marked([shortened.strip()], marks)[0]


def differences(before: Sequence[str], after: Sequence[str]) -> list[Pieces]:
    """Return the later texts with new words marked, and the removed ones where they stood."""
    return [_differences(*pair) for pair in zip(before, after, strict=True)]


def _differences(before: str, after: str) -> Pieces:
    old, new = split_words([before]), split_words([after])
    matcher = SequenceMatcher(None, [w.text for w in old], [w.text for w in new], autojunk=False)
    pieces, end = [], 0
    for kind, first_old, past_old, first_new, past_new in matcher.get_opcodes():
        if kind == "equal":
            continue
        start = new[first_new].start if first_new < len(new) else len(after)
        pieces.append((after[end:start], ""))
        if past_old > first_old:
            removed = (before[old[first_old].start : old[past_old - 1].end], "removed")
            pieces += [removed, (" ", "")] if start < len(after) else [(" ", ""), removed]
        end = new[past_new - 1].end if past_new > first_new else start
        pieces.append((after[start:end], "added"))
    return [piece for piece in [*pieces, (after[end:], "")] if piece[0]]
