"""The output of R's `write.table`, whose header has no cell for the row names."""

import re
from dataclasses import replace

from ..column_kinds import is_id_name
from ..delimited import split_lines
from ..guessing import KNOWN_NAMES
from ..headers import Line, table_from_lines, table_with_header
from ..table import ReadRequest, Table, ToolLayout, name_key

_ROW_NAMES = "row names"
_QUOTED_TOP = re.compile(
    r'"[\w.]+"(?:([ \t,;])"[\w. -]+"(?:\1"[\w. -]+")*+)?[\t,;]*\n(?:"[^"\n]*"([ \t,;]))?'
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
        table = replace(table_from_lines(request, lines), layout=ToolLayout("R"))
    return table


def read_row_names(
    request: ReadRequest, lines: list[Line], *, are_quoted: bool = False
) -> Table | None:
    """Read a table in which every row has a name, and so one cell more than the header.

    Names without quotes must be numbers, or a text that holds the delimiter could pass for one.
    """
    if len(lines) < 2:
        return None
    header, body = lines[0][1], lines[1:]
    # A spreadsheet that saves the table again pads the header, and leaves each name one cell early.
    is_padded = not header[-1] and (are_quoted or name_key(header[0]) in KNOWN_NAMES)
    while is_padded and not header[-1]:
        header = header[:-1]
    width = len(header) + 1
    if not all(len(cells) >= width and not any(cells[width:]) for _, cells in body[:200]):
        return None
    names = {cells[0] for _, cells in body if are_quoted or cells[0].isdecimal()}
    if len(names) < len(body) or not any("".join(cells[width - 1 :]) for _, cells in body):
        return None
    # These are a row of data, a title, and the header of a table whose first column is its own ids.
    is_title = len(header) == 1 and " " in header[0]
    has_ids = is_id_name(header[0]) and not (are_quoted or body[0][1][1].isdecimal())
    if header[0].isdecimal() or is_title or has_ids:
        return None
    request.note("each row has one cell more than the header, so its first holds row names.")
    table = table_with_header(request, [_ROW_NAMES, *header], body)
    return replace(table, layout=ToolLayout("R", metadata=[_ROW_NAMES]))
