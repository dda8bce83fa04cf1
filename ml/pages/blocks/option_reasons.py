"""A reason for each of some of the choices, as in Bansal et al. (2021)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from ...data.words import split_words
from ..phrases import Phrases
from .base import AuditedCards, Block, BlockSource, Guide, LeakRule


class OptionReason(NamedTuple):
    option: str
    reason: str


class OptionReasons(Block):
    reasons: list[OptionReason]
    heading: str | None = None
    is_markdown: bool = False

    kind = "reasons"
    description = "reasons for some of the options"
    reads = "option_columns"
    is_explanation = True
    tells_classes_apart = True

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        reasons = [
            OptionReason(option, cell)
            for index, (option, cell) in enumerate(
                zip(source.choice_texts, source.cells, strict=True)
            )
            if option and cell and (index == source.output or not source.only_output)
        ]
        if source.shuffles_options:
            # The order of the columns could tell the right answer, which shuffling is to hide.
            reasons.sort()
        return cls(reasons=reasons, heading=source.heading, is_markdown=source.is_markdown)

    def plain_text(self, say: Phrases) -> str:
        lines = [f"- “{option}”: {reason}" for option, reason in self.reasons]
        return "\n".join([f"{self.heading or say['reasons']}:", *lines]) if lines else ""

    def word_count(self) -> int:
        return sum(len(split_words(reason)) for reason in self.reasons)

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        return Guide([say["reading_reasons"]])

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        longest = [max(b.reasons, key=lambda r: len(r.reason), default=None) for b in blocks]
        yield LeakRule(
            "choose the option with the longest reason",
            [
                names.get(reason.option) if reason else None
                for reason, names in zip(longest, cards.class_names, strict=True)
            ],
        )
