"""The item's texts, with no explanation."""

from typing import Self

from ...data.marking import plain
from .base import BlockSource
from .marked import ItemPanel


class ItemTexts(ItemPanel):
    kind = "item"
    reads = "item"

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        return cls(
            texts=plain(source.texts), headings=list(source.headings), heading=source.heading
        )
