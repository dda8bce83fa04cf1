"""Blocks. Each module has one kind, and `templates/blocks` has its template."""

from .base import Block
from .class_shading import ClassShading
from .confidence import Confidence
from .edited_copy import EditedCopy
from .examples import ExampleList
from .feedback import Feedback
from .first_answer import FirstAnswer
from .free_text import TextExplanation
from .gold_label import GoldLabel
from .importance import ImportanceShading
from .instructions import Heading, LabelList, MarkdownText, Notice, Paragraph, WorkedExample
from .item_texts import ItemTexts
from .option_reasons import OptionReasons
from .output import ModelOutput
from .side_by_side import SideBySide
from .spans import HighlightedSpans
from .word_shading import WordShading

# Where two rules of the leakage audit do equally well, that of the earlier block is reported.
BLOCKS: dict[str, type[Block]] = {
    block.kind: block
    for block in (
        ItemTexts,
        ModelOutput,
        EditedCopy,
        ExampleList,
        TextExplanation,
        OptionReasons,
        WordShading,
        ImportanceShading,
        ClassShading,
        HighlightedSpans,
        Confidence,
        GoldLabel,
        Feedback,
        FirstAnswer,
        SideBySide,
        Heading,
        Paragraph,
        MarkdownText,
        Notice,
        LabelList,
        WorkedExample,
    )
}
