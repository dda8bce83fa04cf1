"""The study file's `[design]` table."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from ..conditions import QUESTIONS
from ..data.limits import MOST_ANNOTATORS, MOST_CONDITIONS
from ..settings import Count, Settings
from .extras import Extra
from .fields import DISTINCT, LIST, distinct, one_of
from .protocols import PROTOCOLS
from .protocols.base import Protocol
from .protocols.within import ORDERS
from .sampling import SAMPLINGS


class Design(Settings):
    protocol: Annotated[str, one_of(PROTOCOLS)] = "forward"
    questions: Annotated[list[Annotated[str, one_of(QUESTIONS)]], LIST, DISTINCT] = [*QUESTIONS]
    conditions: Annotated[list[str], Field(max_length=MOST_CONDITIONS), LIST, DISTINCT] | None = (
        None
    )
    items: Count = 50
    annotators: Annotated[int, Field(ge=1, le=MOST_ANNOTATORS)] = 3
    show_labels: bool = True
    sampling: Annotated[str, one_of(SAMPLINGS)] = "random"
    pool: Count | None = None
    judgements: Count | None = None
    extras: Annotated[list[Extra], Field(max_length=20), LIST] = []
    learning_items: Count | None = None
    showings: Count | None = None
    order: Annotated[str, one_of(ORDERS)] | None = None

    def laid_out(self, conditions: Sequence[str] | None = None, seed: int = 0) -> Protocol:
        """`conditions` are for a design that names none."""
        return PROTOCOLS[self.protocol](self, list(self.conditions or conditions or ()), seed)

    @model_validator(mode="before")
    @classmethod
    def _with_its_protocols_defaults(cls, values: Any) -> Any:
        name = values.get("protocol") if isinstance(values, dict) else None
        if isinstance(name, str) and name in PROTOCOLS:
            return PROTOCOLS[name].defaults | PROTOCOLS[name].own_keys | values
        return values

    @model_validator(mode="after")
    def _has_no_other_protocols_keys(self) -> Self:
        for name, protocol in PROTOCOLS.items():
            for key in protocol.own_keys:
                if name != self.protocol and getattr(self, key) is not None:
                    raise ValueError(f"{key} is for the protocol {name!r}, not {self.protocol!r}.")
        return self

    @field_validator("extras")
    @classmethod
    def _can_be_told_apart(cls, extras: list[Extra]) -> list[Extra]:
        if extras:
            distinct([extra.name for extra in extras])
        return extras
