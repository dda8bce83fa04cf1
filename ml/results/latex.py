"""Tables as LaTeX floats that fit a paper of one column or of two, and need only booktabs."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, groupby
from typing import NamedTuple

from .latex_escapes import latex_text
from .latex_layout import COLUMN_GAP, NARROW_PAGE, Column, TableLayout, layouts_of
from .latex_wrapping import Line, words_of, wrapped
from .values import ResultTable, Value

__all__ = ["latex", "latex_text"]

_PAGE_LINES = 43
"""The lines of \\footnotesize that fit the shortest usual page, besides a table's rules."""
_CAPTION_SCALE = 1.3
"""The size of a caption's type, relative to the table's."""
_MAX_JUSTIFIED_WORD = 9
"""The widest word, in em, that a caption can hold without letting its lines be looser."""
_BLOCK_LINES = 12
"""The most lines of one cell or note that are kept together on a page."""
_ROW_GAP = 0.2
"""The space between rows that wrap, in em. A line is higher than 1 em."""
_STYLE = (
    rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}em}}"
    r"\setlength{\belowcaptionskip}{4pt}"
)


class _Block(NamedTuple):
    """A row or a note, as LaTeX, with its height in lines."""

    source: str
    lines: float
    is_note: bool = False


def latex(tables: Iterable[ResultTable], study: str = "") -> str:
    """Return the tables as floats. `study` is in each label, so that studies can share a paper."""
    floats, labels = list[str](), set[str]()
    for table in tables:
        labels.add(label := _label(table, study, labels))
        parts = [(layout, page) for layout in layouts_of(table) for page in _pages(table, layout)]
        for number, (layout, blocks) in enumerate(parts):
            floats.append(_float(table, layout, blocks, "" if number else label))
    preface = (
        "% Needs \\usepackage{booktabs}.\n"
        "% The next line raises LaTeX's limits on floats that wait for a page.\n"
        rf"\extrafloats{{{len(floats)}}}\global\advance\maxdeadcycles by {3 * len(floats)}\relax"
    )
    return "\n\n".join([preface, *floats]) + "\n"


def _label(table: ResultTable, study: str, taken: set[str]) -> str:
    # Other characters become their code points, so that different studies keep different labels.
    prefix = re.sub(r"[^A-Za-z0-9_.-]", lambda found: f"+{ord(found[0]):x}", study)
    name = "-".join(re.findall("[a-z0-9]+", f"{table.kind} {table.question}".lower()))
    label = f"tab:{prefix}:{name}" if prefix else f"tab:{name}"
    candidates = chain([label], (f"{label}-{number}" for number in count(2)))
    return next(each for each in candidates if each not in taken)


def _float(table: ResultTable, layout: TableLayout, blocks: Sequence[_Block], label: str) -> str:
    """Return one float. Without a label, it continues the one before it."""
    environment, placement = ("table*", "tp") if layout.spans_page else ("table", "htbp")
    caption = _joined(_caption(table, layout, is_continued=not label))
    if any(word.width > _MAX_JUSTIFIED_WORD for word in words_of(Value(table.caption))):
        caption = rf"\emergencystretch=20em {caption}"
    rows = [block.source for block in blocks if not block.is_note]
    notes = [block.source for block in blocks if block.is_note]
    lines = [rf"\begin{{{environment}}}[{placement}]", _STYLE, rf"\caption{{{caption}}}"]
    if label:
        lines.append(rf"\label{{{label}}}")
    if rows or label:
        lines += _tabular(table, layout, rows)
    if notes:
        lines += [r"\par\smallskip\raggedright", *notes]
    return "\n".join([*lines, rf"\end{{{environment}}}"])


def _caption(table: ResultTable, layout: TableLayout, *, is_continued: bool) -> list[Line]:
    caption = table.caption + (", continued." if is_continued else ".")
    # The first line also holds the table's number.
    return wrapped(Value(caption), layout.width / _CAPTION_SCALE - 5)


def _tabular(table: ResultTable, layout: TableLayout, rows: Sequence[str]) -> list[str]:
    columns = "".join(
        f"p{{{_length(column)}}}" if column.wraps_cells else _side(table, column)
        for column in layout.columns
    )
    gap = rf" \addlinespace[{_ROW_GAP}em]" * _wraps(layout)
    return [
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
        _header(table, layout).source,
        r"\midrule",
        *(row + gap for row in rows[:-1]),
        *rows[-1:],
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _pages(table: ResultTable, layout: TableLayout) -> list[list[_Block]]:
    """Divide the rows and notes evenly among the fewest floats that each fit a page."""
    blocks = [block for row in table.rows for block in _row_blocks(table, layout, row)]
    for note in table.notes:
        batches = _batches(wrapped(Value(note), layout.width))
        blocks += [_Block(_joined(lines), len(lines), is_note=True) for lines in batches]
    caption = _CAPTION_SCALE * len(_caption(table, layout, is_continued=True))
    room = _PAGE_LINES - math.ceil(caption + _header(table, layout).lines)
    fewest = _packed(blocks, room)
    tighter = (_packed(blocks, lines) for lines in range(max(room // 2, 0), room))
    return next((pages for pages in tighter if len(pages) == len(fewest)), fewest)


def _packed(blocks: Sequence[_Block], room: int) -> list[list[_Block]]:
    pages: list[list[_Block]] = [[]]
    for block in blocks:
        if pages[-1] and sum(each.lines for each in [*pages[-1], block]) > room:
            pages.append([])
        pages[-1].append(block)
    return pages


def _header(table: ResultTable, layout: TableLayout) -> _Block:
    cells, height = [], 1
    for column in layout.columns:
        lines = _lines(Value(table.header[column.index]), column, column.wraps_heading)
        cell = _cell(table, column, lines)
        if column.wraps_heading and not column.wraps_cells:
            cell = rf"\parbox[t]{{{_length(column)}}}{{{_ragged(table, column)} {cell}\strut}}"
        cells.append(cell)
        height = max(height, len(lines))
    return _Block(_row(cells, layout), height)


def _row_blocks(table: ResultTable, layout: TableLayout, row: Sequence[Value]) -> Iterator[_Block]:
    """Yield a row, or several if a cell is so long that it should be able to cross pages."""
    batches = [_batches(_lines(row[c.index], c, c.wraps_cells)) for c in layout.columns]
    for number in range(max(1, *map(len, batches))):
        cells = [each[number] if number < len(each) else [] for each in batches]
        sources = [_cell(table, c, lines) for c, lines in zip(layout.columns, cells, strict=True)]
        yield _Block(_row(sources, layout), max(1, *map(len, cells)) + _ROW_GAP * _wraps(layout))


def _lines(value: Value, column: Column, wraps: bool) -> list[Line]:
    return wrapped(value, column.width) if wraps else [words_of(value)]


def _batches(lines: list[Line]) -> list[list[Line]]:
    return [lines[at : at + _BLOCK_LINES] for at in range(0, len(lines), _BLOCK_LINES)]


def _row(cells: Sequence[str], layout: TableLayout) -> str:
    # In a last cell that is ragged, \\ would end only the cell's line.
    return " & ".join(cells) + (r" \tabularnewline" if layout.columns[-1].wraps_cells else r" \\")


def _cell(table: ResultTable, column: Column, lines: Sequence[Line]) -> str:
    # booktabs would take a bracket at the start of a row for an option of the rule above.
    text = re.sub(r"^\(", "{(}", _joined(lines))
    return f"{_ragged(table, column)} {text}" if column.wraps_cells and text else text


def _joined(lines: Sequence[Line]) -> str:
    """Return the lines as running text, which LaTeX breaks again for the width that it has."""
    source = ""
    for is_aside, fragments in groupby(chain(*lines), lambda fragment: fragment.is_aside):
        text = "".join(
            (" " if fragment.starts_word else r"\allowbreak{}")
            + latex_text(fragment.text.replace(" ", "\N{NO-BREAK SPACE}"))
            for fragment in fragments
        ).lstrip()
        source += rf" {{\scriptsize{_unbroken(text)}}}" if is_aside else text
    return source.lstrip()


def _unbroken(interval: str) -> str:
    """Keep LaTeX from breaking an interval at its dash, unless it is too wide for its column."""
    is_divided = " " in interval or r"\allowbreak" in interval
    return f" {interval}" if is_divided else rf"\mbox{{{interval}}}"


def _wraps(layout: TableLayout) -> bool:
    return any(column.wraps_cells for column in layout.columns)


def _side(table: ResultTable, column: Column) -> str:
    return "r" if table.align[column.index] == "r" else "l"


def _ragged(table: ResultTable, column: Column) -> str:
    return r"\raggedleft" if _side(table, column) == "r" else r"\raggedright"


def _length(column: Column) -> str:
    """Return a column's width, as a length that grows with the page's."""
    if not (growth := round(column.growth, 3)):
        return f"{column.width:.2f}em"
    return rf"\dimexpr{growth}\linewidth{column.width - growth * NARROW_PAGE:+.2f}em\relax"
