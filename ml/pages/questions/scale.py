"""A rating on a scale of numbered points."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from ...settings import setting
from ..phrases import Phrases
from .base import ChoiceText, FormData, Question, ScriptedInput, ShortText, Statistic


class ScalePoint(NamedTuple):
    value: str
    label: str


class ScaleSettings(Question):
    """The keys that a single scale and a battery of scales share."""

    points: Annotated[int, Field(ge=2, le=10)] = setting(5, "Points on the scale")
    low: ShortText | None = setting(None, "Label of the low end")
    high: ShortText | None = setting(None, "Label of the high end")
    labels: Annotated[list[ChoiceText], Field(min_length=2, max_length=10)] | None = setting(
        None, "Label of every point", "Optional, in place of labels for the ends."
    )

    is_rating = True

    @property
    def span(self) -> float:
        return float(self.points - 1)

    def describe(self) -> str:
        return f"1 to {self.points}"

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        labels = self.labels or [""] * self.points
        return {
            "points": [ScalePoint(str(point), label) for point, label in enumerate(labels, 1)],
            "low": self.low or say["scale_low"],
            "high": self.high or say["scale_high"],
            "value": form.one(self.name),
        }

    def is_point(self, value: Any) -> bool:
        return type(value) is int and 1 <= value <= self.points

    @model_validator(mode="before")
    @classmethod
    def _has_a_point_for_each_label(cls, values: Any) -> Any:
        labels = values.get("labels") if isinstance(values, dict) else None
        is_usable = isinstance(labels, list) and 2 <= len(labels) <= 10
        return {"points": len(labels or ())} | values if is_usable else values

    @model_validator(mode="after")
    def _labels_name_every_point(self) -> Self:
        if self.labels and len(self.labels) != self.points:
            raise ValueError(f"there are {len(self.labels)} labels for {self.points} points.")
        if self.labels and (self.low or self.high):
            raise ValueError("give labels for every point, or low and high, but not both.")
        return self


class Scale(ScaleSettings):
    def parse(self, form: FormData) -> int | None:
        return form.index(self.name, self.points, first=1)

    def is_answer(self, value: Any) -> bool:
        return self.is_point(value)

    def scripted_answer(self, script: ScriptedInput) -> int:
        return 1 + script.step(self.points - 1)

    def cells(self, answer: int) -> list[Any]:
        return [float(answer)]

    def summarise(self, answers: Sequence[int]) -> list[Statistic]:
        counts = Counter(answers)
        return super().summarise(answers) + [
            Statistic("share", counts[point] / len(answers), f"{point}: {label}")
            for point, label in enumerate(self.labels or (), 1)
        ]
