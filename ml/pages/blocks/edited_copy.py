"""An edited copy of the item, with its new and removed words marked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

from ..phrases import Phrases, bracketed
from .base import AuditedCards, LeakRule
from .marked import ItemPanel, MarkedText, mark_shares, nearest_centroid, spelt_out
from .output import ModelOutput


class EditedCopy(ItemPanel):
    is_marked: bool = True
    """Whether the changes are marked. If not, people are told only that the text is related."""

    kind = "edit"

    def title(self, say: Phrases) -> str:
        return say["edit" if self.is_marked else "related"]

    def key(self, say: Phrases) -> list[MarkedText]:
        marks = [mark for mark in ("added", "removed") if mark in self.marks]
        return [bracketed(say[f"key_{mark}"], mark) for mark in marks]

    def plain_text(self, say: Phrases) -> str:
        return f"{self.title(say)}: {spelt_out(self.fields(say), say)}"

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        """Where the rule guesses a change, it takes the commonest of the other outputs."""
        originals = [
            next((names.get(b.choice) for b in card if isinstance(b, ModelOutput)), None)
            for card, names in zip(cards.blocks, cards.class_names, strict=True)
        ]
        if len(blocks) < 3 or None in originals or not blocks[0].is_marked:
            return
        is_kept = [old == new for old, new in zip(originals, cards.outputs, strict=True)]
        outputs = [name for name, _ in Counter(cards.outputs).most_common()]
        keeps = nearest_centroid(mark_shares(blocks), is_kept)
        guesses = [
            original if keep else next((name for name in outputs if name != original), original)
            for original, keep in zip(originals, keeps, strict=True)
        ]
        description = "keep or change the decision by how much was edited"
        yield LeakRule(description, guesses, is_fitted=True)
