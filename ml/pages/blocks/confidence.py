"""The model's confidence in its output."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from ..phrases import Phrases
from .base import AuditedCards, Block, BlockSource, Guide, LeakRule
from .marked import nearest_centroid


class Confidence(Block):
    percent: Annotated[int, Field(ge=0, le=100)]

    kind = "confidence"
    description = "the model's confidence as a percentage"
    reads = "item"
    needs_confidence = True

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        assert source.confidence is not None
        return cls(percent=round(100 * source.confidence))

    def plain_text(self, say: Phrases) -> str:
        return f"{say['confidence']} {self.percent}%"

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        return Guide([say["reading_confidence"]])

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        if len(blocks) > 2:
            guesses = nearest_centroid(np.array([[b.percent] for b in blocks]), cards.outputs)
            yield LeakRule("go by the confidence that is shown", guesses, is_fitted=True)
