"""An answer in the annotator's own words."""

from typing import Annotated, Any

from pydantic import Field

from ...data.storable import storable
from .base import FormData, InvalidAnswer, Question, ScriptedInput, ShortText

LONGEST_ANSWER = 5000
SCRIPTED_TEXT = "A script wrote this simulated answer. No person did."


def cleaned_text(text: str) -> str:
    """Clean a text and never refuse it, since an error would keep someone from their pay."""
    return storable(text).replace("\r\n", "\n").strip()


class TextQuestion(Question):
    # These keys of a scale have no effect here. Format 1 stored them with every question.
    points: Annotated[int, Field(ge=2, le=10)] = 5
    low: ShortText | None = None
    high: ShortText | None = None

    defaults = {"required": False}
    is_private = True
    missing_key = "write"

    def describe(self) -> str:
        return "free text"

    def seconds(self) -> float:
        return 30

    def parse(self, form: FormData) -> str | None:
        if len(text := cleaned_text(form.one(self.name))) > LONGEST_ANSWER:
            raise InvalidAnswer("comment_long", count=LONGEST_ANSWER)
        return text or None

    def is_answer(self, value: Any) -> bool:
        return isinstance(value, str)

    def scripted_answer(self, script: ScriptedInput) -> str:
        return SCRIPTED_TEXT
