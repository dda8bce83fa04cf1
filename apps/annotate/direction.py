"""The direction in which a text is laid out."""

import unicodedata

from django.conf import settings

_RIGHT_TO_LEFT = {*settings.LANGUAGES_BIDI, "dv", "ps", "sd", "yi"}
_STRONG = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def language_direction(language: str) -> str:
    return "rtl" if language.partition("-")[0].lower() in _RIGHT_TO_LEFT else "ltr"


def text_direction(text: str, language: str) -> str:
    """Return a value for HTML's `dir`.

    `auto` goes by the first letter, which is wrong for an Arabic text that begins with "iPhone".
    So a text with words of both directions goes by its language, or else by most of its words.
    """
    if text.isascii():
        return "auto"
    directions = [word_direction(word) for word in text.split()]
    if not {"ltr", "rtl"} <= {_STRONG.get(unicodedata.bidirectional(c)) for c in set(text)}:
        return "auto"
    is_mostly_rtl = directions.count("rtl") > directions.count("ltr")
    return "rtl" if is_mostly_rtl else language_direction(language)


def word_direction(word: str) -> str:
    """Return the direction of a word's last letter, or nothing if it has no letter."""
    classes = map(unicodedata.bidirectional, reversed(word))
    return next((_STRONG[name] for name in classes if name in _STRONG), "")
