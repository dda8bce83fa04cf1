"""From an item and its explanations to the blocks that one condition shows of it.

This is where blinding happens. A block is made from a `BlockSource`, which has no gold label and
names no method or condition. The output and the gold label are shown only where this module adds
them, or where the condition's `show` lists the output.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from ..data.marking import differences, plain
from ..errors import InputError
from ..explain.given import ExplanationFile
from ..explain.shapes import FreeText, Result
from ..pages.blocks import BLOCKS
from ..pages.blocks.base import Block, BlockSource
from ..pages.blocks.class_shading import ClassShading
from ..pages.blocks.edited_copy import EditedCopy
from ..pages.blocks.free_text import TextExplanation
from ..pages.blocks.gold_label import GoldLabel
from ..pages.blocks.instructions import Heading, Notice
from ..pages.blocks.item_texts import ItemTexts
from ..pages.blocks.output import ModelOutput
from ..pages.phrases import Phrases
from .items import StudyItem
from .plan import Plan
from .pointing import pointed_word
from .protocols.base import DrawnItems
from .supplied import ColumnValues, SuppliedCondition


@dataclass(frozen=True)
class ModelResults:
    """One model's outputs and explanations for a study, keyed by the row of `[items]`."""

    outputs: Mapping[int, int]
    confidences: Mapping[int, float] = field(default_factory=dict)
    edit_outputs: Mapping[int, int] = field(default_factory=dict)
    """The output for each drawn edit, by its original's row."""
    explanations: Mapping[str, Mapping[int, Result]] = field(default_factory=dict)
    """The explanations, by method and then by row."""

    def accuracy(self, items: Sequence[StudyItem]) -> float | None:
        """Return the share that is right, among the items to which the model gave an answer."""
        if not self.outputs or any(item.label is None for item in items):
            return None
        return fmean(self.outputs[i.row] == i.label for i in items if i.row in self.outputs)

    def judged_output(self, row: int) -> int | None:
        """Return the output that answers about this row are scored against, if there is a model."""
        return self.edit_outputs.get(row, self.outputs.get(row))


@dataclass(frozen=True)
class PlannedCard:
    """An item as one condition shows it."""

    item: StudyItem
    condition: str
    model_output: int | None
    confidence: float | None
    blocks: list[Block]
    unexplained: list[Block]
    """The blocks for a part of the protocol that shows nothing of the condition."""
    unhidden: list[Block] | None = None
    """The blocks before the classes' names were hidden, for the audit. No annotator sees them."""

    @property
    def is_explained(self) -> bool:
        return any(block.is_explanation for block in self.blocks)


def make_cards(
    plan: Plan, drawn: DrawnItems, condition: str, model: ModelResults, say: Phrases
) -> list[PlannedCard]:
    """Return a card for each of `drawn.shown`. `model` is the one that the condition explains."""
    study, settings = plan.study, plan.conditions[condition].settings
    supplied = study.supplied.get(condition, SuppliedCondition())
    learning_rows, cards = {item.row for item in drawn.learning}, []
    for item in drawn.shown:
        source = BlockSource(
            texts=item.texts,
            labels=study.labels,
            output=model.outputs.get(item.row, 0),
            confidence=(supplied.confidences or model.confidences).get(item.row),
            headings=study.file.items.headings,
            options=item.options,
            is_markdown=settings.format == "markdown",
            colours_by_class=settings.colour == "class",
            shows_example_labels=study.file.design.show_labels,
            shuffles_options=study.file.design.shuffle_options,
        )
        is_learning, edit = item.row in learning_rows, drawn.edits.get(item.row)
        edited, marks_edit = edit.texts if edit else None, plan.protocol.edits.mark
        frame = _Frame(source, say, is_learning, item.label, edited, marks_edit)
        first = [BLOCKS[kind].from_source(source) for kind in study.file.design.show_first or ()]
        blocks = unexplained = frame.around(first)
        if is_learning or plan.protocol.explains_items:
            blocks = frame.around(_shown_blocks(plan, condition, item.row, source, model, say))
        if study.file.points_at_a_word:
            word = pointed_word(item, study.file.seed)
            blocks, unexplained = (
                [b.pointing_at(word) for b in of] for of in (blocks, unexplained)
            )
        if settings.instructions and plan.protocol.is_within:
            # A person has every condition, so each one's instructions go with its own items.
            blocks = [Notice(text=settings.instructions), *blocks]
        unhidden = None
        if settings.hidden_words is not None:
            names = [*source.choice_texts, *settings.hidden_words]
            unhidden, blocks = blocks, [_hiding(block, names, say) for block in blocks]
        output, confidence = model.judged_output(item.row), None if edit else source.confidence
        cards.append(
            PlannedCard(item, condition, output, confidence, blocks, unexplained, unhidden)
        )
    has_text = any(block.has_free_text for card in cards for block in card.blocks)
    if settings.hidden_words is not None and not has_text:
        raise InputError(
            f"conditions.{condition}.hide_classes: the condition has no explanation in words. "
            "Leave the key out."
        )
    return cards


def _hiding(block: Block, names: Sequence[str], say: Phrases) -> Block:
    # Our own "No explanation is given" names no class, even if one is called "No".
    is_ours = isinstance(block, TextExplanation) and block.text == say["no_explanation"]
    return block.hiding([] if is_ours else names)


def with_item_texts(blocks: Sequence[Block], source: BlockSource) -> list[Block]:
    """Put the item's plain texts first, unless one of the blocks shows them already."""
    is_shown = any(block.shows_item for block in blocks)
    return list(blocks) if is_shown else [ItemTexts.from_source(source), *blocks]


def _shown_blocks(
    plan: Plan, condition: str, row: int, source: BlockSource, model: ModelResults, say: Phrases
) -> list[Block]:
    """Return a block for each entry of the condition's `show`."""
    supplied, blocks = plan.study.supplied.get(condition, SuppliedCondition()), []
    for position, entry in enumerate(plan.conditions[condition].settings.entries):
        own = replace(source, heading=entry.heading, only_output=entry.only_output)
        match supplied.sources.get(position):
            case ColumnValues(cells=cells):
                own = replace(own, cells=cells[row])
            case ExplanationFile(explanations=explanations):
                own = replace(own, explanation=explanations[row])
            case None if entry.method:
                explanation = model.explanations[entry.method][row]
                if isinstance(explanation, FreeText) and not explanation.explanation:
                    explanation = replace(explanation, explanation=say["no_explanation"])
                own = replace(own, explanation=explanation)
        kind = BLOCKS[own.explanation.shape] if own.explanation else entry.block_type
        assert kind
        blocks.append(block := kind.from_source(own))
        if entry.only_output and not block.tells_classes_apart:
            raise InputError(
                f"conditions.{condition}.show: only_output cannot apply to {block.description}, "
                "which is not divided by class."
            )
    if source.colours_by_class and not any(isinstance(block, ClassShading) for block in blocks):
        raise InputError(
            f"conditions.{condition}.colour: the condition has no signed word scores or spans "
            "from a method or an explanation file to colour. Leave the key out."
        )
    return blocks


@dataclass(frozen=True)
class _Frame:
    """What the protocol shows of an item, whatever the condition is."""

    source: BlockSource
    say: Phrases
    is_learning: bool
    gold: int | None
    edit: Sequence[str] | None
    marks_edit: bool

    def around(self, shown: list[Block]) -> list[Block]:
        source, blocks = self.source, with_item_texts(shown, self.source)
        if (self.is_learning or self.edit) and not any(block.states_output for block in blocks):
            blocks.append(ModelOutput.from_source(source))
        if self.is_learning and self.gold is not None:
            blocks.append(GoldLabel(choice=source.choice_texts[self.gold]))
        if self.edit:
            copy = differences(source.texts, self.edit) if self.marks_edit else plain(self.edit)
            blocks.insert(0, Heading(text=self.say["original"], style="label"))
            blocks.append(
                EditedCopy(texts=copy, headings=list(source.headings), is_marked=self.marks_edit)
            )
        return blocks
