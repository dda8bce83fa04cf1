"""Any text as LaTeX that prints it, and needs no package."""

import re
import unicodedata

_SYMBOLS = {char: f"\\{char}" for char in "%&#_{}$"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After the end of a row, LaTeX would read these characters as the row's options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\N{NO-BREAK SPACE}": "~",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "‘": "{`}",
    "’": "{'}",
    "“": "{``}",
    "”": "{''}",
    "…": r"\dots{}",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "α": r"$\alpha$",
    "κ": r"$\kappa$",
    "£": r"\pounds{}",
    "ß": r"\ss{}",
    **{letter: f"\\{name}{{}}" for letter, name in zip("øØłŁ", "oOlL", strict=True)},
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip("æÆœŒ", ["ae", "AE", "oe", "OE"], strict=True)
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def latex_text(text: str) -> str:
    text = on_one_line(text)
    # When doubled, these characters would be typeset as a ligature.
    return "{}".join(
        "".join(map(_character, part)) for part in re.split(r"(?<=([-',]))(?=\1)", text)[::2]
    )


def on_one_line(text: str) -> str:
    """Return the text with composed accents, and one space for each run of control characters."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+", " ", unicodedata.normalize("NFC", text))


def printed_by_pdflatex(char: str) -> str:
    """Return a character as pdfLaTeX prints it, which is as its code point if the font lacks it."""
    return char if _spelling(char) else f"[U+{ord(char):04X}]"


def _character(char: str) -> str:
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would fail, so it gets the code point.
    return _spelling(char) or rf"{{\ifdefined\Umathcode {char}\else{printed_by_pdflatex(char)}\fi}}"


def _spelling(char: str) -> str | None:
    if char in _SYMBOLS or char.isascii():
        return _SYMBOLS.get(char, char)
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return None
