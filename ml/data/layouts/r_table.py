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
    r'"[^"\n]+"(?:([ \t,;])"[^"\n]+"(?:\1"[^"\n]+")*+)?[\t,;]*\n(?:"[^"\n]*"([ \t,;]))?'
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
    """Read a table in which every row has a name, and so one cell more than the header."""
    if len(lines) < 2:
        return None
    header, body = lines[0][1], lines[1:]
    # A spreadsheet that saves the table again pads the header, and leaves each name one cell early.
    if not header[-1] and name_key(header[0]) in KNOWN_NAMES:
        header, are_quoted = list(filter(None, header)), False
    width = len(header) + 1
    if not all(len(cells) >= width and not any(cells[width:]) for _, cells in body[:200]):
        return None
    names = [cells[0] for _, cells in body]
    if len(set(names)) < len(names) or not any("".join(cells[width - 1 :]) for _, cells in body):
        return None
    are_quoted_ids = are_quoted and not any(" " in name for name in names)
    if not (are_quoted_ids or _are_row_numbers(names, header)):
        return None
    request.note("each row has one cell more than the header, so its first holds row names.")
    table = table_with_header(request, [_ROW_NAMES, *header], body)
    return replace(table, layout=ToolLayout("R", metadata=[_ROW_NAMES]))


def _are_row_numbers(names: list[str], header: list[str]) -> bool:
    """Tell row numbers from a column of ids or labels, beside texts that hold the delimiter."""
    is_a_header = all(re.fullmatch(r"[^\W\d][\w.]*", name) for name in header)
    are_numbers = all(re.fullmatch(r"[1-9][0-9]*", name) for name in names)
    are_enough = len(names) > 2 or names == ["1", "2"][: len(names)]
    return is_a_header and not is_id_name(header[0]) and are_numbers and are_enough
