"""A page, as it is stored when a study is built."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from .blocks.base import AnyBlock
from .questions.base import AnyQuestion, FormData, InvalidAnswer
from .questions.label import LabelQuestion

PAGE_FORMAT = 3
"""The generation of marks and wording that new studies get. An open study keeps its own."""


class PageKind(StrEnum):
    """What a page is for. This decides where it stands in a seat, and how its answers are used."""

    START = "start"
    """The questions that come before the instructions."""
    COMPREHENSION = "comprehension"
    PRACTICE = "practice"
    FEEDBACK = "feedback"
    PART = "part"
    """The page that opens one of a protocol's parts."""
    EXAMPLE = "example"
    ITEM = "item"
    ATTENTION = "attention"
    MIDDLE = "middle"
    CLOSING = "closing"
    """The questions at the end."""


class PageContent(BaseModel):
    """All that a page shows and asks. A field may be added with a default, but never removed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    heading: str
    """On a page that is counted, the heading has the blanks {number} and {count}."""
    blocks: list[AnyBlock] = []
    questions: list[AnyQuestion] = []
    item_texts: list[str] = []
    """The texts that its questions are about, if any of them needs those."""
    reminder: int | None = None
    """The index of the questionnaire's reminder that "Show the instructions again" opens."""
    opens_reminder: bool = False
    tries_left: int | None = None
    """In a comprehension check, the number of tries after this one. Each try is its own page."""
    can_revisit: bool = False
    """Whether the next page links back to this one, in case it was skipped by accident."""
    time_limit: float | None = None
    """The seconds after which an answer is late."""
    word: str = ""
    """The word of the item that its questions point at."""

    @property
    def main_question(self) -> LabelQuestion | None:
        first = next(iter(self.questions), None)
        return first if isinstance(first, LabelQuestion) else None

    def reordered(self, order: Sequence[int]) -> "PageContent":
        """Return the page with its choices in one seat's order."""
        questions = [question.reordered(order) for question in self.questions]
        return self.model_copy(update={"questions": questions})

    def parse(self, values: dict[str, list[str]]) -> "SubmittedForm":
        form = FormData(values, self.item_texts, self.word)
        answers, faults = dict[str, Any](), {}
        for question in self.questions:
            try:
                if stored := question.stored(form):
                    answers |= stored
                elif question.required:
                    raise InvalidAnswer(question.missing_key)
            except InvalidAnswer as fault:
                faults[question.name] = fault
        return SubmittedForm(form, answers, faults)


@dataclass(frozen=True)
class SubmittedForm:
    """What a page's form sent. It is stored whole, or else shown again as it was."""

    form: FormData
    answers: dict[str, Any]
    faults: dict[str, InvalidAnswer]
    """Both are by the question's name."""


class Instructions(BaseModel):
    """A questionnaire's instructions, and the reminders of them that later pages offer."""

    page: PageContent
    reminders: list[list[AnyBlock]]


class SeatPage(NamedTuple):
    """One entry in a seat's stored list of pages."""

    page_id: int
    number: int = 0
    total: int = 0
    """With `number`, the page's place among its like, as in "3 of 50", or 0 if it has none."""
    choice_order: Sequence[int] = ()
    """The main question's choices in this seat's order, if they are shuffled."""
