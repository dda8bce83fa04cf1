"""Any number of several choices."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

from .base import FormData, ScriptedInput, Statistic
from .choice import ChoiceSettings


class MultipleChoice(ChoiceSettings):
    # Someone to whom no choice applies must not be made to tick one.
    defaults = {"required": False}
    missing_key = "choose_any"

    def describe(self) -> str:
        return f"any of {len(self.choices)} choices"

    def parse(self, form: FormData) -> list[str] | None:
        ticked = [self.choices[index] for index in form.indices(self.name, len(self.choices))]
        return ticked if ticked or not self.required else None

    def is_answer(self, value: Any) -> bool:
        return isinstance(value, list) and all(each in self.choices for each in value)

    def scripted_answer(self, script: ScriptedInput) -> list[str]:
        count = script.rng.randint(1, min(3, len(self.choices)))
        ticked = script.rng.sample(self.choices, count)
        return [choice for choice in self.choices if choice in ticked]

    def columns(self) -> list[str]:
        return [self.name, *(f"{self.name}_{n}" for n in range(1, len(self.choices) + 1))]

    def cells(self, answer: list[str]) -> list[Any]:
        return ["; ".join(answer), *(int(choice in answer) for choice in self.choices)]

    def summarise(self, answers: Sequence[list[str]]) -> list[Statistic]:
        return self.shares(Counter(chain(*answers)), len(answers))
