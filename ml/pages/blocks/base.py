"""The interface of a block, which is one thing that a page shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from ...data.labels import Labels
from ...data.words import Texts, Word
from ...explain.shapes import Result
from ..phrases import Phrases


@dataclass(frozen=True)
class BlockSource:
    """All that a block can be made from. The item's gold label is never part of it."""

    texts: Texts
    labels: Labels
    output: int = 0
    """The class that the condition's model predicts."""
    confidence: float | None = None
    headings: Sequence[str] = ()
    """A heading for each text, if the study names its fields."""
    options: Sequence[str] = ()
    """The item's own answer options, by class. An option that it lacks is empty."""
    explanation: Result | None = None
    cells: Sequence[str] = ()
    """The item's values in the columns that the `show` entry names."""
    heading: str | None = None
    """The researcher's heading for the block."""
    only_output: bool = False
    """Whether to leave out what the explanation says of classes other than the output."""
    is_markdown: bool = False
    colours_by_class: bool = False
    shows_example_labels: bool = True
    shuffles_options: bool = False

    @property
    def choice_texts(self) -> Sequence[str]:
        """What annotators read for each class: the item's option, or else the label's name."""
        return self.options or self.labels.names


@dataclass(frozen=True)
class Guide:
    """What the instructions say about one kind of block."""

    sentences: Sequence[str] = ()
    sample: Sequence["Block"] = ()
    """The blocks of a made-up item, for a worked example."""
    caption_key: str = ""
    """The phrase that explains the sample. With `_shown` added, it makes no guess at the output."""


@dataclass(frozen=True)
class AuditedCards:
    """One condition's judged items, as the leakage audit reads them."""

    blocks: Sequence[Sequence["Block"]]
    outputs: Sequence[str]
    """The name of the class that each item's answer is scored against."""
    class_names: Sequence[Mapping[str, str]] = field(default_factory=list)
    """For each item, the name of the class behind each choice's text."""


class LeakRule(NamedTuple):
    """A way to guess the model's output without reading the item."""

    description: str
    guesses: Sequence[str | None]
    is_fitted: bool = False
    """Whether the guesses were fitted to the outputs, so that only a significant gain counts."""


class Block(BaseModel):
    """Something that a page shows. A block holds only what its annotator may see.

    Its template is `blocks/KIND.html`. Blocks are stored in databases and bundles, so a field may
    be added with a default, but never changed or removed.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: ClassVar[str]
    description: ClassVar[str] = ""
    """What people saw, as a phrase for the methods paragraph."""
    clarification: ClassVar[str] = ""
    """What the methods paragraph adds of any condition with this block, after "In NAME, "."""
    reads: ClassVar[Literal["item", "column", "option_columns"] | None] = None
    """What the block is made from when `show` names it, or None if `show` cannot."""
    reads_flags: ClassVar[bool] = False
    """Whether its column may hold a list with a 1 or a 0 for each word."""
    is_explanation: ClassVar[bool] = False
    shows_item: ClassVar[bool] = False
    """Whether the block holds the item's own text, which then is not shown a second time."""
    tells_classes_apart: ClassVar[bool] = False
    """Whether each part of the block speaks for a class, so that `only_output` can filter it."""
    has_free_text: ClassVar[bool] = False
    states_output: ClassVar[bool] = False
    needs_confidence: ClassVar[bool] = False
    needs_previous_answer: ClassVar[bool] = False
    """Whether its template is given `previous_answer`, the choice made on the page before."""

    @classmethod
    def from_source(cls, source: BlockSource) -> "Block":
        """Make the block for one item. A cell that cannot be used raises `InputError`."""
        raise NotImplementedError

    def plain_text(self, say: Phrases) -> str:
        """Return the block as a language model reads it."""
        raise NotImplementedError

    def pointing_at(self, word: Word) -> Self:
        """Return the block with a box around one of the item's words, if it shows those."""
        return self

    def hiding(self, names: Sequence[str]) -> Self:
        """Return the block with these names hidden, if it has free text."""
        return self

    def word_count(self) -> int:
        """Return the number of words to read, for the estimate of time and pay."""
        return 0

    @classmethod
    def guide(cls, blocks: Sequence[Self], say: Phrases, *, output_is_shown: bool) -> Guide:
        """Return how to read these blocks, which are those of one condition's items."""
        return Guide()

    @classmethod
    def leak_rules(cls, blocks: Sequence[Self], cards: AuditedCards) -> Iterator[LeakRule]:
        """Yield the rules that the audit should try. `blocks` has one block of each card."""
        yield from ()


def _parse_block(value: Any) -> Block:
    from . import BLOCKS

    if isinstance(value, Block):
        return value
    fields = dict(value) if isinstance(value, dict) else {}
    if (kind := str(fields.pop("kind", None))) not in BLOCKS:
        raise ValueError(f"{kind[:40]!r} is not a kind of block")
    return BLOCKS[kind].model_validate(fields)


def parse_blocks(stored: Sequence[Any]) -> list[Block]:
    return list(map(_parse_block, stored))


def dump_block(block: Block) -> dict[str, Any]:
    """Return the block as JSON values, with its kind."""
    return {"kind": block.kind, **block.model_dump(mode="json", exclude_defaults=True)}


AnyBlock = Annotated[Block, PlainValidator(_parse_block), PlainSerializer(dump_block)]
"""The type of a stored field that holds a block of any registered kind."""
