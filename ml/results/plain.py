"""Tables and paragraphs as Markdown, and for a terminal."""

import re
from collections.abc import Callable, Iterable

from .values import ResultTable, Value


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@^]", r"\\\g<0>", _one_line(text))


def markdown(tables: Iterable[ResultTable]) -> str:
    parts = []
    for table in tables:
        header, *rows = _grid(table, markdown_text)
        rule = [
            "-" * (len(h) - 1) + "-:"[a == "r"] for h, a in zip(header, table.align, strict=True)
        ]
        lines = (f"| {' | '.join(row)} |" for row in [header, rule, *rows])
        parts += [f"## {markdown_text(table.caption)}", "\n".join(lines)]
        parts += map(markdown_text, table.notes)
    return "\n\n".join(parts) + "\n"


def terminal(tables: Iterable[ResultTable]) -> str:
    return "\n\n".join(
        "\n".join(
            [_one_line(t.caption), *("  " + "  ".join(r).rstrip() for r in _grid(t, _one_line))]
        )
        for t in tables
    )


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _grid(table: ResultTable, escape: Callable[[str], str]) -> list[list[str]]:
    def show(value: Value) -> str:
        return escape(value.main) + (f" ({escape(value.aside)})" if value.aside else "")

    rows = [list(map(escape, table.header)), *(list(map(show, row)) for row in table.rows)]
    widths = [min(max(3, *map(len, column)), 40) for column in zip(*rows, strict=True)]
    pads = [str.rjust if align == "r" else str.ljust for align in table.align]
    return [[pad(c, w) for pad, c, w in zip(pads, row, widths, strict=True)] for row in rows]
