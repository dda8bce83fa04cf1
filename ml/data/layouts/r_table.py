"""The output of R's `write.table`, whose header has no cell for the row names."""

import re
from dataclasses import replace

from ..delimited import split_lines
from ..headers import Line, table_from_lines, table_with_header
from ..table import Layout, ReadRequest, Table

_ROW_NAMES = "row names"
_QUOTED_TOP = re.compile(
    r'"[\w.]+"(?:([ \t,;])"[\w. -]+"(?:\1"[\w. -]+")*+)?\n(?:"[^"\n]*"([ \t,;]))?'
)
# In CSV quoting, a quote that a letter follows never stands alone inside a cell.
_ESCAPED_QUOTE = re.compile(r'\\"[^"\t\n,;]')


def read_quoted(request: ReadRequest, text: str) -> Table | None:
    """Read a table with R's default quoting, in which a backslash escapes a quote."""
    if not (top := _QUOTED_TOP.match(text)) or not (delimiter := top[1] or top[2]):
        return None
    if has_escapes := _ESCAPED_QUOTE.search(text):
        text = text.replace('\\"', '""')
    # The notes are kept only if the file turns out to be R's.
    lines = split_lines(replace(request, notes=[]), text, delimiter)
    table = read_row_names(request, lines, are_quoted=bool(top[2]))
    if not table and (has_escapes or top[1] == " "):
        table = replace(table_from_lines(request, lines), layout=Layout("R"))
    return table


def read_row_names(
    request: ReadRequest, lines: list[Line], *, are_quoted: bool = False
) -> Table | None:
    """Read a table in which every row has a name, and so one cell more than the header.

    Names without quotes must be numbers, or a text that holds the delimiter could pass for one.
    """
    if len(lines) < 2 or any(len(cells) != len(lines[0][1]) + 1 for _, cells in lines[1:200]):
        return None
    body = lines[1:]
    names = {cells[0] for _, cells in body if are_quoted or cells[0].isdecimal()}
    if len(names) < len(body) or not any(cells[-1] for _, cells in body):
        return None
    if lines[0][1][0].isdecimal() or (len(lines[0][1]) == 1 and " " in lines[0][1][0]):
        return None
    request.note("each row has one cell more than the header, so its first holds row names.")
    table = table_with_header(request, [_ROW_NAMES, *lines[0][1]], body)
    return replace(table, layout=Layout("R", metadata=[_ROW_NAMES]))
