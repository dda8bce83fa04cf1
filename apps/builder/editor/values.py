"""Converting between a study file and the values that the form holds.

The two differ only where a key has several spellings, or where a table's keys are the researcher's
own. The form holds such a table as a list of rows, so that a key can be blank or repeated while
someone types. The study file then gets that list, which its schema refuses.
"""

from copy import deepcopy
from typing import Any

from ml.pages.blocks import BLOCKS
from ml.pages.questions.base import Question
from ml.study.extras import DEMOGRAPHICS, READY_MADE, with_demographics_spelt_out
from ml.study.signals import SIGNALS

from .controls import as_list, as_table

Values = dict[str, Any]

MASKED_EDITS, FOLLOW_UPS = "(masked)", "(follow-ups)"
FILE_SOURCE = "file:"

_SHORTHAND = ("file", "method", "show_output")


def form_values(document: Values) -> Values:
    values = deepcopy(document)
    design, practice = as_table(values.get("design")), as_table(values.get("practice"))
    for table, key in _named_tables(values):
        table[key] = _rows(table[key])
    if "extras" in design:
        design["extras"] = list(map(question_row, with_demographics_spelt_out(design["extras"])))
    if isinstance(practice.get("items"), list):
        practice["rows"] = practice.pop("items")
    if isinstance((checks := as_table(values.get("checks"))).get("signals"), bool):
        checks["signals"] = list(SIGNALS) * checks["signals"]
    if edits := as_table(values.get("edits")):
        kind = FOLLOW_UPS if edits.get("kind") == "llm" else MASKED_EDITS
        edits["source"] = edits.pop("pair", kind)
    if isinstance(own := values.get("conditions"), dict):
        own = [{"name": name, **as_table(table)} for name, table in own.items()]
    if own is not None:
        values["conditions"] = []
        for row in as_list(own):
            values["conditions"].append(_condition_row(as_table(row), values["conditions"]))
    return values


def study_document(form: Values) -> Values:
    values = deepcopy(form)
    design, practice = as_table(values.get("design")), as_table(values.get("practice"))
    for table, key in _named_tables(values):
        table[key] = _table(table[key])
    for row in map(as_table, as_list(design.get("extras"))):
        # A question that is given a ready-made one's name keeps the settings that the form shows.
        for key in READY_MADE.get(str(row.get("name")), ()):
            row.setdefault(key, Question.model_fields[key].default)
    if "rows" in practice:
        practice["items"] = practice.pop("rows")
    if "source" in (edits := as_table(values.get("edits"))):
        _set_edit_source(edits, edits.pop("source"))
    if not as_table(values.get("train")).get("file"):
        values.pop("train", None)
    if rows := values.pop("conditions", None):
        names = {row["id"]: row.get("name", "") for row in rows}
        if "conditions" in design:
            design["conditions"] = [names.get(str(n), n) for n in as_list(design["conditions"])]
        tables = [_condition_table(row) for row in rows]
        is_named = _are_distinct(list(names.values()))
        values["conditions"] = {each.pop("name"): each for each in tables} if is_named else tables
    return values


def question_row(extra: Any) -> Values:
    """Return an extra question as a table, with the keys of a ready-made one written out."""
    row = {"name": extra} if isinstance(extra, str) else as_table(extra)
    name = str(row.get("name"))
    demographic = {} if row.get("question") else DEMOGRAPHICS.get(name, {})
    return deepcopy(READY_MADE.get(name, demographic)) | row


def unused_name(stem: str, rows: list[Any], *keys: str) -> str:
    taken = [as_table(row).get(key) for row in rows for key in keys]
    names = (f"{stem}{len(rows) + more}" for more in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _named_tables(values: Values) -> list[tuple[Values, str]]:
    places = [
        (values, "labels"),
        (values, "phrases"),
        (as_table(values.get("items")), "fields"),
        (as_table(values.get("practice")), "feedback"),
    ]
    return [(table, key) for table, key in places if key in table]


def _rows(table: Any) -> list[Values]:
    if isinstance(table, dict):
        return [{"key": key, "value": value} for key, value in table.items()]
    return list(map(as_table, as_list(table)))


def _table(rows: list[Values]) -> Values | list[Values]:
    if not _are_distinct([row.get("key") for row in rows]):
        return rows
    return {row["key"]: row.get("value", "") for row in rows}


def _are_distinct(keys: list[Any]) -> bool:
    return all(key and isinstance(key, str) for key in keys) and len({*keys}) == len(keys)


def _set_edit_source(edits: Values, source: Any) -> None:
    if source == FOLLOW_UPS:
        edits["kind"] = "llm"
    elif source != MASKED_EDITS:
        edits.pop("kind", None)
        edits["pair"] = source
    elif edits.get("kind") == "llm":
        del edits["kind"]


def _condition_row(table: Values, earlier: list[Values]) -> Values:
    """Return a condition's row. `design.conditions` refers to its `id`, which survives renaming."""
    name = str(table.get("name", ""))
    is_free = name and all(row["id"] != name for row in earlier)
    row = table | {"id": name if is_free else unused_name("(unnamed)", earlier, "id")}
    row["has_shorthand"] = "show" not in table
    row["show"] = list(map(_block_row, as_list(table.get("show", _shorthand_entries(table)))))
    if "factors" in row:
        row["factors"] = _rows(row["factors"])
    if isinstance(row.get("hide_classes"), list):
        row |= {"hidden_words": row["hide_classes"], "hide_classes": True}
    return row


def _condition_table(row: Values) -> Values:
    table = {k: v for k, v in row.items() if k not in ("id", "has_shorthand", "hidden_words")}
    table["show"] = list(map(_block_table, row.get("show", [])))
    if row.get("has_shorthand") and table["show"] == _shorthand_entries(row):
        del table["show"]
    else:
        table = {key: value for key, value in table.items() if key not in _SHORTHAND}
    if "factors" in table:
        table["factors"] = _table(table["factors"])
    if "hidden_words" in row:
        table["hide_classes"] = row["hidden_words"]
    return table


def _shorthand_entries(condition: Values) -> list[Values]:
    explanation: Values = {key: condition[key] for key in ("file", "method") if key in condition}
    return [explanation] * bool(explanation) + [{"block": "output"}] * bool(
        condition.get("show_output")
    )


def _block_row(entry: Any) -> Values:
    """Return an entry of `show`, with one `source` that stands for its block or method."""
    if isinstance(entry, str):
        entry = {"block" if entry in BLOCKS else "file" if "." in entry else "method": entry}
    row = dict(as_table(entry))
    if isinstance(row.get("column"), list):
        columns = row.pop("column")
        row |= {"column": columns[0]} if len(columns) == 1 else {"columns": columns}
    if "method" in row:
        row["source"] = f"method:{row.pop('method')}"
    elif "block" in row:
        row["source"] = f"block:{row['block']}"
    else:
        row["source"] = FILE_SOURCE if "file" in row and "column" not in row else "block:text"
    return row


def _block_table(row: Values) -> Values:
    table = {key: value for key, value in row.items() if key not in ("source", "block", "columns")}
    key, _, name = row.get("source", "").partition(":")
    # A column without a block is text. That spelling is kept, since the fingerprint has it.
    if name and (name != "text" or "block" in row or "column" not in row):
        table = {key: name} | table
    return table | ({"column": row["columns"]} if "columns" in row else {})
