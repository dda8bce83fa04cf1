"""Words shaded for or against the model's decision, without naming its class."""

from collections.abc import Iterator, Sequence
from typing import Self

from ...data.marking import marked, shading_marks
from ...explain.shapes import UnsignedScores, WordScores
from ..phrases import Phrases, bracketed
from .base import AuditedCards, BlockSource, Guide, LeakRule
from .class_shading import ClassShading
from .importance import ImportanceShading
from .marked import ItemPanel, MarkedText, mark_share_rules


class WordShading(ItemPanel):
    has_signs: bool = False
    """Whether words carry + and −, as in format 1. Those can be mistaken for class names."""

    kind = "words"
    description = "words shaded for or against the model's decision"
    is_explanation = True
    tells_classes_apart = True

    @classmethod
    def from_source(cls, source: BlockSource) -> ItemPanel:
        if isinstance(source.explanation, UnsignedScores):
            return ImportanceShading.from_source(source)
        if source.colours_by_class:
            return ClassShading.from_source(source)
        assert isinstance(source.explanation, WordScores)
        marks = shading_marks(source.explanation.scores)
        if source.only_output:
            marks = ["" if mark.startswith("against") else mark for mark in marks]
        return cls(
            texts=marked(source.texts, marks),
            headings=list(source.headings),
            heading=source.heading,
        )

    def key(self, say: Phrases) -> list[MarkedText]:
        level = 1 if self.has_signs else 2
        sides = [bracketed(say[f"key_{side}"], f"{side}-{level}") for side in ("for", "against")]
        return [*sides, *super().key(say)]

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        opening = say["reading_words_told" if output_is_shown else "reading_words"]
        sample = cls(texts=[bracketed(say["sample_text"], "for-3", "against-2")])
        return Guide([opening, say["reading_signs"]], [sample], "sample_words")

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        yield from mark_share_rules(blocks, cards)
