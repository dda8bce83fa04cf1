"""Words shaded by how much they mattered to the model, neither for its decision nor against it."""

from collections.abc import Iterator, Sequence
from typing import Self

from ...data.marking import importance_marks, marked
from ...explain.shapes import UnsignedScores
from ..phrases import Phrases, bracketed
from .base import AuditedCards, BlockSource, Guide, LeakRule
from .marked import ItemPanel, MarkedText, mark_share_rules


class ImportanceShading(ItemPanel):
    kind = "importance"
    description = "words shaded by how much they mattered to the model"
    clarification = (
        "shading showed how much each word mattered to the model, and not whether it spoke for or "
        "against the decision"
    )
    is_explanation = True

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        assert isinstance(source.explanation, UnsignedScores)
        return cls(
            texts=marked(source.texts, importance_marks(source.explanation.scores)),
            headings=list(source.headings),
            heading=source.heading,
        )

    def key(self, say: Phrases) -> list[MarkedText]:
        return [bracketed(say["key_mattered"], "mattered-2"), *super().key(say)]

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        opening = say["reading_importance_told" if output_is_shown else "reading_importance"]
        sample = cls(texts=[bracketed(say["sample_text"], "mattered-3", "mattered-1")])
        return Guide([opening, say["reading_importance_lines"]], [sample], "sample_importance")

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        yield from mark_share_rules(blocks, cards)
