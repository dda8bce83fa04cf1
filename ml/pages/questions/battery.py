"""Several statements that are rated on one scale, and scored as their mean."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from ...errors import quoted
from ...settings import setting
from ...stats.reliability import cronbach_alpha
from ...validators import DISTINCT
from ..phrases import Phrases
from .base import ChoiceText, FormData, InvalidAnswer, ScriptedInput, Statistic, reading_seconds
from .scale import ScaleSettings


class StatementRow(NamedTuple):
    name: str
    statement: str
    value: str


class Battery(ScaleSettings):
    statements: Annotated[list[ChoiceText], Field(min_length=2, max_length=50), DISTINCT] = setting(
        ..., "Statements"
    )
    reversed: list[int | str] = setting(
        [], "Reverse-scored statements", "Give each by its number, counting from 1."
    )

    missing_key = "rate_each"

    @property
    def input_names(self) -> list[str]:
        return [f"{self.name}_{number}" for number in range(1, len(self.statements) + 1)]

    def describe(self) -> str:
        reverse = f", {len(self.reversed)} of them reverse-scored" * bool(self.reversed)
        return f"the mean of {len(self.statements)} statements rated 1 to {self.points}{reverse}"

    def seconds(self) -> float:
        return 3 * len(self.statements) + reading_seconds(self.statements)

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        statements = zip(self.input_names, self.statements, strict=True)
        return super().template_context(form, say) | {
            "rows": [StatementRow(name, text, form.one(name)) for name, text in statements],
            "low": self.low or say["disagree"],
            "high": self.high or say["agree_fully"],
        }

    def parse(self, form: FormData) -> list[int | None] | None:
        points = [form.index(name, self.points, first=1) for name in self.input_names]
        if any(points) and not all(points):
            raise InvalidAnswer(self.missing_key)
        return points if all(points) else None

    def is_answer(self, value: Any) -> bool:
        is_whole = isinstance(value, list) and len(value) == len(self.statements)
        return is_whole and all(map(self.is_point, value))

    def scripted_answer(self, script: ScriptedInput) -> list[int]:
        # Reverse scoring is its own inverse, so the scored mean follows the script's level.
        return self._scored([1 + script.step(self.points - 1) for _ in self.statements])

    def columns(self) -> list[str]:
        return [self.name, *self.input_names]

    def cells(self, answer: list[int]) -> list[Any]:
        """The mean is after reverse scoring, and each statement's point is as it was given."""
        return [self.rating(answer), *answer]

    def rating(self, answer: list[int]) -> float:
        return fmean(self._scored(answer))

    def summarise(self, answers: Sequence[list[int]]) -> list[Statistic]:
        alpha = cronbach_alpha([self._scored(answer) for answer in answers])
        return [*super().summarise(answers), Statistic("Cronbach's alpha", alpha)]

    def _scored(self, answer: list[int]) -> list[int]:
        return [
            self.points + 1 - point if {number, statement} & set(self.reversed) else point
            for number, (statement, point) in enumerate(
                zip(self.statements, answer, strict=True), 1
            )
        ]

    @model_validator(mode="after")
    def _reverses_its_own_statements(self) -> Self:
        known = {*self.statements, *range(1, len(self.statements) + 1)}
        if unknown := [each for each in self.reversed if each not in known]:
            raise ValueError(
                f"reversed has {quoted(unknown[:1])}, which is no statement. Give a number from 1 "
                f"to {len(self.statements)}, or the statement's words."
            )
        return self
