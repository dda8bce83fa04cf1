"""MTurk's batch results, in which a row is one worker's assignment.

`Input.` columns hold what the requester uploaded, and `Answer.` columns what the worker filled in.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from os.path import commonprefix
from typing import Any

from ...errors import InputError, map_rows, quoted
from ..guessing import named_pair
from ..limits import check_table
from ..table import ReadRequest, Row, Table, ToolLayout, cell_text, name_key

SIGNATURE = ("WorkerId", "HITId")

_METADATA = re.compile(
    r"(?i)HIT(Type)?Id|Title|Description|Keywords|Reward|MaxAssignments|Requester\w+|Expiration"
    r"|NumberOfSimilarHITs|WorkerId|Assignment\w+|\w+(Time|InSeconds|ApprovalRate)|Approve|Reject"
)
_STATUSES = ("submitted", "approved", "rejected")
_PACKED = "Answer.taskAnswers"
_PAIR = "both texts"

Columns = dict[str, list[str]]


def is_batch(table: Table) -> bool:
    """Return whether the table has MTurk's own columns, which are often deleted before sharing."""
    return {*map(name_key, SIGNATURE)} <= {*map(name_key, table.header or ())}


def read(request: ReadRequest, table: Table) -> Table | None:
    header = table.header or []
    inputs = [name for name in header if name.lower().startswith("input.")]
    is_whole = is_batch(table)
    if not is_whole and not {"Input", "Answer"} <= {name.partition(".")[0] for name in header}:
        return None
    answers = {n: table.column(i) for i, n in enumerate(header) if n.lower().startswith("answer.")}
    if answers.pop(_PACKED, None):
        answers |= _unpacked(table)
    answers = _with_choices(answers)
    table = table.with_columns({name: c for name, c in answers.items() if name not in header})
    # MTurk writes {} for a text box that was left empty.
    rows = [row._replace(cells=["" if c == "{}" else c for c in row.cells]) for row in table.rows]
    buttons = {name for name in header if name.lower().startswith("answer.")} - {*answers}
    metadata = {*filter(_METADATA.fullmatch, header), *buttons}
    roles = {
        "text": [name for name in header if name not in {*metadata, *answers}] or [*answers],
        "answer": [*dict.fromkeys(re.sub(r"[._-]?\d+$", "", name) for name in answers)],
        "item": ["Input.id", _PAIR, "Input.text", "HITId"],
        "seconds": ["WorkTimeInSeconds"],
    }
    layout = ToolLayout("MTurk", roles, metadata, prefix=inputs[0][:6] if inputs else "")
    table = replace(table, rows=rows, layout=layout)
    return _for_scoring(table) if request.for_scoring and is_whole else table


def _for_scoring(table: Table) -> Table:
    """Add the reasons for exclusion, and a column that tells pairs of texts apart."""
    keys = [name_key(name) for name in table.header or ()]

    def exclusion(row: Row) -> str:
        if (cell := row.cells[keys.index("assignmentstatus")] or "").casefold() not in _STATUSES:
            raise InputError(
                f"{table.path}, {row.place}: AssignmentStatus is {quoted([cell])}, not Submitted, "
                "Approved or Rejected. Have this row's cells shifted?"
            )
        return "rejected on MTurk" if cell.casefold() == "rejected" else ""

    pair = named_pair(table, range(table.width))
    # With numbered answers, `text1` and `text2` are two items and not a pair.
    if pair and not any(re.fullmatch(r"answer\..*2", key) for key in keys):
        texts = [" / ".join(both) for both in zip(*map(table.column, pair), strict=True)]
        workers = table.column(table.index("WorkerId"))
        if len(set(zip(workers, texts, strict=True))) == len(texts):
            table = table.with_columns({_PAIR: texts})
    if "assignmentstatus" not in keys:
        return table
    return replace(table, layout=replace(table.layout, exclusions=map_rows(exclusion, table.rows)))


def _unpacked(table: Table) -> Columns:
    """Return the fields of a form that was stored as JSON in one cell."""

    def fields(name: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from fields(f"{name}.{key}", inner)
        elif isinstance(value, list) and len(value) == 1:
            yield from fields(name, value[0])
        elif value is not None:
            yield name, value if isinstance(value, str) else json.dumps(value)

    def form(row: Row) -> dict[str, str]:
        try:
            found = list(fields("Answer", json.loads(row.cells[at] or "{}")))
        except (ValueError, RecursionError):
            raise InputError(f"{table.path}, {row.place}: {_PACKED} is not valid JSON.") from None
        return {
            cell_text(table.path, row.place, k): cell_text(table.path, row.place, v)
            for k, v in found
        }

    at = table.index(_PACKED)
    forms = map_rows(form, table.rows)
    names = dict.fromkeys(name for each in forms for name in each)
    check_table(table.path, len(forms), len(names))
    return {name: [each.get(name, "") for each in forms] for name in names}


def _with_choices(answers: Columns) -> Columns:
    """Give each question one column, in place of `Answer.q.label` or a column for each button.

    A radio button's column is `Answer.NAME.VALUE`, and holds true or false. The buttons of a
    question either share a name, or each have their own with the value `on`.
    """
    plain, by_name = Columns(), defaultdict[str, Columns](dict)
    for column, cells in answers.items():
        name, dot, value = column[len("Answer.") :].partition(".")
        if column.lower().endswith(".on") and dot:
            name, value = column[len("Answer.") : -len(".on")], "on"
        if dot and {cell.lower() for cell in cells} <= {"true", "false", ""}:
            by_name[name][value] = cells
        else:
            plain[f"Answer.{name}" if value.lower() == "label" else column] = cells
    questions = {name: buttons for name, buttons in by_name.items() if len(buttons) > 1}
    single = {
        name if value == "on" else value: cells
        for name, buttons in by_name.items()
        for value, cells in (buttons.items() if len(buttons) == 1 else ())
    }
    questions = _questions_of(single) | questions
    return {f"Answer.{name}": _ticked(buttons) for name, buttons in questions.items()} | plain


def _questions_of(buttons: Columns) -> dict[str, Columns]:
    """Group the buttons that have their own names, such as `yes`, `q1_yes` and `no2`."""
    if not buttons:
        return {}
    # A box that everyone ticked, as for consent, is no choice beside buttons that vary.
    varying = {n: cells for n, cells in buttons.items() if {*map(str.lower, cells)} != {"true"}}
    buttons = varying if all(_ticked(varying) or [""]) else buttons
    if not any("|" in cell for cell in _ticked(buttons)):
        shared = re.sub(r"[^._-]*$", "", commonprefix(list(buttons)))
        return {shared[:-1] or "choice": {n.removeprefix(shared): c for n, c in buttons.items()}}
    questions = defaultdict[str, Columns](dict)
    for name, cells in buttons.items():
        if found := re.fullmatch(r"(\D*\d+|[^.]+(?=\.))[._-](.+)", name):
            questions[found[1]][found[2]] = cells
        elif found := re.fullmatch(r"(\D+?)[_-]?(\d+)", name):
            questions[f"choice{found[2]}"][found[1]] = cells
        else:
            questions["choice"][name] = cells
    return questions


def _ticked(buttons: Columns) -> list[str]:
    """Return each row's ticked button. Several are joined by bars, and then match no class."""
    return [
        "|".join(name for name, cell in zip(buttons, row, strict=True) if cell.lower() == "true")
        for row in zip(*buttons.values(), strict=True)
    ]
