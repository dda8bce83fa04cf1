"""A reminder of the answer on the page before, where an item is answered twice in a row."""

from ..phrases import Phrases
from .base import Block


class FirstAnswer(Block):
    kind = "first_answer"
    needs_previous_answer = True

    def plain_text(self, say: Phrases) -> str:
        # A language model is asked each page on its own, so it has no first answer.
        return ""
