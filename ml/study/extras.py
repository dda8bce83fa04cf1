"""Questions besides the main one, with each item or at the end."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from ..data.responses import COLUMNS
from ..data.table import name_key
from ..errors import suggestion
from ..settings import Settings
from .fields import one_of

READY_MADE: dict[str, dict[str, Any]] = {
    "confidence": {},
    "helpful": {"explained_only": True},
    "helpful_overall": {"explained_only": True, "when": "end"},
    "strategy": {"kind": "text", "when": "end"},
}
"""Their words are among the phrases."""

_Words = Annotated[str, Field(min_length=1, max_length=1000)]


class Extra(Settings):
    name: str
    question: _Words | None = None
    kind: Annotated[str, one_of(("scale", "text"))] = "scale"
    when: Annotated[str, one_of(("item", "end"))] = "item"
    points: Annotated[int, Field(ge=2, le=10)] = 5
    low: _Words | None = None
    high: _Words | None = None
    required: bool = True
    explained_only: bool = False

    def worded(self, say: Mapping[str, str]) -> tuple[str, str, str]:
        """The question, and what the ends of its scale mean."""
        return (
            self.question or say[f"extra_{self.name}"],
            self.low or say["scale_low"],
            self.high or say["scale_high"],
        )

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        values = {"name": given} if isinstance(given, str) else given
        if not isinstance(values, dict):
            return values
        values = READY_MADE.get(str(values.get("name")), {}) | values
        return {"required": values.get("kind") != "text"} | values

    @field_validator("name")
    @classmethod
    def _can_head_a_column(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise ValueError(
                f"use up to 40 letters, digits and '_', beginning with a letter (it is "
                f"{name[:50]!r})."
            )
        if name_key(name) in map(name_key, COLUMNS):
            raise ValueError(f"{name!r} is a column of responses.csv already. Choose another.")
        return name

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.question or "").strip() and self.name not in READY_MADE:
            hint = suggestion(self.name, READY_MADE)
            raise ValueError(f"{self.name!r} is not one of ours, so it needs a question. {hint}")
        return self
