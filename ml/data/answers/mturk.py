"""MTurk's batch results, in which a row is one worker's assignment."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...errors import InputError, quoted
from ..table import Row, Table, name_key
from .columns import Format, find

REQUIRED_COLUMNS = ("WorkerId", "HITId")

_STATUSES = ("submitted", "approved", "rejected")
_PACKED = "Answer.taskAnswers"

Assignment = dict[str, str]


def is_batch(table: Table) -> bool:
    return {name_key(mark) for mark in REQUIRED_COLUMNS} <= set(map(name_key, table.header or ()))


def prepare_batch(
    table: Table, form: Format, pseudonyms: dict[str, str], notes: list[str]
) -> tuple[Table, Format]:
    """Return the batch as a table of plain cells, and a format that names MTurk's own columns."""
    worker = table.index("WorkerId")
    status, packed = (find(table, name).get(None) for name in ("AssignmentStatus", _PACKED))
    assignments = []
    for row in table.rows:
        where, cells = f"{table.path}, {row.place}", [cell or "" for cell in row.cells]
        if cells[worker]:
            cells[worker] = pseudonyms.setdefault(cells[worker], f"worker{len(pseudonyms) + 1}")
        assignment = dict(zip(table.header or (), cells, strict=True))
        if status is not None:
            assignment["exclusion"] = _exclusion(where, cells[status])
        if packed is not None:
            assignment |= _unpacked(where, assignment.pop((table.header or [])[packed]))
        assignments.append(
            {name: "" if cell == "{}" else cell for name, cell in assignment.items()}
        )
    _choose_radios(assignments)
    header = list(dict.fromkeys(name for assignment in assignments for name in assignment))
    rows = [
        Row(row.place, [assignment.get(name, "") for name in header])
        for row, assignment in zip(table.rows, assignments, strict=True)
    ]
    plain = Table(table.path, header, rows)
    notes.append(f"{table.path}: read as an MTurk batch. Workers are numbered as they appear.")
    return plain, _format(plain, form, notes)


def _format(table: Table, form: Format, notes: list[str]) -> Format:
    def lacks(field: str) -> bool:
        return field not in {*form.columns, *form.values} and not find(table, field)

    columns, values = {"annotator": "WorkerId"}, {}
    if lacks("seconds") and find(table, "WorkTimeInSeconds"):
        columns["seconds"] = "WorkTimeInSeconds"
    if lacks("item"):
        columns["item"] = next(n for n in ("Input.id", "Input.text", "HITId") if find(table, n))
        notes.append(f"{table.path}: items are told apart by {columns['item']}.")
    if lacks("condition"):
        values["condition"] = table.path.stem
        notes.append(f"{table.path}: has no condition, so it is named for the file.")
    asked = {n.rstrip("0123456789") for n in table.header or () if n.lower().startswith("answer.")}
    if lacks("answer") and len(asked) == 1:
        columns["answer"] = asked.pop()
    return replace(form, columns={**columns, **form.columns}, values={**values, **form.values})


def _exclusion(where: str, status: str) -> str:
    if status.casefold() not in _STATUSES:
        raise InputError(
            f"{where}: AssignmentStatus is {quoted([status])}, not Submitted, Approved or "
            "Rejected. Have this row's cells shifted?"
        )
    return "rejected on MTurk" if status.casefold() == "rejected" else ""


def _unpacked(where: str, text: str) -> Assignment:
    """Return the fields of a form that was stored as JSON in one cell."""

    def fields(name: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from fields(f"{name}.{key}", inner)
        elif isinstance(value, list) and len(value) == 1:
            yield from fields(name, value[0])
        elif value is not None:
            yield name, value.strip() if isinstance(value, str) else json.dumps(value)

    try:
        return dict(fields("Answer", json.loads(text or "{}")))
    except (ValueError, RecursionError):
        raise InputError(f"{where}: {_PACKED} is not valid JSON.") from None


def _choose_radios(assignments: list[Assignment]) -> None:
    """Give `Answer.x` the choice held in `Answer.x.label`, or in `Answer.x.CHOICE` as true."""
    names = dict.fromkeys(name for assignment in assignments for name in assignment)
    groups = defaultdict(list)
    for name in names:
        if name.lower().startswith("answer.") and name.count(".") == 2:
            groups[name.rpartition(".")[0]].append(name)
    for group, members in groups.items():
        for assignment in assignments if group not in names else ():
            cells = {name.rpartition(".")[2]: assignment.pop(name, "") for name in members}
            ticked = [choice for choice, cell in cells.items() if cell.lower() == "true"]
            assignment[group] = cells["label"] if list(cells) == ["label"] else "|".join(ticked)
