"""Our own annotations.csv, which a later study can use as its items."""

from dataclasses import replace

from ..files import format_of
from ..table import ReadRequest, Table, ToolLayout
from ..writing import unescape_formula

_SIGNATURE = {"item", "label", "annotators", "agreement", "gold"}


def read(request: ReadRequest, table: Table) -> Table | None:
    if format_of(request.path) != ".csv" or not {*(table.header or ())} >= _SIGNATURE:
        return None
    # The export's apostrophes keep a spreadsheet from running a text as a formula.
    rows = [r._replace(cells=[c and unescape_formula(c) for c in r.cells]) for r in table.rows]
    return replace(
        table, rows=rows, layout=ToolLayout("secondguess", {"label": ["label"]}, _SIGNATURE)
    )
