"""One of several choices."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ...settings import setting
from ...validators import DISTINCT
from ..phrases import Phrases
from .base import ChoiceText, FormData, Question, ScriptedInput, Statistic, reading_seconds


class ChoiceInput(NamedTuple):
    value: str
    text: str
    is_checked: bool


class ChoiceSettings(Question):
    """The keys that single and multiple choice share."""

    choices: Annotated[list[ChoiceText], Field(min_length=2, max_length=300), DISTINCT] = setting(
        ..., "Choices"
    )

    def seconds(self) -> float:
        return 3 + min(reading_seconds(self.choices), 15)

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        checked = form.indices(self.name, len(self.choices))
        choices = enumerate(self.choices)
        return {"choices": [ChoiceInput(str(at), text, at in checked) for at, text in choices]}

    def shares(self, counts: Counter[str], answers: int) -> list[Statistic]:
        return [Statistic("share", counts[choice] / answers, choice) for choice in self.choices]


class SingleChoice(ChoiceSettings):
    def describe(self) -> str:
        return f"one of {len(self.choices)} choices"

    def parse(self, form: FormData) -> str | None:
        index = form.index(self.name, len(self.choices))
        return None if index is None else self.choices[index]

    def is_answer(self, value: Any) -> bool:
        return value in self.choices

    def scripted_answer(self, script: ScriptedInput) -> str:
        return script.rng.choice(self.choices)

    def summarise(self, answers: Sequence[str]) -> list[Statistic]:
        return self.shares(Counter(answers), len(answers))
