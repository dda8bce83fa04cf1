"""Known rationales: which words of a text someone marked as deciding its label."""

import html
import re
from collections.abc import Callable

from ..errors import InputError, quoted
from .words import Texts, split_words

_FLAGS = {"0": False, "1": True, "0.0": False, "1.0": True, "false": False, "true": True}
_TAG = re.compile(r"(</?(?:mark|span)\b[^<>]*>)", re.IGNORECASE)
_MARKING = re.compile(r"""<mark|<span\s.*\bclass=["']?([^"']*\s)?active["'\s>]""", re.IGNORECASE)


def parse_rationale(cell: str, texts: Texts) -> tuple[bool, ...]:
    """Parse a rationale given as a 0 or 1 for each word, or as the text with HTML marks."""
    words = [word.text for word in split_words(texts)]
    if _TAG.search(cell):
        return _from_markup(cell, words)
    readings = {"".join(text.split()) for text in (cell, html.unescape(cell))}
    if "".join(words) in readings and not set(words) <= _FLAGS.keys():
        return (False,) * len(words)
    flags = re.findall(r"[^\s,;\[\]()]+", cell.casefold())
    if unknown := [flag for flag in flags if flag not in _FLAGS]:
        raise InputError(
            f"the rationale holds {quoted(unknown[:1])}. It should be a 0 or 1 for each word, or "
            "the text with <mark> around the words that count."
        )
    if len(flags) != len(words):
        raise InputError(f"the rationale has {len(flags)} flags for {len(words)} words.")
    return tuple(_FLAGS[flag] for flag in flags)


def _characters(cell: str, read: Callable[[str], str]) -> list[tuple[str, bool]]:
    """Return each non-space character and whether it is marked. Other tags count as text."""
    characters: list[tuple[str, bool]] = []
    inside: list[bool] = []
    for position, part in enumerate(_TAG.split(cell)):
        if position % 2 == 0:
            characters += [(c, any(inside)) for c in read(part) if not c.isspace()]
        elif part.startswith("</"):
            del inside[-1:]
        elif not part.endswith("/>"):
            inside.append(bool(_MARKING.match(part)))
    return characters


def _from_markup(cell: str, words: list[str]) -> tuple[bool, ...]:
    # Some tools escape the text that they mark, and some do not.
    characters = _characters(cell, str)
    if "".join(character for character, _ in characters) != "".join(words):
        characters = _characters(cell, html.unescape)
    flags, start = [], 0
    for number, word in enumerate(words, 1):
        span = characters[start : (start := start + len(word))]
        if (found := "".join(character for character, _ in span)) != word:
            raise InputError(
                f"the rationale is of another text: word {number} is {quoted([word])}, where the "
                f"rationale has {quoted([found])}."
            )
        flags.append(any(marked for _, marked in span))
    if start != len(characters):
        raise InputError(f"the rationale goes on after the text's {len(words)} words.")
    return tuple(flags)
