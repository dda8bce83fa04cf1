"""The model's output."""

from collections.abc import Iterator, Sequence
from typing import Self

from ..phrases import Phrases
from .base import AuditedCards, Block, BlockSource, Guide, LeakRule


class ModelOutput(Block):
    choice: str
    """The class's name, or the text of the item's option."""

    kind = "output"
    description = "the model's output"
    reads = "item"
    states_output = True

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        return cls(choice=source.choice_texts[source.output])

    def plain_text(self, say: Phrases) -> str:
        return f"{say['decision']} {self.choice}"

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        return Guide([say["reading_decision"]])

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        shown = zip(blocks, cards.class_names, strict=True)
        yield LeakRule("copy the decision that is shown", [n.get(b.choice) for b, n in shown])
