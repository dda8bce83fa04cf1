"""Tables and paragraphs as LaTeX that needs no package but booktabs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from .values import ResultTable, Value

_ROWS_PER_PAGE = 36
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
    text = re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+", " ", unicodedata.normalize("NFC", text))
    # When doubled, these characters would be typeset as a ligature.
    return "{}".join(
        "".join(map(_character, part)) for part in re.split(r"(?<=([-',]))(?=\1)", text)[::2]
    )


def latex(tables: Iterable[ResultTable]) -> str:
    floats = [
        _float(table, number, part)
        for number, table in enumerate(tables, 1)
        for part in range(0, max(len(table.rows), 1), _ROWS_PER_PAGE)
    ]
    # LaTeX can queue only a limited number of floats, so flush them regularly.
    floats = [each + "\n\\clearpage" * (n % 16 == 0) for n, each in enumerate(floats, 1)]
    return "\n\n".join([r"% Needs \usepackage{booktabs}.", *floats]) + "\n"


def _character(char: str) -> str:
    if char in _SYMBOLS or char.isascii():
        return _SYMBOLS.get(char, char)
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would fail, so it gets the code point.
    return f"{{\\ifdefined\\Umathcode {char}\\else[U+{ord(char):04X}]\\fi}}"


def _float(table: ResultTable, number: int, first: int) -> str:
    columns = table.align.replace("p", r"p{0.3\linewidth}")
    caption = (
        f"{table.caption}, continued." if first else " ".join([f"{table.caption}.", *table.notes])
    )
    label = "-".join(re.findall("[a-z0-9]+", f"{table.kind} {table.question}".lower()))
    label += f"-{number}" * (not table.question.isascii())
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
            rf"\caption{{{latex_text(caption)}}}",
            *[rf"\label{{tab:{label}}}"] * (not first),
            rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
            r"\toprule",
            " & ".join(_headings(table)) + r" \\",
            r"\midrule",
            *(" & ".join(map(_value, row)) + r" \\" for row in table.rows[first:][:_ROWS_PER_PAGE]),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _headings(table: ResultTable) -> Iterator[str]:
    for heading in table.header:
        first, _, rest = heading.partition(" ")
        if rest and len(heading) > 18:
            yield rf"\shortstack[l]{{{latex_text(first)}\\{latex_text(rest)}}}"
        else:
            yield latex_text(heading)


def _value(value: Value) -> str:
    # booktabs would take a bracket at the start of a row for an option of the rule above.
    main = re.sub(r"^\(", "{(}", latex_text(value.main))
    return rf"{main} {{\scriptsize({latex_text(value.aside)})}}" if value.aside else main
