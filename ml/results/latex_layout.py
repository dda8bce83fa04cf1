"""The widths of a table's columns, so that it fits a paper of one column or of two.

Widths are in em of the table's font, which is \\footnotesize.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from .latex_wrapping import line_width, text_width, words_of
from .values import ResultTable, Value

ONE_OF_TWO_COLUMNS = 23.5
"""ACL's column of 7.7 cm, at 11 pt. ACM's is wider, and has smaller type."""
NARROW_PAGE = 37.0
"""The text width of a one-column paper, such as the class `article` at any size."""
WIDE_PAGE = 49.0
"""ACL's text width of 16 cm, across both columns."""
COLUMN_GAP = 0.8

_MIN_WIDTH = 4.5
"""The narrowest that wrapping makes a column. Seven such columns fit a narrow page."""
_MAX_WHOLE_WORD = 9.0
_HEADING_LINES = 2.5
"""About how many lines a heading may take before it widens its column."""
_MOST = 0.7
"""The share of a column's cells that get one line each before any column's longest do."""
_ROUNDING = 0.01


@dataclass(frozen=True)
class Column:
    index: int
    """The column's place in the result table."""
    width: float
    """Its width in a column of a paper, or on a narrow page if the table spans the page."""
    growth: float
    """Its share of whatever a page has beyond the width of a narrow one."""
    wraps_heading: bool
    wraps_cells: bool


@dataclass(frozen=True)
class TableLayout:
    columns: list[Column]
    spans_page: bool

    @property
    def width(self) -> float:
        return NARROW_PAGE if self.spans_page else ONE_OF_TWO_COLUMNS


class _Levels(NamedTuple):
    """The widths that a column could use, from the least to the most comfortable."""

    least: float
    whole_words: float
    most_cells: float
    whole_cells: float
    unwrapped: float


@dataclass(frozen=True)
class _Needs:
    index: int
    levels: _Levels
    heading: float
    cells: float


def layouts_of(table: ResultTable) -> list[TableLayout]:
    """Return one layout, or several that each repeat the first column if no page holds them all."""
    first, *others = (_needs(table, index) for index in range(len(table.header)))
    for count in range(1, len(others) + 1):
        size = math.ceil(len(others) / count)
        groups = [[first, *others[at : at + size]] for at in range(0, len(others), size)]
        if all(_fits([each.levels.least for each in group], NARROW_PAGE) for group in groups):
            return list(map(_layout, groups))
    return [_layout([first, *others])]


def _needs(table: ResultTable, index: int) -> _Needs:
    texts = [words_of(Value(table.header[index])), *(words_of(row[index]) for row in table.rows)]
    heading, *cells = (line_width(words) + _ROUNDING for words in texts)
    words = [word for text in texts for word in text]
    widest_cell = max(cells, default=0)
    widest_word = max((word.width for word in words), default=0) + _ROUNDING
    widest_character = max((text_width(char) for word in words for char in word.text), default=0)
    typical_cell = sorted(cells)[int(_MOST * len(cells))] if cells else 0
    least = max(min(max(heading, widest_cell), _MIN_WIDTH), widest_character)
    levels = [
        least,
        min(widest_word, _MAX_WHOLE_WORD),
        max(typical_cell, heading / _HEADING_LINES),
        widest_cell,
        heading,
    ]
    return _Needs(index, _Levels(*accumulate(levels, max)), heading, widest_cell)


def _layout(needs: Sequence[_Needs]) -> TableLayout:
    spans_page = not _fits([each.levels.whole_cells for each in needs], ONE_OF_TWO_COLUMNS)
    narrow = _widths(needs, NARROW_PAGE if spans_page else ONE_OF_TWO_COLUMNS)
    wide = _widths(needs, WIDE_PAGE) if spans_page else narrow
    columns = [
        Column(
            each.index,
            width,
            growth=(widened - width) / (WIDE_PAGE - NARROW_PAGE),
            wraps_heading=each.heading > width + _ROUNDING / 2,
            wraps_cells=each.cells > width + _ROUNDING / 2,
        )
        for each, width, widened in zip(needs, narrow, wide, strict=True)
    ]
    return TableLayout(columns, spans_page)


def _fits(widths: Sequence[float], available: float) -> bool:
    return sum(widths) + COLUMN_GAP * (len(widths) - 1) <= available


def _widths(needs: Sequence[_Needs], available: float) -> list[float]:
    """Share out a width, meeting each level of need in every column before the next level."""
    met, *higher = zip(*(each.levels for each in needs), strict=True)
    for wanted in higher:
        if not _fits(wanted, available):
            return _scaled_down(wanted, met, available)
        met = wanted
    return list(met)


def _scaled_down(wanted: Sequence[float], least: Sequence[float], available: float) -> list[float]:
    """Shrink the wanted widths by one factor until they fit, but none below its least."""

    def scaled(factor: float) -> list[float]:
        return [max(factor * width, floor) for width, floor in zip(wanted, least, strict=True)]

    fitting, too_wide = 0.0, 1.0
    while (too_wide - fitting) * max(wanted) > _ROUNDING:
        middle = (fitting + too_wide) / 2
        if _fits(scaled(middle), available):
            fitting = middle
        else:
            too_wide = middle
    return scaled(fitting)
