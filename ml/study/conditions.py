"""The study file's `[conditions.NAME]` tables, which say what stands beside each item."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from ..conditions import CONDITIONS, LATER_CONDITIONS, BuiltInCondition, condition_title
from ..data.limits import MAX_FIELDS
from ..data.table import Column
from ..errors import suggestion
from ..explain.plugins import installed
from ..pages.blocks import BLOCKS
from ..pages.blocks.base import Block
from ..settings import Settings, setting
from ..validators import LIST, ColumnName, MarkdownSource, matching, one_of

_Heading = Annotated[str, Field(min_length=1, max_length=300)]
_FactorName = Annotated[
    str, matching(r"[A-Za-z][A-Za-z0-9_]{0,39}", "a factor's name uses letters, digits and '_'")
]


def _level(value: Any) -> str:
    if isinstance(value, str | int | float) and 0 < len(str(value).strip()) <= 100:
        return str(value).lower() if isinstance(value, bool) else str(value).strip()
    raise ValueError("a level is a short text, a number, true or false.")


def _hidden_words(value: Any) -> bool | list[str] | None:
    is_words = isinstance(value, list) and all(isinstance(w, str) and w.strip() for w in value)
    if value is None or isinstance(value, bool) or (is_words and len(value) <= 200):
        return value
    raise ValueError("should be true, or a list of up to 200 words to hide as well.")


_Level = Annotated[str, PlainValidator(_level)]


class ShowEntry(Settings):
    """One entry of `show`: where a block comes from. A string stands for one of the first three."""

    block: str | None = None
    method: str | None = None
    file: str | None = setting(
        None, "File", "If this is empty, columns are read from the items’ file."
    )
    column: Annotated[list[ColumnName], Field(max_length=MAX_FIELDS), LIST] = setting([], "Column")
    """The columns to read from the items' file, or from `file` if that is given."""
    heading: _Heading | None = setting(
        None, "Heading", "If this is empty, the built-in heading is shown."
    )
    only_output: bool = setting(False, "Show only what supports the model output")

    @property
    def block_type(self) -> type[Block] | None:
        """The kind of block, or None where an explanation's shape decides it."""
        return BLOCKS[self.block or "text"] if self.block or self.column else None

    @property
    def flag_columns(self) -> list[Column]:
        """The columns that may hold a list with a 1 or a 0 for each word."""
        return self.column if self.block_type and self.block_type.reads_flags else []

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return {"block" if value in BLOCKS else "file" if "." in value else "method": value}

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.block is not None and self.block not in (known := nameable_blocks()):
            raise ValueError(
                f"{self.block!r} is not a block to name. {suggestion(self.block, known)}"
            )
        if self.method and (self.block or self.file or self.column):
            raise ValueError("a method cannot have a block, file or column beside it.")
        if (kind := self.block_type) is None:
            if not (self.method or self.file):
                raise ValueError("give a block, a method, a file or a column.")
        elif kind.reads == "item" and (self.file or self.column or self.heading):
            raise ValueError(f"the block {kind.kind!r} takes no file, column or heading.")
        elif kind.reads == "column" and len(self.column) != 1:
            example = f'{{ block = "{kind.kind}", column = "…" }}'
            raise ValueError(f"the block {kind.kind!r} takes one column, as in {example}.")
        elif kind.reads == "option_columns" and len(self.column) < 2:
            raise ValueError(
                f"the block {kind.kind!r} takes a list of columns, one for each choice."
            )
        return self


def nameable_blocks() -> list[str]:
    return [kind for kind, block in BLOCKS.items() if block.reads]


class ConditionSettings(Settings):
    file: str | None = None
    method: str | None = None
    show_output: bool = False
    """Whether to show the output. With `file` and `method`, it is shorthand for `show`."""
    description: Annotated[str, Field(min_length=1, max_length=300)] | None = setting(
        None,
        "Description for the methods paragraph",
        "What the condition shows. Annotators do not read it.",
    )
    show: Annotated[list[ShowEntry], Field(max_length=20), LIST] | None = setting(
        None, "Blocks", "What annotators see with each item, in this order."
    )
    format: Annotated[str, one_of(("plain", "markdown"))] = setting(
        "plain",
        "Format of written explanations",
        choices={"plain": "Plain text", "markdown": "Markdown"},
    )
    colour: Annotated[str, one_of(("decision", "class"))] = setting(
        "decision",
        "Colours of shaded words",
        choices={
            "decision": "For or against the model output",
            "class": "One colour for each class",
        },
    )
    hide_classes: Annotated[Any, PlainValidator(_hidden_words)] = setting(
        None, "Hide class names in written explanations"
    )
    """Whether to hide the classes' names in free text. A list gives more words to hide too."""
    instructions: MarkdownSource | None = setting(
        None, "Instructions for this condition only", "You can use Markdown."
    )
    output: ColumnName | None = setting(
        None,
        "Column of this condition’s own model outputs",
        "If this is empty, the study’s model is used.",
    )
    confidence: ColumnName | None = setting(None, "Column of this condition’s own confidence")
    """The confidence column of a model that only this condition explains, like `output`."""
    middle: MarkdownSource | None = setting(
        None, "Halfway page for this condition only", "Such as a tutorial. You can use Markdown."
    )
    factors: Annotated[dict[_FactorName, _Level], Field(max_length=10)] = setting(
        {}, "Factors", "In a factorial design, give every condition a level of each factor."
    )

    @cached_property
    def entries(self) -> list[ShowEntry]:
        """What the condition shows, in order, with the shorthand keys spelt out."""
        if self.show is not None:
            return self.show
        explanation = (
            [ShowEntry(file=self.file, method=self.method)] if self.file or self.method else []
        )
        return explanation + [ShowEntry(block="output")] * self.show_output

    @property
    def methods(self) -> list[str]:
        return [entry.method for entry in self.entries if entry.method]

    @property
    def files(self) -> list[str]:
        return [entry.file for entry in self.entries if entry.file]

    @property
    def shows_explanation(self) -> bool:
        return any(not e.block_type or e.block_type.is_explanation for e in self.entries)

    @property
    def shows_output(self) -> bool:
        return any(e.block_type and e.block_type.states_output for e in self.entries)

    @property
    def shows_confidence(self) -> bool:
        return any(e.block_type and e.block_type.needs_confidence for e in self.entries)

    @property
    def hidden_words(self) -> list[str] | None:
        """The words that are hidden besides the classes' names, or None if nothing is hidden."""
        if isinstance(self.hide_classes, list):
            return self.hide_classes
        return [] if self.hide_classes else None

    def look_without_output(self) -> str:
        """Return a value that is equal for conditions which differ only in showing the output."""
        entries = [entry for entry in self.entries if entry.block != "output"]
        own = [self.format, self.colour, self.instructions, self.middle, self.output]
        return repr([entries, own, self.hidden_words])

    @model_validator(mode="after")
    def _says_what_it_shows(self) -> Self:
        has_shorthand = self.file or self.method or self.show_output
        if self.file and self.method:
            raise ValueError("give a file or a method, not both. For several things, use show.")
        if has_shorthand and self.show is not None:
            raise ValueError("give show, or file, method and show_output, but not both.")
        differs = self.instructions or self.output or self.middle or self.factors
        if not (has_shorthand or self.show is not None or differs):
            raise ValueError("give a file, a method, or show_output = true, or list them in show.")
        if any(entry in self.entries[:at] for at, entry in enumerate(self.entries)):
            raise ValueError("show lists the same thing twice.")
        if self.output and self.methods:
            raise ValueError(
                f"output names another model's predictions, but the method {self.methods[0]!r} "
                "explains the study's model."
            )
        return self


@dataclass(frozen=True)
class Condition:
    title: str
    description: str
    """A phrase for the methods paragraph that says what people see."""
    settings: ConditionSettings

    @classmethod
    def built_in(cls, condition: BuiltInCondition) -> Self:
        settings = ConditionSettings.model_validate({"show": list(condition.show)})
        return cls(condition.title, condition.description, settings)

    @classmethod
    def named(cls, name: str, settings: ConditionSettings) -> Self:
        shown = " and ".join(map(describe_entry, settings.entries)) or "no explanation"
        return cls(condition_title(name), settings.description or shown, settings)


def built_in_conditions() -> dict[str, BuiltInCondition]:
    """Return the built-in conditions, without the later ones whose names a plug-in has."""
    taken = LATER_CONDITIONS.keys() & installed().keys()
    return {name: each for name, each in CONDITIONS.items() if name not in taken}


def describe_entry(entry: ShowEntry) -> str:
    if entry.block_type:
        return entry.block_type.description
    if entry.method:
        return f"explanations by the method “{entry.method}”"
    return "explanations made elsewhere"


def check_condition_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise ValueError(
            f"{name[:50]!r} cannot name a condition. Use up to 40 letters, digits, '-' and '_', "
            "beginning with a letter."
        )
    if name.lower() == "ne":
        raise ValueError(f"{name!r} is the condition with no explanation. Choose another name.")
