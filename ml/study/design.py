"""The study file's `[design]` table."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from ..conditions import PREFERENCE, QUESTIONS, RATINGS
from ..data.limits import MAX_ANNOTATORS, MAX_CONDITIONS
from ..pages.questions.base import ChoiceText, Question
from ..settings import Count, Settings
from ..validators import DISTINCT, LIST, distinct, one_of
from .edit_settings import EditSettings
from .extras import Extra, check_columns, with_demographics_spelt_out
from .protocols import PROTOCOLS
from .protocols.base import Protocol
from .protocols.within import ORDERS
from .sampling import SAMPLINGS


def _in_whole_cents(amount: float) -> float:
    if abs(100 * amount - round(100 * amount)) > 1e-6:
        raise ValueError(f"should be in whole pence or cents, such as 0.05 (it is {amount}).")
    return amount


_FirstBlock = Annotated[str, one_of(("output", "confidence"))]
_Money = Annotated[float, Field(ge=0.01, le=1000), AfterValidator(_in_whole_cents)]


class GradedChoice(Settings):
    """One of the main question's choices, where several count as the same label."""

    text: ChoiceText
    label: str


class Design(Settings):
    protocol: Annotated[str, one_of(PROTOCOLS)] = "forward"
    questions: Annotated[list[Annotated[str, one_of(QUESTIONS)]], LIST] = [*QUESTIONS]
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
    choices: Annotated[list[GradedChoice], Field(min_length=2, max_length=20)] | None = None
    within: bool | None = None
    show_first: Annotated[list[_FirstBlock], LIST, DISTINCT] | None = None
    """What the first page of an advice item shows already."""
    feedback: Annotated[str, one_of(("each",))] | None = None
    time_limit: Annotated[float, Field(gt=0, le=86_400)] | None = None
    """The seconds that a page with an item may take."""
    bonus_per_correct: _Money | None = None
    random_word: bool = False
    """Whether `{word}` in a question is a word drawn at random, in place of `items.word`."""

    @property
    def protocol_class(self) -> type[Protocol]:
        return PROTOCOLS[self.protocol].variant(vars(self))

    @property
    def asked(self) -> list[str]:
        """The name of each questionnaire's main question."""
        own = self.protocol_class.own_question
        return [own] if own else self.questions or [RATINGS]

    @property
    def asks_for_labels(self) -> bool:
        return self.asked[0] in QUESTIONS

    @property
    def response_columns(self) -> list[str]:
        """The fields of a response that this design adds to responses.csv."""
        used = {
            "abstained": self.abstain,
            "option_order": self.shuffle_options,
            "choice": self.choices,
            "late": self.time_limit,
            **dict.fromkeys(["left", "right"], self.protocol_class.own_question == PREFERENCE),
        }
        return [column for column, is_used in used.items() if is_used]

    def is_late(self, seconds: float) -> bool:
        return self.time_limit is not None and seconds > self.time_limit

    def extras_at(self, *moments: str) -> list[Question]:
        return [extra for extra in self.extras if extra.when in moments]

    def make_protocol(
        self,
        conditions: Sequence[str] | None = None,
        seed: int = 0,
        edits: EditSettings | None = None,
    ) -> Protocol:
        """Return the design's protocol. `conditions` are used if the design names none."""
        names = list(self.conditions or conditions or ())
        return self.protocol_class(self, names, seed, edits or EditSettings())

    @model_validator(mode="before")
    @classmethod
    def _with_its_protocols_defaults(cls, values: Any) -> Any:
        name = values.get("protocol") if isinstance(values, dict) else None
        if isinstance(name, str) and name in PROTOCOLS:
            protocol = PROTOCOLS[name].variant(values)
            return protocol.defaults | protocol.own_keys | values
        return values

    @model_validator(mode="after")
    def _has_no_other_protocols_keys(self) -> Self:
        for name, protocol in PROTOCOLS.items():
            for key in protocol.own_keys:
                if key not in self.protocol_class.own_keys and getattr(self, key) is not None:
                    hint = ' For within subjects, set protocol = "within".' * (key == "within")
                    raise ValueError(
                        f"{key} is for the protocol {name!r}, not {self.protocol!r}.{hint}"
                    )
        return self

    @model_validator(mode="after")
    def _has_the_main_question_that_its_keys_need(self) -> Self:
        if self.asked == [RATINGS] and not self.extras:
            raise ValueError("questions is empty, so nothing is asked. Add a question to extras.")
        if self.asked == [RATINGS] and self.abstain:
            raise ValueError("abstain is a choice of the main question, but questions is empty.")
        for key in ("shuffle_options", "choices", "feedback", "bonus_per_correct"):
            if getattr(self, key) and not self.asks_for_labels:
                raise ValueError(
                    f"{key} needs a question with a right answer, but this study asks only for "
                    f"{self.asked[0]}. Leave {key} out."
                )
        if self.choices and self.shuffle_options:
            raise ValueError("graded choices are in an order, so shuffle_options cannot apply.")
        if self.choices:
            distinct([choice.text for choice in self.choices])
        return self

    @model_validator(mode="after")
    def _has_a_column_for_each_answer(self) -> Self:
        check_columns(self.extras, self.response_columns)
        return self

    @field_validator("questions")
    @classmethod
    def _are_each_asked_once(cls, questions: list[str]) -> list[str]:
        return distinct(questions) if questions else []

    @field_validator("extras")
    @classmethod
    def _can_be_told_apart(cls, extras: list[Question]) -> list[Question]:
        if extras:
            distinct([extra.name for extra in extras])
        return extras
