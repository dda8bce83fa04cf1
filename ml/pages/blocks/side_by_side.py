"""Two conditions' blocks for one item, beside each other."""

from collections.abc import Sequence
from typing import Self

from ..phrases import Phrases
from .base import AnyBlock, Block
from .instructions import Paragraph


class SideBySide(Block):
    left: list[AnyBlock]
    right: list[AnyBlock]

    kind = "side_by_side"
    is_explanation = True

    @classmethod
    def with_shared_blocks(
        cls, left: Sequence[Block], right: Sequence[Block], say: Phrases
    ) -> list[Block | Self]:
        """Return what the two have in common, such as the item, and then the rest side by side."""
        shared = [block for block in left if block in right and not block.is_explanation]
        nothing: list[Block] = [Paragraph(text=say["no_explanation"])]
        own = [[b for b in side if b not in shared] or nothing for side in (left, right)]
        return [*shared, cls(left=own[0], right=own[1])]

    def sides(self, say: Phrases) -> list[tuple[str, list[Block]]]:
        return [(say["side_left"], self.left), (say["side_right"], self.right)]

    def plain_text(self, say: Phrases) -> str:
        return "\n".join(
            "\n".join([title, *(block.plain_text(say) for block in blocks)])
            for title, blocks in self.sides(say)
        )

    def word_count(self) -> int:
        return sum(block.word_count() for block in (*self.left, *self.right))
