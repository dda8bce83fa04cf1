"""Fitting users' names into a figure's labels."""

import re
import unicodedata

_LINE_COLUMNS = 45
_MAX_LINES = 3
_BETWEEN_NAMES = re.compile(r" (?=− |over )")
"""The space between two names, in the label of their difference or win rate."""
_PART = re.compile(r".+?(?:[ _/-]+|(?<=[a-z])(?=[A-Z])|$)")
"""A part of a name, which ends at a space or punctuation, or before a capital."""


def columns_of(text: str) -> int:
    """Return a text's width in Latin letters, of which a CJK character takes two."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def shortened(name: str, max_length: int = 24) -> str:
    name = " ".join(name.split())
    return name if len(name) <= max_length else name[: max_length - 1] + "…"


def wrapped(label: str, columns: int = _LINE_COLUMNS) -> str:
    """Break a label into lines. The second name of a pair that is too long starts its own line."""
    label = " ".join(label.split())
    if columns_of(label) <= columns:
        return label
    names = _BETWEEN_NAMES.split(label, maxsplit=1)
    return "\n".join(line for name in names for line in _lines(name, columns))


def _lines(name: str, columns: int) -> list[str]:
    lines = [""]
    for part in _PART.findall(name):
        # A very long part is broken at any character.
        for piece in [part] if columns_of(part) <= columns * 2 // 3 else part:
            if columns_of(lines[-1] + piece.rstrip()) > columns:
                lines.append("")
            lines[-1] += piece
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES - 1 :] = [lines[_MAX_LINES - 1].rstrip() + "…"]
    return [line.strip() for line in lines]
