"""Runs of words that are picked out, neither for a class nor against it."""

from collections.abc import Iterator, Sequence
from typing import Self

from ...data.marking import spanned
from ...data.rationales import parse_rationale
from ...explain.shapes import Spans
from ..phrases import Phrases, bracketed
from .base import AuditedCards, BlockSource, Guide, LeakRule
from .class_shading import ClassShading
from .marked import ItemPanel, MarkedText, mark_share_rules


class HighlightedSpans(ItemPanel):
    kind = "spans"
    description = "highlighted words"
    reads = "column"
    reads_flags = True
    is_explanation = True

    @classmethod
    def from_source(cls, source: BlockSource) -> ItemPanel:
        if not isinstance(source.explanation, Spans):
            selection: Sequence[float | None] = parse_rationale(source.cells[0], source.texts)
        elif source.colours_by_class:
            return ClassShading.from_source(source)
        else:
            selection = source.explanation.scores
        return cls(
            texts=spanned(source.texts, selection),
            headings=list(source.headings),
            heading=source.heading,
        )

    def key(self, say: Phrases) -> list[MarkedText]:
        return [bracketed(say["key_chosen"], "chosen"), *super().key(say)]

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        opening = say["reading_spans_told" if output_is_shown else "reading_spans"]
        sample = cls(texts=[bracketed(say["sample_text"], "chosen", "")])
        return Guide([opening, say["reading_rest"]], [sample], "sample_spans")

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        yield from mark_share_rules(blocks, cards)
