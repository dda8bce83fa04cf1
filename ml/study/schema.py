"""The study file's keys. docs/study-file.md describes them."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from ..conditions import CONDITIONS, LATER_CONDITIONS, PREFERENCE
from ..data.labels import label_key
from ..data.limits import MAX_CONDITIONS, MAX_FIELDS
from ..data.table import Column, name_key
from ..errors import suggestion
from ..explain.plugins import installed
from ..pages.phrases import check_phrases
from ..settings import Count, Seed, Settings, setting
from ..validators import DISTINCT, LIST, NOT_BLANK, ColumnName, EncodingName, LabelValues, distinct
from .analysis_settings import AnalysisSettings
from .combinations import check_combination
from .conditions import Condition, ConditionSettings, built_in_conditions, check_condition_name
from .design import Design
from .edit_settings import EditSettings
from .factors import Cells, check_cells, factorial_cells
from .fieldwork import Checks, PageSettings, Practice, Recruiting
from .protocols import PROTOCOLS
from .protocols.base import Protocol

_TextColumns = Annotated[list[ColumnName], Field(max_length=2), LIST, DISTINCT]
_Heading = Annotated[str, Field(max_length=300), NOT_BLANK]


class DataSource(Settings):
    file: str = setting(..., "File", "A file on the project’s Data tab.")
    encoding: EncodingName | None = setting(
        None, "Text encoding", "Such as utf-8. If this is empty, the encoding is detected."
    )
    skip_labels: LabelValues | None = setting(
        None, "Values that mean “no gold label”", "Rows with these values are left out."
    )


class TrainSource(DataSource):
    text: _TextColumns | None = setting(
        None,
        "Text columns",
        "One column, or two for pairs. A language model’s examples use the items’ columns by "
        "default.",
    )
    label: ColumnName = setting(..., "Column of gold labels")
    rows: Count | None = setting(None, "Rows to sample", "If this is empty, all rows are used.")
    without_items: bool = setting(
        False, "Leave out rows that are also items", "One file can then serve for both."
    )


class ItemSource(DataSource):
    text: _TextColumns | None = setting(
        None, "Text columns", "One column, or two for pairs of texts."
    )
    label: ColumnName | None = setting(
        None, "Column of gold labels", "The correct answer to each item."
    )
    rows: Count | None = setting(None, "Rows to sample", "If this is empty, all rows are used.")
    output: ColumnName | None = setting(
        None, "Column of model outputs", "For a model that ran elsewhere."
    )
    rationale: ColumnName | None = setting(
        None,
        "Column of human rationales",
        "Words that people marked, to compare explanations with.",
    )
    fields: (
        Annotated[dict[_Heading, ColumnName], Field(min_length=1, max_length=MAX_FIELDS)] | None
    ) = setting(
        None,
        "Fields with headings",
        "Use these in place of text columns to show each column under a heading.",
    )
    options: (
        Annotated[list[ColumnName], Field(min_length=2, max_length=MAX_FIELDS), DISTINCT] | None
    ) = setting(
        None,
        "Columns of answer options",
        "For multiple-choice items, each of which has its own options.",
    )
    confidence: ColumnName | None = setting(None, "Column of the model’s confidence")
    role: ColumnName | None = setting(
        None,
        "Column of roles",
        "Each cell says judge, learn or practice. Items are then used as given, and not sampled.",
    )
    learning_file: str | None = setting(
        None, "File of items to learn from", "An alternative to a column of roles."
    )
    word: ColumnName | None = setting(
        None, "Column of the word to ask about", "It replaces {word} in an extra question."
    )

    @property
    def text_columns(self) -> list[Column]:
        return self.text or list((self.fields or {}).values())

    @property
    def headings(self) -> list[str]:
        return list(self.fields or ())

    @property
    def has_roles(self) -> bool:
        return self.role is not None or self.learning_file is not None

    @model_validator(mode="after")
    def _names_each_column_once(self) -> Self:
        if (self.text is None) == (self.fields is None):
            raise ValueError("give either text or fields, which names the columns to show.")
        if self.role is not None and self.learning_file is not None:
            raise ValueError("give role or learning_file, not both.")
        if self.skip_labels and self.label is None:
            raise ValueError("skip_labels needs label, the column of those values.")
        if self.has_roles and self.rows:
            raise ValueError("rows draws a sample, but items with roles are used as given.")
        shown = [*self.text_columns, *(self.options or ())]
        for key in ("label", "output"):
            if getattr(self, key) in (self.options or ()):
                raise ValueError(f"the {key}'s column cannot be one of the options.")
        distinct(shown)
        return self


def check_labels(labels: dict[str, str]) -> None:
    if len(labels) < 2:
        raise ValueError("a study needs at least two labels.")
    for spellings in (labels.keys(), labels.values()):
        if "" in distinct([label_key(spelling) for spelling in spellings]):
            raise ValueError("a label's value and name cannot be blank.")


class StudyFile(Settings):
    slug: str
    title: Annotated[str, Field(min_length=1, max_length=300)] = setting(
        "A study about texts", "Title that annotators see"
    )
    seed: Seed = setting(0, "Random seed", "The same seed gives the same samples and orders.")
    simulated: bool = setting(
        False,
        "Scripts answer this study, not people",
        "Its pages and exports are then marked as simulated.",
    )
    labels: dict[str, str] | None = setting(
        None,
        "Classes",
        "Annotators see the classes in this order. If you list none, the values in the data "
        "are used.",
    )
    train: TrainSource | None = setting(
        None,
        "Training data",
        "For a model that is trained here, or a condition that shows training examples.",
    )
    items: ItemSource = setting(..., "Items")
    model: dict[str, Any] = setting(..., "Model")
    """The model's settings, which are checked against those of its kind."""
    mrd: dict[str, Any] | None = None
    """The settings of the `mrd` condition's own model, beside a `model` of another kind."""
    explain: dict[str, dict[str, Any]] = setting({}, "Explanation methods")
    """Each method's settings, which are checked against that method's own."""
    conditions: Annotated[dict[str, ConditionSettings], Field(max_length=MAX_CONDITIONS)] = setting(
        {},
        "Your own conditions",
        "Each shows the blocks that you list, such as the model output and a column of "
        "explanations.",
    )
    design: Design = setting(Design(), "Design")
    edits: EditSettings | None = setting(None, "Edited texts")
    pages: PageSettings = setting(PageSettings(), "Pages")
    phrases: dict[str, str] = setting(
        {}, "Reworded phrases", "Reword or translate any built-in phrase that annotators read."
    )
    practice: Practice = setting(Practice(), "Practice")
    checks: Checks = setting(Checks(), "Checks")
    recruiting: Recruiting = setting(Recruiting(), "Recruiting")
    analysis: AnalysisSettings = setting(AnalysisSettings(), "Analysis plan")

    def make_protocol(self, conditions: Sequence[str] | None = None) -> Protocol:
        return self.design.make_protocol(conditions, self.seed, self.edits)

    @property
    def has_model(self) -> bool:
        return self.model.get("kind") != "none"

    @property
    def points_at_a_word(self) -> bool:
        return self.items.word is not None or self.design.random_word

    @property
    def has_outcome(self) -> bool:
        """Whether any answer is scored or rated, so that there is an effect to detect."""
        design = self.design
        if design.asks_for_labels:
            return self.has_model or self.items.label is not None
        return PREFERENCE in design.asked or any(extra.is_rating for extra in design.extras)

    @property
    def factors(self) -> Cells:
        return factorial_cells(self.own_conditions_in_use())

    def known_conditions(self) -> dict[str, Condition]:
        """Return the built-in conditions, one for each installed plug-in, and the file's own."""
        ours = built_in_conditions()
        plugins = [name for name in sorted(installed()) if name not in ours]
        own = {name: ConditionSettings(method=name) for name in plugins} | self.conditions
        built_in = {
            name: Condition.built_in(each)
            for name, each in ours.items()
            if not (name in own and name in LATER_CONDITIONS)
        }
        return built_in | {name: Condition.named(name, each) for name, each in own.items()}

    def own_conditions_in_use(self) -> dict[str, ConditionSettings]:
        used = self.design.conditions or self.conditions
        return {name: each for name, each in self.conditions.items() if name in used}

    def file_names(self) -> list[str]:
        """Return the name of each data file that the study reads, as the study file writes it."""
        own = [name for each in self.own_conditions_in_use().values() for name in each.files]
        named = [
            self.train.file if self.train else None,
            self.items.file,
            self.items.learning_file,
            self.model.get("predictions"),
        ]
        return list(dict.fromkeys(name for name in [*named, *own] if name))

    @property
    def each_condition_has_its_own_model(self) -> bool:
        own = [self.conditions.get(name) for name in self.design.conditions or ["ne"]]
        return all(each and each.output is not None for each in own)

    @property
    def edit_source(self) -> EditSettings | None:
        """Where the edits come from, if the protocol shows any."""
        return (self.edits or EditSettings()) if self.design.protocol_class.shows_edits else None

    @property
    def practice_count(self) -> int:
        asked = self.practice.items
        return asked if isinstance(asked, int) else len(asked)

    @model_validator(mode="before")
    @classmethod
    def _asks_what_is_correct_if_it_has_no_model(cls, values: Any) -> Any:
        model, design = values.get("model"), values.get("design", {})
        if not (isinstance(model, dict) and isinstance(design, dict)):
            return values
        protocol = PROTOCOLS.get(str(design.get("protocol")))
        if model.get("kind") != "none" or (protocol and protocol.own_question):
            return values
        return values | {"design": {"questions": ["accuracy"]} | design}

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        check_combination(self)
        check_cells(self.factors)
        return self

    @model_validator(mode="after")
    def _names_its_training_texts(self) -> Self:
        is_optional = self.model.get("kind") == "llm" and self.mrd is None
        if self.train and self.train.text is None and not is_optional:
            raise ValueError("the key 'train.text' is missing.")
        return self

    @model_validator(mode="after")
    def _skips_no_class(self) -> Self:
        classes = set(map(label_key, self.labels or ()))
        for table, source in [("train", self.train), ("items", self.items)]:
            for value in (source and source.skip_labels) or ():
                if label_key(value) in classes:
                    raise ValueError(f"{table}.skip_labels: {value!r} is a class in [labels] too.")
        return self

    @model_validator(mode="after")
    def _can_use_its_edits(self) -> Self:
        if self.edits and not self.edit_source:
            raise ValueError(f"[edits] is not for the protocol {self.design.protocol!r}.")
        if self.edit_source and self.edit_source.is_generated:
            if self.model.get("kind") == "external":
                raise ValueError(
                    "edits: an 'external' model cannot be run on new edits. Put yours in the "
                    "items' file, with their outputs, and set edits.pair."
                )
            if "accuracy" in self.design.asked:
                raise ValueError(
                    "design.questions: no one has labelled a language model's edits, so there is "
                    "no correct answer. Ask only 'simulatability', or set edits.pair."
                )
        return self

    @model_validator(mode="after")
    def _has_gold_labels_where_needed(self) -> Self:
        needs = {
            "the question 'accuracy'. Name its column, or ask only 'simulatability' in "
            "design.questions": "accuracy" in self.design.asked and self.has_model,
            "a balanced sample": self.design.sampling == "balanced",
        }
        for what, is_needed in needs.items():
            if is_needed and self.items.label is None:
                raise ValueError(f"the key 'items.label' is missing, and is needed for {what}.")
        return self

    @model_validator(mode="after")
    def _can_use_its_options(self) -> Self:
        if not self.items.options:
            return self
        if self.model.get("kind") not in ("external", "none", "llm") or self.mrd is not None:
            raise ValueError(
                "items.options: a classifier has fixed classes, so it cannot choose among an "
                "item's own options. Set model.kind to 'external', and give its outputs, or to "
                "'llm'."
            )
        if self.edit_source:
            raise ValueError("items.options: edited copies cannot have options of their own.")
        for name, condition in self.own_conditions_in_use().items():
            if condition.colour == "class":
                raise ValueError(f"conditions.{name}.colour: options have no classes to colour by.")
        return self

    @model_validator(mode="after")
    def _shows_no_gold_label(self) -> Self:
        label = self.items.label
        for name, condition in self.own_conditions_in_use().items():
            shown = [c for entry in condition.entries if not entry.file for c in entry.column]
            if label is not None and name_key(str(label)) in [name_key(str(c)) for c in shown]:
                raise ValueError(f"conditions.{name}.show: {label!r} is the gold label's column.")
        return self

    @model_validator(mode="after")
    def _has_feedback_only_for_practice_rows(self) -> Self:
        listed = self.practice.items
        if self.items.role is not None and not isinstance(listed, list):
            # The roles have yet to list the rows.
            return self
        rows = map(str, listed) if isinstance(listed, list) else ()
        if unknown := sorted(set(self.practice.feedback) - set(rows)):
            raise ValueError(
                f"practice: feedback is for row {unknown[0]!r}, which items does not list."
            )
        return self

    @model_validator(mode="after")
    def _pays_no_one_for_a_simulation(self) -> Self:
        if self.simulated and self.recruiting.platform == "prolific":
            raise ValueError("simulated: a study for scripts cannot recruit people on Prolific.")
        return self

    @model_validator(mode="after")
    def _asks_for_known_conditions(self) -> Self:
        known, titles = self.known_conditions(), dict[str, str]()
        for name in self.design.conditions or self.conditions:
            try:
                if name not in known:
                    raise ValueError(f"{name!r} is unknown. {suggestion(name, known)}")
                if name not in CONDITIONS:
                    check_condition_name(name)
                if (other := titles.setdefault(known[name].title.lower(), name)) != name:
                    raise ValueError(f"{other!r} and {name!r} could not be told apart in a table.")
            except ValueError as error:
                raise ValueError(f"design.conditions: {error}") from None
        return self

    @field_validator("conditions")
    @classmethod
    def _have_usable_names(
        cls, conditions: dict[str, ConditionSettings]
    ) -> dict[str, ConditionSettings]:
        for name in conditions:
            check_condition_name(name)
        return conditions

    @field_validator("phrases")
    @classmethod
    def _are_ours(cls, phrases: dict[str, str]) -> dict[str, str]:
        check_phrases(phrases)
        return phrases

    @field_validator("slug")
    @classmethod
    def _fits_an_address(cls, slug: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", slug):
            raise ValueError(f"use up to 80 letters, digits, '-' and '_' (it is {slug!r}).")
        return slug

    @field_validator("labels")
    @classmethod
    def _can_be_told_apart(cls, labels: dict[str, str]) -> dict[str, str]:
        check_labels(labels)
        return labels
