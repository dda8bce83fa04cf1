"""The JSON that pandas writes with `orient="split"`: the columns' names apart from the rows."""

from ...errors import InputError, map_rows
from ..json_records import PlacedRecord, row_of
from ..limits import check_table
from ..table import ReadRequest, Row, Table, ToolLayout, cell_text, plain_text


def read(request: ReadRequest, documents: list[PlacedRecord]) -> Table | None:
    frame, path = documents[0][1] if len(documents) == 1 else None, request.path
    if not isinstance(frame, dict) or frame.keys() - {"index"} != {"columns", "data"}:
        return None
    columns, data = frame["columns"], frame["data"]
    if not (isinstance(columns, list) and isinstance(data, list) and columns):
        return None
    if not all(isinstance(values, list) for values in data):
        return None
    check_table(path, len(data), len(columns))

    def row(numbered: tuple[int, list[object]]) -> Row:
        place, values = f"record {numbered[0]}", numbered[1]
        if len(values) != len(columns):
            raise InputError(
                f"{path}, {place}: has {len(values)} values for {len(columns)} columns."
            )
        return row_of(path, place, values)

    # A column with several levels has a list for its name.
    levels = [name if isinstance(name, list) else [name] for name in columns]
    header = [cell_text(path, "a column's name", ".".join(map(plain_text, n))) for n in levels]
    return Table(path, header, map_rows(row, enumerate(data, 1)), ToolLayout("pandas"))
