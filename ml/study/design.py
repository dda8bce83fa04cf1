"""The study file's `[design]` table."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from ..conditions import PREFERENCE, QUESTIONS, RATINGS
from ..data.limits import MAX_ANNOTATORS, MAX_CONDITIONS
from ..pages.questions.base import ChoiceText, Question
from ..settings import Count, Settings, setting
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

    text: ChoiceText = setting(..., "Text of the choice")
    label: str = setting(..., "Class that it counts as")


class Design(Settings):
    protocol: Annotated[str, one_of(PROTOCOLS)] = setting("forward", "Protocol")
    questions: Annotated[list[Annotated[str, one_of(QUESTIONS)]], LIST] = setting(
        [*QUESTIONS],
        "Main question",
        "Tick none to ask only your extra questions.",
        choices={
            "simulatability": "What did the model decide? (simulatability)",
            "accuracy": "What is the correct answer? (accuracy)",
        },
    )
    conditions: Annotated[list[str], Field(max_length=MAX_CONDITIONS), LIST, DISTINCT] | None = (
        setting(None, "Conditions to compare")
    )
    items: Count = setting(50, "Items per annotator")
    annotators: Annotated[int, Field(ge=1, le=MAX_ANNOTATORS)] = setting(
        3,
        "Annotators per group",
        "A group has one main question and one condition, or within subjects all conditions.",
    )
    show_labels: bool = setting(
        True, "Show the class of each example", "For explanations that consist of examples."
    )
    sampling: Annotated[str, one_of(SAMPLINGS)] = setting(
        "random",
        "Sampling of items",
        "A good model is seldom wrong in a random sample.",
        choices={"random": "At random", "balanced": "Balanced: the model is right on half"},
    )
    pool: Count | None = setting(
        None, "Items in the pool", "If this is empty, everyone has the same items."
    )
    judgements: Count | None = setting(
        None,
        "Judgements of each item",
        "In each group. If you give this, it decides the number of annotators.",
    )
    extras: Annotated[
        list[Extra], Field(max_length=100), BeforeValidator(with_demographics_spelt_out)
    ] = setting(
        [],
        "Extra questions",
        "Ask a survey at the start, halfway or at the end, or ask a question with each item.",
    )
    learning_items: Count | None = setting(None, "Examples to learn from")
    showings: Count | None = setting(None, "Times that an annotator sees an item")
    order: Annotated[str, one_of(ORDERS)] | None = setting(
        None, "Order of conditions", choices={"mixed": "Interleaved", "blocks": "In blocks"}
    )
    abstain: ChoiceText | None = setting(
        None,
        "Choice for declining to answer",
        "Such as “I cannot tell”. In a pairwise comparison, it is a tie.",
    )
    shuffle_options: bool = setting(False, "Shuffle the answer options for each annotator")
    choices: Annotated[list[GradedChoice], Field(min_length=2, max_length=20)] | None = setting(
        None,
        "Graded choices",
        "These replace the classes as answers, such as “Surely yes” and “Probably yes”.",
    )
    within: bool | None = setting(None, "Each annotator has every condition")
    show_first: Annotated[list[_FirstBlock], LIST, DISTINCT] | None = setting(
        None,
        "Shown before the first answer",
        "Usually nothing, so that the first answer is the annotator’s own.",
        choices={"output": "The model output", "confidence": "The model’s confidence"},
    )
    feedback: Annotated[str, one_of(("each",))] | None = setting(
        None, "Feedback on answers", choices={"each": "Show the right answer after each item"}
    )
    time_limit: Annotated[float, Field(gt=0, le=86_400)] | None = setting(
        None, "Time limit for each item, in seconds"
    )
    """The seconds that a page with an item may take."""
    bonus_per_correct: _Money | None = setting(
        None, "Bonus for each correct answer", "Such as 0.05."
    )
    random_word: bool = setting(
        False, "Ask about a random word", "It replaces {word} in an extra question."
    )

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
