"""Words shaded in the colour of the class that they speak for, with a key to the classes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

from ...data.highlights import class_highlights
from ...data.marking import Pieces, marked, shading_marks
from ...data.words import split_words
from ...errors import InputError
from ...explain.shapes import Spans, WordScores
from ..phrases import Phrases, bracketed, filled
from .base import AuditedCards, BlockSource, Guide, LeakRule
from .marked import ItemPanel, MarkedText, mark_share_rules

CLASS_STYLES = 5
"""The number of colours, each with a line of its own, that the stylesheet has for classes."""


class ClassShading(ItemPanel):
    classes: list[str]
    """The name of every class, in order."""

    kind = "classes"
    description = "words shaded by the class that they speak for"
    reads = "column"
    is_explanation = True
    tells_classes_apart = True

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        if source.options:
            raise InputError("words cannot be shaded by class where each item has its own options.")
        texts = _from_explanation(source) if source.explanation else _from_markup(source)
        if source.only_output:
            texts = [[_if_for(source.output, *piece) for piece in pieces] for pieces in texts]
        return cls(
            texts=texts,
            headings=list(source.headings),
            heading=source.heading,
            classes=list(source.labels.names),
        )

    @property
    def class_names(self) -> Sequence[str]:
        return self.classes

    def key(self, say: Phrases) -> list[MarkedText]:
        """With two classes the key has both, so that it is the same on every page."""
        used = {(mark.partition("-")[0], mark.partition(":")[2]) for mark in self.marks}
        entries: list[MarkedText] = [
            [
                (filled(text, label=name), mark)
                for text, mark in bracketed(say[f"key_class_{side}"], f"{side}-2:{index}")
            ]
            for side in ("for", "against")
            for index, name in enumerate(self.classes)
            if (side, str(index)) in used or (side == "for" and len(self.classes) == 2)
        ]
        return [*entries, *super().key(say)]

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        text = bracketed(say["sample_text"], "for-3:1", "for-2:0")
        sample = cls(texts=[text], classes=[say["sample_dry"], say["sample_wet"]])
        return Guide([say["reading_classes"]], [sample], "sample_classes")

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        yield LeakRule("take the class with the most shading", [b._most_shaded() for b in blocks])
        yield from mark_share_rules(blocks, cards)

    def _most_shaded(self) -> str | None:
        weights = Counter[str]()
        for text, mark in (piece for pieces in self.texts for piece in pieces):
            style, _, index = mark.partition(":")
            if index and int(index) < len(self.classes):
                weights[self.classes[int(index)]] += int(style[-1]) * len(split_words([text]))
        return weights.most_common(1)[0][0] if weights else None


def _from_explanation(source: BlockSource) -> list[Pieces]:
    assert isinstance(source.explanation, WordScores | Spans)

    def by_class(mark: str) -> str:
        side, _, level = mark.partition("-")
        if side == "against" and len(source.labels) == 2:
            # What speaks against one of two classes speaks for the other.
            return f"for-{level}:{1 - source.output}"
        return f"{mark}:{source.output}" if level else mark

    marks = list(map(by_class, shading_marks(source.explanation.scores)))
    is_spans = isinstance(source.explanation, Spans)
    return marked(source.texts, marks, joined=by_class("for-3") if is_spans else None)


def _from_markup(source: BlockSource) -> list[Pieces]:
    if len(source.labels) > CLASS_STYLES:
        raise InputError(
            f"highlights can tell up to {CLASS_STYLES} classes apart, and the study has "
            f"{len(source.labels)}."
        )
    return [
        [(text, "" if index is None else f"for-2:{index}") for text, index in runs]
        for runs in class_highlights(source.cells[0], source.texts, source.labels)
    ]


def _if_for(output: int, text: str, mark: str) -> tuple[str, str]:
    is_kept = mark == "unread" or (mark.startswith("for") and mark.endswith(f":{output}"))
    return text, mark if is_kept else ""
