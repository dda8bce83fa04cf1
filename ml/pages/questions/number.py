"""A number, which is typed or set with a slider."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ...settings import setting
from ..phrases import Phrases
from .base import FormData, InvalidAnswer, Question, ScriptedInput, ShortText

_LARGEST = 10**12
_Bound = Annotated[float, Field(gt=-_LARGEST, lt=_LARGEST)]


class NumberQuestion(Question):
    min: _Bound | None = setting(None, "Minimum")
    max: _Bound | None = setting(None, "Maximum")
    step: Annotated[float, Field(ge=1e-6, lt=_LARGEST)] | None = setting(
        None, "Step", "An answer is the minimum, or else 0, plus a multiple of this."
    )

    is_rating = True
    missing_key = "number"

    @property
    def span(self) -> float | None:
        return None if self.min is None or self.max is None else self.max - self.min

    def describe(self) -> str:
        bounds = [("from", self.min), ("up to", self.max)]
        return "a number" + "".join(f" {w} {_digits(v)}" for w, v in bounds if v is not None)

    def seconds(self) -> float:
        return 6

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        limits = {key: _digits(getattr(self, key)) for key in ("min", "max", "step")}
        return limits | {"value": form.one(self.name)}

    def parse(self, form: FormData) -> int | float | None:
        if not (text := unicodedata.normalize("NFKC", form.one(self.name)).strip()):
            return None
        # A comma is refused, since 1,200 is one number in some countries and another in others.
        if not re.fullmatch(r"[+-]?(\d{1,12}(\.\d{0,12})?|\.\d{1,12})", text):
            raise InvalidAnswer("number")
        value = Decimal(text)
        if self.min is not None and value < Decimal(_digits(self.min)):
            raise InvalidAnswer("number_low", limit=_digits(self.min))
        if self.max is not None and value > Decimal(_digits(self.max)):
            raise InvalidAnswer("number_high", limit=_digits(self.max))
        if self.step and (value - Decimal(_digits(self.min or 0))) % Decimal(_digits(self.step)):
            raise InvalidAnswer("number_step", step=_digits(self.step))
        return int(value) if value == int(value) else float(value)

    def is_answer(self, value: Any) -> bool:
        return type(value) in (int, float) and abs(value) <= _LARGEST

    def scripted_answer(self, script: ScriptedInput) -> int | float:
        """Where a bound is missing, a script keeps within ten steps of the other, or of 0."""
        width = self.span or 10 * (self.step or 1)
        step = Decimal(_digits(self.step or 10.0 ** math.floor(math.log10(width / 10))))
        origin, steps = Decimal(_digits(self.min or 0)), int(Decimal(_digits(width)) / step)
        if self.min is None and self.max is not None:
            last = math.floor(Decimal(_digits(self.max)) / step)
            origin, steps = (Decimal(0), last) if last > 0 else ((last - steps) * step, steps)
        elif self.min is not None and self.max is not None:
            steps = int((Decimal(_digits(self.max)) - origin) / step)
        value = origin + step * script.step(steps)
        return int(value) if value == int(value) else float(value)

    @model_validator(mode="after")
    def _has_room_for_an_answer(self) -> Self:
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError(f"min is {_digits(self.min)}, so max should be more than that.")
        return self


class Slider(NumberQuestion):
    """A slider beside a box for its number.

    Only the box is sent. A slider always has a value, so an untouched one would pass for an answer.
    """

    low: ShortText | None = setting(None, "Label of the low end")
    high: ShortText | None = setting(None, "Label of the high end")

    defaults = {"min": 0, "max": 100, "step": 1}

    def describe(self) -> str:
        return f"a slider from {_digits(self.min)} to {_digits(self.max)}"


def _digits(value: float | None) -> str:
    return "" if value is None else format(Decimal(repr(value)).normalize(), "f")
