"""The correct answer, which only an item to learn from shows."""

from ..phrases import Phrases
from .base import Block


class GoldLabel(Block):
    choice: str

    kind = "gold"

    def plain_text(self, say: Phrases) -> str:
        return f"{say['truth']} {self.choice}"
