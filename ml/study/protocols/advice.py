"""Advice (the judge-advisor design): people answer alone, see their condition, and answer again."""

from collections.abc import Mapping
from typing import Any

from ...errors import InputError
from ..conditions import Condition
from .base import Part, Protocol, Step
from .forward import Forward
from .within import Within


class _TwoStages(Protocol):
    """What the advice protocol is, between subjects or within."""

    title = "Advice"
    summary = "They answer alone, see the model's advice, and answer again. It measures reliance."
    defaults = {"items": 20, "questions": ["accuracy"]}
    measures_reliance = True

    @property
    def overview(self) -> str:
        return "reading_advice"

    @property
    def parts(self) -> list[Part]:
        return [Part(self.design.items, steps=[Step("before", is_explained=False), Step("after")])]

    def viewing(self, shown: str) -> str:
        return (
            f"People answered each item alone, then saw {shown}, and gave their final answer "
            "before going on to the next item."
        )


class AdviceBetween(_TwoStages, Forward):
    own_keys = {"within": False}

    @classmethod
    def variant(cls, keys: Mapping[str, Any]) -> type[Protocol]:
        return AdviceWithin if keys.get("within") is True else cls


class AdviceWithin(_TwoStages, Within):
    own_keys = {"within": True, "order": "mixed"}

    def check(self, conditions: Mapping[str, Condition]) -> None:
        if len(conditions) < 2:
            raise InputError(
                "design.conditions: within subjects needs two or more, and there is 1. Add one, or "
                "leave design.within out."
            )
        super().check(conditions)
