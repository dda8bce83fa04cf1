"""An explanation in words, as plain text or as Markdown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from ...data.hiding import hide_names
from ...data.words import split_words
from ...explain.shapes import FreeText
from ..phrases import Phrases
from .base import AuditedCards, Block, BlockSource, Guide, LeakRule


class TextExplanation(Block):
    text: str
    heading: str | None = None
    is_markdown: bool = False
    hides_classes: bool = False

    kind = "text"
    description = "an explanation in words"
    reads = "column"
    is_explanation = True
    has_free_text = True

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        given = source.explanation
        text = given.explanation if isinstance(given, FreeText) else source.cells[0]
        return cls(text=text, heading=source.heading, is_markdown=source.is_markdown)

    def plain_text(self, say: Phrases) -> str:
        return f"{self.heading or say['explanation']}: {self.text}"

    def hiding(self, names: Sequence[str]) -> Self:
        return self.model_copy(update={"text": hide_names(self.text, names), "hides_classes": True})

    def word_count(self) -> int:
        return len(split_words([self.text]))

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        keys = ["reading_text", *["reading_hidden"] * any(block.hides_classes for block in blocks)]
        return Guide([say[key] for key in keys], [cls(text=say["sample_reason"])], "sample_reasons")

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        guesses = list(map(_last_named, (block.text for block in blocks), cards.class_names))
        yield LeakRule("give the last class that the explanation names", guesses)


def _last_named(explanation: str, class_names: Mapping[str, str]) -> str | None:
    # The longest come first, so that "not spam" is not taken for "spam".
    choices = sorted(class_names, key=len, reverse=True)
    either = "|".join(f"({re.escape(choice)})" for choice in choices)
    found = list(re.finditer(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])", explanation, re.I))
    return class_names[choices[(found[-1].lastindex or 1) - 1]] if choices and found else None
