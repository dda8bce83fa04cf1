"""The study file's `[design]` table."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ..conditions import QUESTIONS
from ..data.limits import MAX_ANNOTATORS, MAX_CONDITIONS
from ..pages.questions.base import ChoiceText, Question
from ..settings import Count, Settings
from ..validators import DISTINCT, LIST, distinct, one_of
from .extras import Extra, check_columns, with_demographics_spelt_out
from .protocols import PROTOCOLS
from .protocols.base import Protocol
from .protocols.within import ORDERS
from .sampling import SAMPLINGS


class Design(Settings):
    protocol: Annotated[str, one_of(PROTOCOLS)] = "forward"
    questions: Annotated[list[Annotated[str, one_of(QUESTIONS)]], LIST, DISTINCT] = [*QUESTIONS]
    conditions: Annotated[list[str], Field(max_length=MAX_CONDITIONS), LIST, DISTINCT] | None = None
    items: Count = 50
    annotators: Annotated[int, Field(ge=1, le=MAX_ANNOTATORS)] = 3
    show_labels: bool = True
    sampling: Annotated[str, one_of(SAMPLINGS)] = "random"
    pool: Count | None = None
    judgements: Count | None = None
    extras: Annotated[
        list[Extra], Field(max_length=100), BeforeValidator(with_demographics_spelt_out)
    ] = []
    learning_items: Count | None = None
    showings: Count | None = None
    order: Annotated[str, one_of(ORDERS)] | None = None
    abstain: ChoiceText | None = None
    shuffle_options: bool = False

    def extras_at(self, *moments: str) -> list[Question]:
        return [extra for extra in self.extras if extra.when in moments]

    def make_protocol(self, conditions: Sequence[str] | None = None, seed: int = 0) -> Protocol:
        """Return the design's protocol. `conditions` are used if the design names none."""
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

    @model_validator(mode="after")
    def _has_a_column_for_each_answer(self) -> Self:
        reserved = ["abstained"] * bool(self.abstain) + ["option_order"] * self.shuffle_options
        check_columns(self.extras, reserved)
        return self

    @field_validator("extras")
    @classmethod
    def _can_be_told_apart(cls, extras: list[Question]) -> list[Question]:
        if extras:
            distinct([extra.name for extra in extras])
        return extras
