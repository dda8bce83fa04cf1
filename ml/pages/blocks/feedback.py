"""Whether the answer on the page before was right, and what the right one is."""

from ..phrases import Phrases
from .base import Block


class Feedback(Block):
    lead: str
    """The words that introduce the right answer."""
    expected: str
    note: str = ""
    """The researcher's remark, in Markdown."""
    graded: list[str] = []
    """The graded choices that count as the right answer."""
    abstain: str | None = None
    """The choice that is neither right nor wrong."""

    kind = "feedback"
    needs_previous_answer = True

    @property
    def right_choices(self) -> list[str]:
        return self.graded or [self.expected]

    def plain_text(self, say: Phrases) -> str:
        return f"{self.lead} {self.expected}\n{self.note}".strip()
