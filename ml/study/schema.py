"""The study file's keys. docs/study-file.md describes them."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from ..conditions import CONDITIONS, Condition, condition_title
from ..data.labels import label_key
from ..data.limits import MOST_CONDITIONS
from ..errors import suggestion
from ..explain.plugins import installed
from ..settings import Count, Seed, Settings
from .design import Design
from .edits import Edits
from .fields import DISTINCT, LIST, ColumnName, distinct
from .fieldwork import Checks, Pages, Practice, Recruiting
from .phrases import check_phrases
from .protocols import PROTOCOLS


class Source(Settings):
    file: str
    text: Annotated[list[ColumnName], Field(max_length=2), LIST, DISTINCT]
    label: ColumnName
    rows: Count | None = None


class TrainSource(Source):
    without_items: bool = False
    """Leave out the rows whose text is among `[items]`, so that one file can serve for both."""


class ItemSource(Source):
    output: ColumnName | None = None
    rationale: ColumnName | None = None


class OwnCondition(Settings):
    file: str | None = None
    method: str | None = None
    show_output: bool = False
    description: Annotated[str, Field(min_length=1, max_length=300)] | None = None
    """What people saw, for the methods paragraph."""

    @model_validator(mode="after")
    def _shows_one_thing(self) -> Self:
        if self.file and self.method:
            raise ValueError("give a file or a method, not both.")
        if not (self.file or self.method or self.show_output):
            raise ValueError("give a file, a method, or show_output = true.")
        return self

    def named(self, name: str) -> Condition:
        shown = ["explanations made elsewhere"] if self.file else []
        shown += [f"explanations by the method “{self.method}”"] if self.method else []
        shows = self.description or " and ".join(shown + ["the output"] * self.show_output)
        return Condition(condition_title(name), shows, self.method, self.show_output, self.file)


def check_condition_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise ValueError(
            f"{name[:50]!r} cannot name a condition. Use up to 40 letters, digits, '-' and '_', "
            "beginning with a letter."
        )
    if name.lower() == "ne":
        raise ValueError(f"{name!r} is the condition with no explanation. Choose another name.")


def check_labels(labels: dict[str, str]) -> None:
    if len(labels) < 2:
        raise ValueError("a study needs at least two labels.")
    for spellings in (labels.keys(), labels.values()):
        if "" in distinct([label_key(spelling) for spelling in spellings]):
            raise ValueError("a label's value and name cannot be blank.")


class StudyFile(Settings):
    slug: str
    title: Annotated[str, Field(min_length=1, max_length=300)] = "A study about texts"
    seed: Seed = 0
    simulated: bool = False
    """Whether scripts will answer it, and not people."""
    labels: dict[str, str] | None = None
    train: TrainSource | None = None
    items: ItemSource
    model: dict[str, Any]
    """Checked against its kind's own settings."""
    mrd: dict[str, Any] | None = None
    """The settings of the `mrd` condition's own model, beside a `model` of another kind."""
    explain: dict[str, dict[str, Any]] = {}
    """Checked against each method's own settings."""
    conditions: Annotated[dict[str, OwnCondition], Field(max_length=MOST_CONDITIONS)] = {}
    design: Design = Design()
    edits: Edits | None = None
    pages: Pages = Pages()
    phrases: dict[str, str] = {}
    practice: Practice = Practice()
    checks: Checks = Checks()
    recruiting: Recruiting = Recruiting()

    def known_conditions(self) -> dict[str, Condition]:
        """Ours, one for each method of another package, and the file's own."""
        own = {n: OwnCondition(method=n) for n in sorted(installed()) if n not in CONDITIONS}
        return CONDITIONS | {n: each.named(n) for n, each in (own | self.conditions).items()}

    @property
    def edit_source(self) -> Edits | None:
        """Where the edits come from, if the protocol shows any."""
        return (self.edits or Edits()) if PROTOCOLS[self.design.protocol].shows_edits else None

    @property
    def practice_count(self) -> int:
        asked = self.practice.items
        return asked if isinstance(asked, int) else len(asked)

    @model_validator(mode="after")
    def _can_use_its_edits(self) -> Self:
        if self.edits and not self.edit_source:
            raise ValueError(f"[edits] is not for the protocol {self.design.protocol!r}.")
        if self.edit_source and self.edit_source.masked_model:
            if self.model.get("kind") == "external":
                raise ValueError(
                    "edits: an 'external' model cannot be run on new edits. Put yours in the "
                    "items' file, with their outputs, and set edits.pair."
                )
            if "accuracy" in self.design.questions:
                raise ValueError(
                    "design.questions: no one has labelled a language model's edits, so there is "
                    "no correct answer. Ask only 'simulatability', or set edits.pair."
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
    def _have_usable_names(cls, conditions: dict[str, OwnCondition]) -> dict[str, OwnCondition]:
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
