"""The words that a condition marks in each item, whether a method, a file or a column gave them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..data.highlights import class_highlights
from ..data.rationales import parse_rationale
from ..data.words import split_words
from ..explain.given import ExplanationFile
from ..explain.shapes import Result, Spans, WordScores
from ..pages.blocks.class_shading import ClassShading
from ..pages.blocks.spans import HighlightedSpans
from ..stats.rationale_agreement import item_agreement
from .cards import ModelResults
from .conditions import ShowEntry
from .items import StudyItem
from .plan import Plan
from .protocols.base import DrawnItems
from .supplied import ColumnValues, SuppliedCondition


@dataclass(frozen=True)
class ItemScores:
    """An item's word scores, or a 1 for each selected word."""

    item: StudyItem
    scores: Sequence[float | None]
    is_selection: bool
    method: str | None
    """The method that made the scores, or None if the researcher supplied them."""

    def agreement(self, output: int | None) -> dict[str, float] | None:
        """Return the agreement with the item's rationale, if both are about the same class."""
        item = self.item
        if item.rationale is None or (None not in (output, item.label) and output != item.label):
            return None
        return item_agreement(self.scores, item.rationale, is_selection=self.is_selection)


def explained_items(plan: Plan, drawn: DrawnItems) -> Sequence[StudyItem]:
    """Return the items that are shown with their explanations."""
    return drawn.shown if plan.protocol.explains_items else drawn.learning


def measured_items(plan: Plan, drawn: DrawnItems) -> list[StudyItem]:
    """Return the explained items that are not for practice."""
    practice = {item.row for item in drawn.practice}
    return [item for item in explained_items(plan, drawn) if item.row not in practice]


def marked_words(
    plan: Plan, items: Sequence[StudyItem], condition: str, model: ModelResults
) -> dict[int, ItemScores]:
    """Return the condition's marked words by row. `model` is the one that it explains.

    Where `show` has several such entries, word scores come before spans, and then methods before
    files and columns.
    """
    sources = plan.study.supplied.get(condition, SuppliedCondition()).sources

    def result(position: int, entry: ShowEntry, item: StudyItem) -> Result | None:
        match sources.get(position):
            case ExplanationFile(explanations=explanations):
                return explanations.get(item.row)
            case ColumnValues(cells=cells) if item.row in cells:
                target = model.outputs.get(item.row, item.label)
                return _spans_in_cell(plan, entry, item, cells[item.row][0], target)
        return model.explanations.get(entry.method or "", {}).get(item.row)

    by_row = {}
    for item in items:
        found = [
            ItemScores(item, its.scores, isinstance(its, Spans), entry.method)
            for position, entry in enumerate(plan.conditions[condition].settings.entries)
            if isinstance(its := result(position, entry, item), WordScores | Spans)
        ]
        if found:
            by_row[item.row] = min(found, key=lambda each: (each.is_selection, not each.method))
    return by_row


def _spans_in_cell(
    plan: Plan, entry: ShowEntry, item: StudyItem, cell: str, target: int | None
) -> Spans | None:
    """Return a column's selection. Of highlights by class, those for `target` are taken."""
    if entry.block_type is HighlightedSpans:
        return Spans.of(item.texts, target or 0, list(parse_rationale(cell, item.texts)))
    if entry.block_type is not ClassShading or target is None:
        return None
    classes = [
        [index for text, index in runs for _ in text]
        for runs in class_highlights(cell, item.texts, plan.study.labels)
    ]
    words = split_words(item.texts)
    return Spans.of(
        item.texts, target, [target in classes[w.segment][w.start : w.end] for w in words]
    )
