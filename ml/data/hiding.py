"""Hiding the names of the classes in an explanation, so that only its reasons are left."""

from collections.abc import Iterable

import regex

from .words import UNSPACED

HIDDEN = "[…]"

_SHORTEST_STEM = 5
_LETTER = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{N}}])"


def hide_names(text: str, names: Iterable[str]) -> str:
    """Replace each name, in any case and with a short ending, by the same mark.

    `a` and `an` before a name both become `a(n)`, since they would tell its first sound.
    """
    patterns = [_pattern(name) for name in sorted(names, key=len, reverse=True) if name.strip()]
    if not patterns:
        return text
    named = rf"(?:(?<!{_LETTER})(an?)\s+)?(?:{'|'.join(patterns)})"
    return regex.sub(
        named,
        lambda found: f"{found[1][0]}(n) {HIDDEN}" if found[1] else HIDDEN,
        text,
        flags=regex.I,
    )


def _pattern(name: str) -> str:
    name = name.strip().rstrip(".") or name.strip()
    words = regex.split(r"[\s_-]+", name) if regex.search(_LETTER, name) else [name]
    ending = ""
    if regex.fullmatch(rf"{_LETTER}{{{_SHORTEST_STEM},}}", words[-1]) and words[-1].isalpha():
        words[-1], ending = regex.sub("[ey]$", "", words[-1]), rf"{_LETTER}{{0,5}}"
    start = rf"(?<!{_LETTER})" * bool(regex.match(_LETTER, name))
    end = rf"(?!{_LETTER})" * bool(regex.match(_LETTER, name[-1]))
    return start + r"[\s_-]+".join(map(regex.escape, words)) + ending + end
