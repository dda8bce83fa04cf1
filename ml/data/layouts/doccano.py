"""doccano's exports for text classification, in which each text has a list of labels."""

from dataclasses import replace

from ..table import ReadRequest, Row, Table, ToolLayout


def read(request: ReadRequest, table: Table) -> Table | None:
    header = table.header or []
    text = next((name for name in ("text", "data") if name in header[:2]), None)
    label = next((name for name in ("label", "cats") if name in header), None)
    if "id" not in header[:2] or not text or not label:
        return None
    at = header.index(label)
    has_lists = at in table.rows[0].lists
    if not (has_lists or "Comments" in header) or table.rows[0].cells[header.index(text)] is None:
        return None
    known = set(table.column(at))
    rows = table.rows if has_lists else [_with_labels_split(r, at, known) for r in table.rows]
    layout = ToolLayout("doccano", {"text": [text], "label": [label]}, ["id", "Comments"])
    return replace(table, rows=rows, layout=layout)


def _with_labels_split(row: Row, at: int, known: set[str]) -> Row:
    """Split labels that CSV joins by `#`. One must occur alone too, or `#` is part of a name."""
    if (
        len(labels := (row.cells[at] or "").split("#")) < 2
        or not all(labels)
        or known.isdisjoint(labels)
    ):
        return row
    return Row(row.place, [*row.cells[:at], None, *row.cells[at + 1 :]], {at: labels})
