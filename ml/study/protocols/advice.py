"""Advice (the judge-advisor design): people answer alone, see their condition, and answer again."""

from collections.abc import Mapping
from typing import Any

from ...errors import InputError
from ...pages.blocks import BLOCKS
from ..conditions import Condition
from .base import Part, Protocol, Step
from .forward import Forward
from .within import Within


class _TwoStages(Protocol):
    """What the advice protocol is, between subjects or within."""

    title = "Advice taking"
    summary = (
        "Annotators answer alone, see the model's advice, and answer again. "
        "This measures their reliance on the model."
    )
    defaults = {"items": 20, "questions": ["accuracy"]}

    @property
    def measures_reliance(self) -> bool:
        return not self.design.show_first

    @property
    def overview(self) -> str:
        return "reading_advice_shown" if self.design.show_first else "reading_advice"

    @property
    def parts(self) -> list[Part]:
        return [Part(self.design.items, steps=[Step("before", is_explained=False), Step("after")])]

    def viewing(self, shown: str) -> str:
        first = " and ".join(BLOCKS[kind].description for kind in self.design.show_first or ())
        return (
            f"People answered each item {f'with {first}' if first else 'alone'}, then saw {shown}, "
            "and answered again before going on to the next item."
        )

    def check(self, conditions: Mapping[str, Condition]) -> None:
        for name, condition in conditions.items():
            listed = {entry.block for entry in condition.settings.entries}
            if missing := [kind for kind in self.design.show_first or () if kind not in listed]:
                raise InputError(
                    f"design.show_first: has {missing[0]!r}, which the second page of {name!r} "
                    "would take away. List it in every condition's show."
                )
        super().check(conditions)


class AdviceBetween(_TwoStages, Forward):
    own_keys = {"within": False, "show_first": None}
    twin = {"within": True}

    @classmethod
    def variant(cls, keys: Mapping[str, Any]) -> type[Protocol]:
        return AdviceWithin if keys.get("within") is True else cls


class AdviceWithin(_TwoStages, Within):
    own_keys = {"within": True, "order": "mixed", "show_first": None}
    twin = {"within": False}

    def check(self, conditions: Mapping[str, Condition]) -> None:
        if len(conditions) < 2:
            raise InputError(
                "design.conditions: within subjects needs two or more, and there is 1. Add one, or "
                "leave design.within out."
            )
        super().check(conditions)
