"""Other texts that stand for the decision, such as a model's nearest prototypes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from pydantic import BaseModel

from ...data.marking import attended, excerpt
from ...explain.shapes import Examples
from ..phrases import Phrases, bracketed
from .base import AuditedCards, Block, BlockSource, Guide, LeakRule
from .marked import MarkedText, TextField, count_words, spelt_out, text_fields

_LONGEST_SHOWN_WHOLE = 80
"""An example with more words than this opens as an excerpt."""


class ListedExample(BaseModel):
    texts: list[MarkedText]
    label: str | None = None
    excerpts: list[MarkedText] = []
    """Shortened texts, which are shown until the annotator asks for the whole example."""


class ExampleRow(NamedTuple):
    fields: list[TextField]
    excerpts: list[TextField]
    label: str | None


class ExampleList(Block):
    examples: list[ListedExample]
    heading: str | None = None
    headings: list[str] = []
    """A heading for each of an example's texts."""
    has_key: bool = True

    kind = "examples"
    description = "example texts"
    is_explanation = True

    @classmethod
    def from_source(cls, source: BlockSource) -> Self:
        assert isinstance(source.explanation, Examples)
        examples = []
        for example in source.explanation.examples:
            texts = attended(example.texts, example.attention)
            is_long = count_words(texts) > _LONGEST_SHOWN_WHOLE
            label = example.label if source.shows_example_labels else None
            examples.append(
                ListedExample(
                    texts=list(texts),
                    label=None if label is None else source.labels.names[label],
                    excerpts=[excerpt(pieces) for pieces in texts if is_long],
                )
            )
        return cls(examples=examples, heading=source.heading, headings=list(source.headings))

    @property
    def marks(self) -> set[str]:
        return {mark for each in self.examples for pieces in each.texts for _, mark in pieces}

    def title(self, say: Phrases) -> str:
        return self.heading or say["examples" if "attended" in self.marks else "cases"]

    def rows(self, say: Phrases) -> list[ExampleRow]:
        return [
            ExampleRow(
                text_fields(example.texts, self.headings, say),
                text_fields(example.excerpts, self.headings, say),
                example.label,
            )
            for example in self.examples
        ]

    def key(self, say: Phrases) -> list[MarkedText]:
        return [bracketed(say["key_unread"], "unread")] * (self.has_key and "unread" in self.marks)

    def plain_text(self, say: Phrases) -> str:
        lines = [
            f"- {spelt_out(row.fields, say)}" + f" ({row.label})" * bool(row.label)
            for row in self.rows(say)
        ]
        return "\n".join([f"{self.title(say)}:", *lines])

    def word_count(self) -> int:
        return sum(count_words(example.texts) for example in self.examples)

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        has_labels = any(example.label for example in blocks[0].examples)
        has_attention = any("attended" in block.marks for block in blocks)
        keys = ["reading_examples" if has_attention else "reading_cases"]
        keys += ["reading_labels"] * has_labels + ["reading_attention"] * has_attention
        examples = [
            ListedExample(
                texts=[bracketed(say[f"{name}_text"], "attended" if has_attention else "")],
                label=say[name] if has_labels else None,
            )
            for name in ("sample_wet", "sample_dry")
        ]
        return Guide([say[key] for key in keys], [cls(examples=examples)], "sample_examples")

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        labels = [[example.label for example in block.examples] for block in blocks]
        if all(shown and all(shown) for shown in labels):
            commonest = [Counter(shown).most_common(1)[0][0] for shown in labels]
            yield LeakRule("take the commonest label among the examples", commonest)
            yield LeakRule("take the first example's label", [shown[0] for shown in labels])
