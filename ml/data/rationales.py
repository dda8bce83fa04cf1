"""Known rationales: which words of a text someone marked as deciding its label."""

import re
from html.parser import HTMLParser

from ..errors import InputError, quoted
from .words import Texts, split_words

_FLAGS = {"0": False, "1": True, "0.0": False, "1.0": True, "false": False, "true": True}


def parse_rationale(cell: str, texts: Texts) -> tuple[bool, ...]:
    """From a 0 or 1 for each word, or from the text itself with its marks in HTML."""
    words = [word.text for word in split_words(texts)]
    if re.search(r"<(span|mark)\b", cell, re.IGNORECASE):
        return _from_markup(cell, words)
    if "".join(cell.split()) == "".join(words) and not set(words) <= _FLAGS.keys():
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


class _Markup(HTMLParser):
    """Collects each character that is not a space, and whether it is marked."""

    def __init__(self) -> None:
        super().__init__()
        self.characters: list[tuple[str, bool]] = []
        self._open: list[bool] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in {"mark", "span"}:
            self._open.append(tag == "mark" or "active" in (dict(attrs).get("class") or "").split())
        else:
            # Any other tag is part of the text, as <br /> is in many reviews.
            self.handle_data(self.get_starttag_text() or "")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in {"mark", "span"}:
            self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if tag not in {"mark", "span"}:
            self.handle_data(f"</{tag}>")
        elif self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        self.characters += [(c, any(self._open)) for c in data if not c.isspace()]


def _from_markup(cell: str, words: list[str]) -> tuple[bool, ...]:
    markup = _Markup()
    markup.feed(cell)
    markup.close()
    flags, start = [], 0
    for number, word in enumerate(words, 1):
        span = markup.characters[start : (start := start + len(word))]
        if (found := "".join(character for character, _ in span)) != word:
            raise InputError(
                f"the rationale is of another text: word {number} is {quoted([word])}, where the "
                f"rationale has {quoted([found])}."
            )
        flags.append(any(marked for _, marked in span))
    if start != len(markup.characters):
        raise InputError(f"the rationale goes on after the text's {len(words)} words.")
    return tuple(flags)
