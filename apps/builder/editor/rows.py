"""The controls of the form's lists: questions, checks, conditions and their blocks."""

from typing import Any

from django.utils.text import capfirst

from ml.pages.blocks import BLOCKS
from ml.pages.phrases import PHRASES
from ml.pages.questions import QUESTION_KINDS
from ml.pages.questions.base import Question
from ml.study.conditions import ConditionSettings, ShowEntry, check_condition_name, nameable_blocks
from ml.study.extras import DEMOGRAPHICS, READY_MADE
from ml.study.fieldwork import Comprehension

from .controls import (
    CheckboxControl,
    Control,
    LinesControl,
    RowsControl,
    SelectControl,
    SelectOption,
    TableControl,
    TextControl,
    as_list,
    as_table,
    one_line,
)
from .generating import choice_titles, recast, table_for
from .offers import FormOffers
from .values import FILE_SOURCE, Values, question_row, unused_name

_LONGEST_OPTION = 70


def offer_pairs(
    table: TableControl, key: str, noun: str, name: Control, value: Control
) -> RowsControl:
    """Show a table whose keys are the researcher's own as a list of names and values."""
    name.is_required = value.is_required = True
    row = TableControl(controls={"key": name, "value": value})
    return recast(table, key, RowsControl, noun=noun, row=lambda _: row, unique_key="key")


def ready_made_questions() -> list[SelectOption]:
    rows = map(question_row, (*READY_MADE, *DEMOGRAPHICS))
    return [SelectOption(r, r.get("question") or PHRASES[f"extra_{r['name']}"]) for r in rows]


def new_question(rows: list[Any]) -> Values:
    return {"name": unused_name("question_", rows, "name"), "when": "end"}


def question_table(value: Any) -> TableControl:
    row = as_table(value)
    kinds = {name: kind for name, kind in QUESTION_KINDS.items() if kind.is_extra}
    kind = kinds.get(str(row.get("kind")), kinds["scale"])
    table = table_for(kind, kind.defaults)
    titles = choice_titles(Question.model_fields["kind"])
    options = [SelectOption(name, titles.get(name, capfirst(name))) for name in kinds]
    recast(table, "kind", SelectControl, options=options, redraws=True)
    is_ready_made = str(row.get("name")) in READY_MADE
    table.controls["question"].default = PHRASES[f"extra_{row['name']}"] if is_ready_made else None
    table.controls["question"].is_required = not is_ready_made
    order = [
        "question",
        "kind",
        "when",
        *(key for key, control in table.controls.items() if control.is_required and key != "name"),
        *(k for k in table.controls if k not in Question.model_fields),
    ]
    table.controls = {key: table.controls[key] for key in [*order, *table.controls]}
    others = {key for each in kinds.values() for key in each.model_fields}
    table.ruled_out = others - kind.model_fields.keys()
    return table


def comprehension_table(value: Any) -> TableControl:
    table = table_for(Comprehension)
    options = [
        SelectOption(each, one_line(each)) for each in as_list(as_table(value).get("choices"))
    ]
    recast(table, "answer", SelectControl, options=options, follows="choices")
    recast(table, "only", SelectControl, blank="Ask everyone")
    return table


def phrase_table(value: Any, taken: list[Any]) -> TableControl:
    """Return the controls of a reworded phrase. Only a new row lists the phrases to choose from."""
    if phrase := PHRASES.get(str(as_table(value).get("key"))):
        own = TextControl(title="Your wording", help=f"It replaces: {phrase}", is_long=True)
        own.is_required = True
        return TableControl(controls={"value": own})
    options = [
        SelectOption(k, f"{text[:_LONGEST_OPTION]} ({k})")
        for k, text in PHRASES.items()
        if k not in taken
    ]
    key = SelectControl(title="Phrase to reword", options=options, redraws=True, is_required=True)
    return TableControl(controls={"key": key})


def new_condition(rows: list[Any]) -> Values:
    name = unused_name("Condition", rows, "id", "name")
    return {"id": name, "name": name, "show": [{"source": "block:output"}]}


def condition_table(value: Any, offers: FormOffers, items_file: Any) -> TableControl:
    table = table_for(ConditionSettings)
    offers.offer_columns(table, items_file, "output", "confidence")
    recast(
        table,
        "show",
        RowsControl,
        noun="block",
        row=lambda row: _block_table(row, offers, items_file),
        new_row=lambda _: {"source": "block:text"},
    )
    offer_pairs(table, "factors", "factor", TextControl(title="Factor"), TextControl(title="Level"))
    recast(table, "hide_classes", CheckboxControl, redraws=True)
    name = TextControl(
        title="Name of the condition",
        help="Letters, digits, - and _. Annotators do not see it.",
        is_required=True,
        check=check_condition_name,
    )
    controls = {"name": name, "show": table.controls["show"]}
    for key, control in table.controls.items():
        controls[key] = control
        if key == "hide_classes":
            controls["hidden_words"] = LinesControl(title="Other words to hide")
    ruled_out = set() if as_table(value).get("hide_classes") else {"hidden_words"}
    return TableControl(controls=controls, ruled_out=ruled_out, first_advanced="description")


def _block_table(value: Any, offers: FormOffers, items_file: Any) -> TableControl:
    row, table = as_table(value), table_for(ShowEntry)
    blocks = {name: BLOCKS[name].description or "the item’s text" for name in nameable_blocks()}
    options = [
        *(SelectOption(f"block:{name}", capfirst(text) or "") for name, text in blocks.items()),
        SelectOption(FILE_SOURCE, "Explanations from an uploaded file"),
        *(SelectOption(f"method:{name}", offers.conditions[name].shows) for name in offers.methods),
    ]
    source = SelectControl(title="What is shown", options=options, redraws=True, is_required=True)
    file = row.get("file", items_file)
    offers.offer_files(table, "file")
    column = TextControl(title=table.controls["column"].title, is_required=True)
    table.controls = {"source": source, "column": column, "columns": Control(title="Columns")} | {
        key: control for key, control in table.controls.items() if key != "column"
    }
    table.controls["columns"].help = "One for each answer option, in the same order."
    offers.offer_columns(table, file, "column")
    offers.offer_column_lists(table, file, "columns", noun="column")
    origin, _, name = str(row.get("source")).partition(":")
    block = BLOCKS.get(name) if origin == "block" else None
    if origin == "file":
        table.controls["file"].help, table.controls["file"].is_required = "", True
    reads = block.reads if block else None
    applies = {
        "file": origin != "method" and reads != "item",
        "column": reads == "column",
        "columns": reads == "option_columns",
        "heading": reads != "item",
        "only_output": not block or block.tells_classes_apart or "only_output" in row,
    }
    table.ruled_out = {key for key, is_used in applies.items() if not is_used}
    return table
