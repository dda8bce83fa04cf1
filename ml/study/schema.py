"""The study file's keys. docs/study-file.md describes them."""

import re
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, field_validator

from ..data.labels import label_key
from ..data.table import Column
from ..errors import suggestion
from ..settings import Count, Seed, Settings
from .conditions import CONDITIONS, QUESTIONS
from .protocols import PROTOCOLS


def _column(value: Any) -> Column:
    if (isinstance(value, str) and value.strip()) or (type(value) is int and value >= 1):
        return value
    raise ValueError(f"a column is a name, or a number from 1 (it is {value!r}).")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _one_of(known: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in known:
            raise ValueError(f"{value!r} is unknown. {suggestion(value, known)}")
        return value

    return AfterValidator(check)


def _distinct(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("the list is empty.")
    for position, value in enumerate(values):
        if value in values[:position]:
            raise ValueError(f"{value!r} is listed twice.")
    return values


_Column = Annotated[Column, PlainValidator(_column)]
_LIST = BeforeValidator(_as_list)
_DISTINCT = AfterValidator(_distinct)


class Source(Settings):
    file: str
    text: Annotated[list[_Column], Field(max_length=2), _LIST, _DISTINCT]
    label: _Column
    rows: Count | None = None


class ItemSource(Source):
    output: _Column | None = None
    rationale: _Column | None = None


class Design(Settings):
    protocol: Annotated[str, _one_of(PROTOCOLS)] = "forward"
    questions: Annotated[list[Annotated[str, _one_of(QUESTIONS)]], _LIST, _DISTINCT] = [*QUESTIONS]
    conditions: Annotated[list[Annotated[str, _one_of(CONDITIONS)]], _LIST, _DISTINCT] | None = None
    items: Count = 50
    annotators: Annotated[int, Field(ge=1, le=10_000)] = 3
    show_labels: bool = True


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
            if "" in _distinct([label_key(spelling) for spelling in spellings]):
                raise ValueError("a label's value and name cannot be blank.")
        return labels
