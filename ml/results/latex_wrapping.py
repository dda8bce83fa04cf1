"""How wide LaTeX sets a text, and where its lines can break.

Widths are in em. They are those of Computer Modern, which is wider than the Times of ACL's style
and the Libertine of ACM's, so what fits in it fits in them.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from .latex_escapes import on_one_line, printed_by_pdflatex
from .values import Value

_WIDTHS = {
    char: width
    for width, chars in {
        0.29: "il.,:;!'[]|‘’",
        0.34: " \N{NO-BREAK SPACE}fj-",
        0.40: "rstI()",
        0.45: "cez†‡",
        0.51: "ago0123456789$*/?\\{}^~`_–“”",
        0.56: 'bdhknpquvxyJS"',
        0.70: "BEFLPZακ",
        0.79: "wACDGHKNOQRTUVXY+−<>=&@#",
        0.84: "m%",
        1.04: "MW—",
    }.items()
    for char in chars
}
_OTHER_WIDTH = 1.2
_KERNING = 1.02
_ASIDE_SCALE = 0.94
"""The width of a text in \\scriptsize, relative to \\footnotesize."""
_PART = re.compile(r".+?(?:[_/:.,;–-]+|(?<=[a-z])(?=[A-Z])|$)")
"""A part of a long word, which ends at punctuation or before a capital."""
_MAX_RUN = 4.0
"""The width of the runs into which a part is cut, if even that is too wide for a line."""


class Fragment(NamedTuple):
    """A piece of text that stays on one line."""

    text: str
    starts_word: bool = True
    is_aside: bool = False

    @property
    def width(self) -> float:
        return text_width(self.text) * (_ASIDE_SCALE if self.is_aside else 1)


Line = list[Fragment]


def text_width(text: str) -> float:
    return _KERNING * sum(map(_character_width, text))


def line_width(line: Line) -> float:
    spaces = sum(fragment.starts_word for fragment in line[1:])
    return sum(fragment.width for fragment in line) + text_width(" " * spaces)


def words_of(value: Value) -> Line:
    """Return a value's words. Its interval counts as one."""
    aside = [Fragment(f"({on_one_line(value.aside)})", is_aside=True)] * bool(value.aside)
    # A no-break space beside a plain one would stop LaTeX from breaking there.
    words = (word.strip() for word in on_one_line(value.main).split(" "))
    return [*(Fragment(word) for word in words if word), *aside]


def wrapped(value: Value, width: float) -> list[Line]:
    """Return the lines of a value. A word is broken only if it is wider than a whole line."""
    fragments = (fragment for word in words_of(value) for fragment in _broken(word, width))
    return list(_filled(fragments, width))


@cache
def _character_width(char: str) -> float:
    letters = (unicodedata.normalize("NFD", each)[0] for each in printed_by_pdflatex(char))
    return sum(_WIDTHS.get(letter, _OTHER_WIDTH) for letter in letters)


def _broken(word: Fragment, width: float) -> Iterator[Fragment]:
    if word.width <= width:
        yield word
    elif " " in word.text:
        for text in word.text.split():
            yield from _broken(word._replace(text=text), width)
    else:
        texts = [run for part in _PART.findall(word.text) for run in _runs(part, width)]
        yield from (Fragment(text, not at, word.is_aside) for at, text in enumerate(texts))


def _runs(part: str, width: float) -> list[str]:
    if text_width(part) <= width:
        return [part]
    runs = _filled((Fragment(char, starts_word=False) for char in part), min(width, _MAX_RUN))
    return ["".join(fragment.text for fragment in run) for run in runs]


def _filled(fragments: Iterable[Fragment], width: float) -> Iterator[Line]:
    line: Line = []
    for fragment in fragments:
        if line and line_width([*line, fragment]) > width:
            yield line
            line = []
        line.append(fragment)
    if line:
        yield line
