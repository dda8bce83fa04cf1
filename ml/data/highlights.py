"""Reading highlights by class from a copy of the item's text with HTML tags in it."""

import html
import re
from collections.abc import Callable
from itertools import groupby
from os.path import commonprefix

from ..errors import InputError, quoted
from .labels import Labels
from .words import Texts

_TAG = re.compile(r"(</?(?:mark|span)\b[^<>]*>)", re.IGNORECASE)
_CLASS = re.compile(r"""\bclass\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)

Run = tuple[str, int | None]
"""A run of text, and the class that it is highlighted for."""


def class_highlights(cell: str, texts: Texts, labels: Labels) -> list[list[Run]]:
    """Read `<span class="LABEL">`, where the label may follow the word "class", as in `class0`."""
    wanted = "".join("".join(texts).split())
    # Some tools escape the text that they mark, and some do not.
    for decode in (str, html.unescape):
        characters = _characters(cell, labels, decode)
        if (found := "".join(character for character, _ in characters)) == wanted:
            classes = iter(index for _, index in characters)
            return [
                _runs(text, [None if c.isspace() else next(classes) for c in text])
                for text in texts
            ]
    same = len(commonprefix([found, wanted]))
    raise InputError(
        f"the highlights are of another text: they have {quoted([found[same:][:20]])} where the "
        f"item has {quoted([wanted[same:][:20]])}, spaces aside."
    )


def _characters(cell: str, labels: Labels, decode: Callable[[str], str]) -> list[Run]:
    """Return each character that is not a space, with the class of the tag around it."""
    characters: list[Run] = []
    open_tags: list[int | None] = [None]
    for position, part in enumerate(_TAG.split(cell)):
        if position % 2 == 0:
            characters += [(c, open_tags[-1]) for c in decode(part) if not c.isspace()]
        elif part.startswith("</"):
            del open_tags[max(1, len(open_tags) - 1) :]
        elif not part.endswith("/>"):
            open_tags.append(_class_of(part, labels))
    return characters


def _class_of(tag: str, labels: Labels) -> int:
    name = "".join(found.groups("")) if (found := _CLASS.search(tag)) else ""
    for spelling in (name, re.sub(r"^class[-_]?", "", name)):
        if (index := labels.find(spelling)) is not None:
            return index
    raise InputError(
        f"the tag {quoted([tag])} names no class. Its class should be one of "
        f"{quoted(labels.values)}, alone or after the word 'class'."
    )


def _runs(text: str, classes: list[int | None]) -> list[Run]:
    for gap in re.finditer(r"(?<=\S)\s+(?=\S)", text):
        if classes[gap.start() - 1] == classes[gap.end()]:
            classes[gap.start() : gap.end()] = [classes[gap.end()]] * len(gap[0])
    runs = groupby(zip(text, classes, strict=True), lambda pair: pair[1])
    return [("".join(character for character, _ in run), index) for index, run in runs]
