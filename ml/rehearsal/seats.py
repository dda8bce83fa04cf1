"""What a script is given of its seat, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ..pages.page import PageContent, PageKind


@dataclass(frozen=True)
class ScriptPage:
    """A stored page, with the truths about its item that no person would be told."""

    kind: str
    content: PageContent
    phase: str = ""
    expected: int | None = None
    row: int | None = None
    condition: str | None = None
    beside: str | None = None
    """The condition on the right, where two are compared."""
    model_output: int | None = None
    gold: int | None = None

    def target(self, question: str) -> int | None:
        """Return the class that counts as a hit in this question's own metric, if any does."""
        return self.gold if question == "accuracy" else self.model_output

    @cached_property
    def follows_advice(self) -> bool:
        """Whether the page asks again about the item of the page before."""
        is_repeat = any(block.needs_previous_answer for block in self.content.blocks)
        return is_repeat and self.kind == PageKind.ITEM


class ScriptSeat(NamedTuple):
    number: int
    question: str
    condition: str
    pages: Sequence[ScriptPage]


class ScriptedVisit(NamedTuple):
    """A script's visit to one of its seat's pages."""

    position: int
    """The page's place in the seat, from 1."""
    answers: dict[str, Any]
    seconds: float
