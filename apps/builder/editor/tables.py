"""The controls of a whole study file, and the sections in which the page shows them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ml.conditions import abbreviations_spelt_out, condition_title
from ml.explain.registry import built_in_methods
from ml.models.registry import KINDS
from ml.study.analysis_settings import AnalysisSettings
from ml.study.design import Design
from ml.study.edit_settings import LLM_KEYS, MASKED_KEYS, EditSettings
from ml.study.fieldwork import Checks, PageSettings, Practice, Recruiting
from ml.study.protocols import PROTOCOLS
from ml.study.protocols.base import Protocol
from ml.study.schema import ItemSource, StudyFile, TrainSource

from . import rows
from .controls import (
    CheckboxesControl,
    NumberControl,
    NumberListControl,
    RadioControl,
    RowsControl,
    SelectControl,
    SelectOption,
    TableControl,
    TextControl,
    as_table,
)
from .generating import recast, table_for
from .offers import FormOffers
from .values import FOLLOW_UPS, MASKED_EDITS, Values

_OWN_KEYS = list(dict.fromkeys(key for each in PROTOCOLS.values() for key in each.own_keys))
_MODEL_KINDS = {
    "external": "Outputs made elsewhere",
    "none": "No model",
    "huggingface": "A pretrained classifier",
    "llm": "A prompted language model",
    "protolm": "Proto-lm, trained here",
    "mrd": "MRD, trained here",
}


class FormSection(NamedTuple):
    slug: str
    title: str
    """The heading under which the section is folded away. Without one, it is always open."""
    keys: list[str]
    """Dotted keys. `TABLE.*` stands for the table's keys that no section names."""


SECTIONS = [
    FormSection("conditions", "", ["title", "design.conditions"]),
    FormSection("own", "Define your own conditions", ["conditions"]),
    FormSection(
        "protocol",
        "",
        [
            *(f"design.{key}" for key in ("protocol", *_OWN_KEYS)),
            "edits",
            *(f"design.{key}" for key in ("questions", "items", "annotators", "judgements")),
        ],
    ),
    FormSection(
        "pages",
        "Consent, instructions and other pages",
        ["pages.consent", "pages.contact", "pages.instructions", "pages.*"],
    ),
    FormSection("checks", "Comprehension checks, attention checks and exclusions", ["checks.*"]),
    FormSection("practice", "Practice items", ["practice.*"]),
    FormSection("survey", "Survey and extra questions", ["design.extras", "design.random_word"]),
    FormSection(
        "answers",
        "Feedback, time limit, bonus and answer options",
        [
            *(f"design.{key}" for key in ("feedback", "time_limit", "bonus_per_correct")),
            "recruiting.currency",
            "design.*",
        ],
    ),
    FormSection(
        "sampling",
        "A larger pool of items, and sampling",
        ["design.sampling", "design.pool", "seed"],
    ),
    FormSection("recruiting", "Recruiting and completion codes", ["recruiting.*", "simulated"]),
    FormSection("analysis", "Hypotheses and analysis plan", ["analysis.*"]),
    FormSection("items", "Items, columns and classes", ["items.*", "labels"]),
    FormSection("model", "Model and explanation methods", ["model.*", "train", "explain.*"]),
    FormSection(
        "wording", "Language and wording", ["pages.language", "pages.text_language", "phrases"]
    ),
]


def study_table(values: Values, offers: FormOffers) -> TableControl:
    """Return the controls for these values, which decide the keys that apply."""
    table, items_file = table_for(StudyFile), as_table(values.get("items")).get("file")
    tables = {
        "design": _design(values, offers),
        "edits": _edits(as_table(values.get("edits")), offers, items_file),
        "items": _items(offers, items_file),
        "train": _train(as_table(values.get("train")), offers),
        "model": _model(_model_kind(values, offers), offers),
        "explain": TableControl(controls=dict(_methods(offers))),
        "pages": table_for(PageSettings),
        "practice": _practice(as_table(values.get("practice"))),
        "checks": _checks(),
        "recruiting": _recruiting(),
        "analysis": _analysis(),
    }
    for key, each in tables.items():
        each.title, each.help = table.controls[key].title, table.controls[key].help
    table.controls |= tables
    value, name = (
        TextControl(title="Value in the data"),
        TextControl(title="Name that annotators see"),
    )
    rows.offer_pairs(table, "labels", "class", value, name)
    taken = [row.get("key") for row in values.get("phrases", ())]
    recast(
        table,
        "phrases",
        RowsControl,
        noun="phrase",
        row=lambda row: rows.phrase_table(row, taken),
        unique_key="key",
    )
    recast(
        table,
        "conditions",
        RowsControl,
        noun="condition",
        row=lambda row: rows.condition_table(row, offers, items_file),
        new_row=rows.new_condition,
        unique_key="name",
    )
    table.ruled_out = set() if _protocol(values).shows_edits else {"edits"}
    return table


def _protocol(values: Values) -> type[Protocol]:
    design = as_table(values.get("design"))
    return PROTOCOLS.get(str(design.get("protocol")), PROTOCOLS["forward"]).variant(design)


def _model_kind(values: Values, offers: FormOffers) -> str:
    return str(as_table(values.get("model")).get("kind", offers.file.model.get("kind")))


def _design(values: Values, offers: FormOffers) -> TableControl:
    protocol, items = _protocol(values), as_table(values.get("items"))
    defaults = protocol.defaults | protocol.own_keys
    if _model_kind(values, offers) == "none":
        defaults["questions"] = ["accuracy"]
    if items.keys() & {"role", "learning_file"}:
        defaults |= dict.fromkeys(["items", "learning_items"], "All with that role")
    table = table_for(Design, defaults)
    protocols = [SelectOption(name, each.title, each.summary) for name, each in PROTOCOLS.items()]
    recast(table, "protocol", RadioControl, options=protocols, redraws=True)
    recast(table, "sampling", RadioControl)
    recast(table, "choices", RowsControl, noun="graded choice")
    recast(
        table,
        "extras",
        RowsControl,
        noun="question",
        row=rows.question_table,
        new_row=rows.new_question,
        presets=rows.ready_made_questions(),
        unique_key="name",
    )
    own = {row["id"]: row for row in values.get("conditions", ())}
    options = {name: SelectOption(name, o.title, o.shows) for name, o in offers.conditions.items()}
    for key, row in own.items():
        name = str(row.get("name", ""))
        options[key] = SelectOption(key, name, offers.own_descriptions.get(name, "Defined below"))
    recast(
        table,
        "conditions",
        CheckboxesControl,
        options=list(options.values()),
        default=list(dict.fromkeys([*offers.default_conditions, *own])),
        help=abbreviations_spelt_out(options),
    )
    table.controls["within"].redraws = table.controls["judgements"].redraws = True
    table.controls["items"].help = "The number of items that one annotator answers."
    table.ruled_out = {*_OWN_KEYS} - protocol.own_keys.keys()
    table.ruled_out |= {"questions"} if protocol.own_question else set()
    table.ruled_out |= {"annotators"} if "judgements" in as_table(values.get("design")) else set()
    return table


def _edits(edits: Values, offers: FormOffers, items_file: Any) -> TableControl:
    source = edits.get("source", MASKED_EDITS)
    is_written = source == FOLLOW_UPS
    table = table_for(EditSettings, {"balance": not is_written, "mark": not is_written})
    options = [
        SelectOption(MASKED_EDITS, "Words replaced by a masked language model"),
        SelectOption(FOLLOW_UPS, "Follow-ups that a language model writes"),
        *(
            SelectOption(c.value, f"In the file, paired by {c.title}")
            for c in offers.columns(items_file)
        ),
    ]
    first = SelectControl(
        title="The edits are", options=options, default=MASKED_EDITS, redraws=True
    )
    table.controls = {"source": first} | table.controls
    table.first_advanced = "backbone"
    table.ruled_out = {*MASKED_KEYS} if is_written else {*LLM_KEYS}
    if source not in (MASKED_EDITS, FOLLOW_UPS):
        table.ruled_out |= {*MASKED_KEYS, "backbone", "revision"}
    return table


def _items(offers: FormOffers, file: Any) -> TableControl:
    table = table_for(ItemSource)
    offers.offer_files(table, "file", "learning_file")
    columns = ("label", "output", "confidence", "rationale", "role", "word")
    offers.offer_columns(table, file, *columns)
    offers.offer_column_lists(table, file, "text", noun="text column", most=2)
    offers.offer_column_lists(table, file, "options", noun="option column")
    column = offers.column_row(file)(None)
    column.title = "Column"
    rows.offer_pairs(table, "fields", "field", TextControl(title="Heading"), column)
    order = ["file", "text", "fields", "options", *columns, "learning_file", *table.controls]
    table.controls = {key: table.controls[key] for key in order}
    table.controls["role"].redraws = True
    return table


def _train(train: Values, offers: FormOffers) -> TableControl:
    table = table_for(TrainSource)
    offers.offer_files(table, "file")
    offers.offer_columns(table, train.get("file"), "label")
    offers.offer_column_lists(table, train.get("file"), "text", noun="text column", most=2)
    recast(table, "file", SelectControl, title="File of training examples", is_required=False)
    table.ruled_out = set() if train.get("file") else table.controls.keys() - {"file"}
    return table


def _model(name: str, offers: FormOffers) -> TableControl:
    kind = KINDS.get(name, KINDS["none"])
    table = table_for(kind)
    options = [SelectOption(each, _MODEL_KINDS.get(each, each)) for each in KINDS]
    first = SelectControl(title="Kind of model", options=options, default=name, redraws=True)
    table.controls = {"kind": first} | table.controls
    offers.offer_files(table, *table.controls.keys() & {"predictions"})
    others = {key for each in KINDS.values() for key in each.model_fields}
    table.ruled_out = others - kind.model_fields.keys()
    return table


def _methods(offers: FormOffers) -> Iterator[tuple[str, TableControl]]:
    for name, method in built_in_methods().items():
        if name in offers.methods and (table := table_for(method)).controls:
            table.title = f"Settings of {condition_title(name)}"
            yield name, table


def _practice(practice: Values) -> TableControl:
    table = table_for(Practice)
    count = recast(table, "items", NumberControl)
    chosen = NumberListControl(
        title="Rows to practise on",
        help="To choose the practice items yourself, give their row numbers, such as: 3, 7. "
        "The first row under the header is 1.",
        redraws=True,
    )
    row, remark = TextControl(title="Row number"), TextControl(title="Remark", is_long=True)
    rows.offer_pairs(table, "feedback", "remark", row, remark)
    table.controls = {"items": count, "rows": chosen} | table.controls
    table.ruled_out = {"items"} if "rows" in practice else set()
    return table


def _checks() -> TableControl:
    table = table_for(Checks)
    noun = "comprehension check"
    recast(table, "comprehension", RowsControl, noun=noun, row=rows.comprehension_table)
    return table


def _recruiting() -> TableControl:
    table = table_for(Recruiting)
    recast(table, "platform", RadioControl)
    return table


def _analysis() -> TableControl:
    table = table_for(AnalysisSettings)
    recast(table, "looks", NumberListControl, is_single_allowed=True)
    return table
