"""Validators that several of the study file's keys share."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from .data.decoding import checked_encoding
from .data.table import Column, plain_text
from .errors import suggestion


@dataclass(eq=False)
class KnownValues:
    """A check that a value is among the known ones, from which a form can also list them."""

    known: Collection[str]

    def __call__(self, value: str) -> str:
        if value not in self.known:
            raise ValueError(f"{value!r} is unknown. {suggestion(value, self.known)}")
        return value


def one_of(known: Collection[str]) -> AfterValidator:
    return AfterValidator(KnownValues(known))


def matching(pattern: str, rule: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"{rule} (it is {value[:40]!r}).")
        return value

    return AfterValidator(check)


def distinct(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("the list is empty.")
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice.")
    return values


def _column(value: Any) -> Column:
    if (isinstance(value, str) and value.strip()) or (type(value) is int and value >= 1):
        return value
    raise ValueError(f"a column is a name, or a number from 1 (it is {value!r}).")


def _label_value(value: Any) -> Any:
    return plain_text(value) if isinstance(value, int | float) else value


ColumnName = Annotated[Column, PlainValidator(_column)]
LIST = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
DISTINCT = AfterValidator(distinct)
NOT_BLANK = matching(r"\s*\S[\s\S]*", "should not be blank")
EncodingName = Annotated[str, AfterValidator(checked_encoding)]
LabelValues = Annotated[list[Annotated[str, BeforeValidator(_label_value)]], LIST]
"""Cells of a label column, which may be written as numbers."""
MarkdownSource = Annotated[str, Field(max_length=50_000), NOT_BLANK]
