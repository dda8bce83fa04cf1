"""The small blocks that instructions are written in. None of them is made from an item."""

from typing import Literal

from ...data.words import split_words
from ..phrases import Phrases
from .base import AnyBlock, Block


class _Wording(Block):
    text: str

    def plain_text(self, say: Phrases) -> str:
        return self.text


class Heading(_Wording):
    style: Literal["section", "subsection", "label"] = "section"

    kind = "heading"


class Paragraph(_Wording):
    kind = "paragraph"


class MarkdownText(_Wording):
    kind = "markdown"


class Notice(_Wording):
    """Markdown in a tinted box."""

    is_alert: bool = False

    kind = "notice"

    def word_count(self) -> int:
        return len(split_words([self.text]))


class LabelList(Block):
    names: list[str]

    kind = "labels"

    def plain_text(self, say: Phrases) -> str:
        return f"{say['categories']}: {', '.join(self.names)}"


class WorkedExample(Block):
    caption: str
    blocks: list[AnyBlock]

    kind = "worked_example"

    def plain_text(self, say: Phrases) -> str:
        return "\n".join([self.caption, *(block.plain_text(say) for block in self.blocks)])
