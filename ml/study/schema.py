"""The study file's keys. docs/study-file.md describes them."""

import re
from typing import Annotated, Any

from pydantic import Field, PlainValidator, field_validator

from ..data.labels import label_key
from ..data.table import Column
from ..settings import Count, Seed, Settings
from .conditions import CONDITIONS, QUESTIONS
from .fields import DISTINCT, LIST, distinct, one_of
from .fieldwork import Checks, Pages, Practice, Recruiting
from .phrases import check_phrases
from .protocols import PROTOCOLS
from .sampling import SAMPLINGS


def _column(value: Any) -> Column:
    if (isinstance(value, str) and value.strip()) or (type(value) is int and value >= 1):
        return value
    raise ValueError(f"a column is a name, or a number from 1 (it is {value!r}).")


_Column = Annotated[Column, PlainValidator(_column)]


class Source(Settings):
    file: str
    text: Annotated[list[_Column], Field(max_length=2), LIST, DISTINCT]
    label: _Column
    rows: Count | None = None


class ItemSource(Source):
    output: _Column | None = None
    rationale: _Column | None = None


class Design(Settings):
    protocol: Annotated[str, one_of(PROTOCOLS)] = "forward"
    questions: Annotated[list[Annotated[str, one_of(QUESTIONS)]], LIST, DISTINCT] = [*QUESTIONS]
    conditions: Annotated[list[Annotated[str, one_of(CONDITIONS)]], LIST, DISTINCT] | None = None
    items: Count = 50
    annotators: Annotated[int, Field(ge=1, le=10_000)] = 3
    show_labels: bool = True
    sampling: Annotated[str, one_of(SAMPLINGS)] = "random"


class StudyFile(Settings):
    slug: str
    title: Annotated[str, Field(min_length=1, max_length=300)] = "A study about texts"
    seed: Seed = 0
    labels: dict[str, str] | None = None
    train: Source | None = None
    items: ItemSource
    model: dict[str, Any]
    """Checked against its kind's own settings."""
    mrd: dict[str, Any] | None = None
    """The settings of the `mrd` condition's own model, beside a `model` of another kind."""
    explain: dict[str, dict[str, Any]] = {}
    """Checked against each method's own settings."""
    design: Design = Design()
    pages: Pages = Pages()
    phrases: dict[str, str] = {}
    practice: Practice = Practice()
    checks: Checks = Checks()
    recruiting: Recruiting = Recruiting()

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
        if len(labels) < 2:
            raise ValueError("a study needs at least two labels.")
        for spellings in (labels.keys(), labels.values()):
            if "" in distinct([label_key(spelling) for spelling in spellings]):
                raise ValueError("a label's value and name cannot be blank.")
        return labels
