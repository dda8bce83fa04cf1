"""Edited copies of the items: the `[edits]` table, and pairs in the items' file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from ..data.examples import Example
from ..data.reading import Entry
from ..data.words import Texts
from ..errors import InputError
from ..models.base import BackboneKind
from ..settings import Settings
from .fields import ColumnName

MASKED_MODEL = "distilbert/distilbert-base-uncased"


class Edits(Settings):
    pair: ColumnName | None = None
    backbone: str | None = None
    words: Annotated[int, Field(ge=1, le=10)] = 2
    tries: Annotated[int, Field(ge=1, le=500)] = 20

    @property
    def masked_model(self) -> BackboneKind | None:
        """What makes the edits, unless the items' file has them."""
        if self.pair is not None:
            return None
        return BackboneKind(kind="masked", backbone=self.backbone or MASKED_MODEL)

    @model_validator(mode="after")
    def _have_one_source(self) -> Self:
        if self.pair is not None and self.backbone is not None:
            raise ValueError("give pair or backbone, not both.")
        return self


@dataclass(frozen=True)
class Edit:
    of: int
    """The original's row."""
    texts: Texts
    label: int | None = None
    """No one has labelled a model's edit."""
    output: int | None = None


def by_original(edits: Iterable[Edit]) -> dict[int, list[Edit]]:
    found = defaultdict(list)
    for edit in edits:
        found[edit.of].append(edit)
    return dict(found)


def originals_of(entries: Sequence[Entry], path: str, notes: list[str]) -> dict[int, int]:
    """For each row that is an edit, its original's: the first with the same value in `pair`."""
    firsts: dict[str | None, int] = {}
    originals, unchanged = {}, []
    for row, entry in enumerate(entries, 1):
        if (first := firsts.setdefault(entry.pair, row)) == row:
            continue
        if [text.split() for text in entry.texts] == [t.split() for t in entries[first - 1].texts]:
            unchanged.append(entry.place)
        else:
            originals[row] = first
    if not originals:
        raise InputError(
            f"{path}: no two rows with different texts share a value in the column that edits.pair "
            "names. It should join each original to the edits that follow it."
        )
    if unchanged:
        notes.append(
            f"{unchanged[0]}: is the same as its original. The {len(unchanged):,} such row(s) are "
            "not used."
        )
    if alone := len(firsts) - len(set(originals.values())):
        notes.append(f"{path}: {alone:,} original(s) have no edit, and are not used.")
    return originals


def paired(
    examples: Sequence[Example], originals: dict[int, int]
) -> tuple[list[Example], list[Edit]]:
    """The originals that have an edit among these examples, and those edits."""
    rows = {example.row for example in examples}
    edits = [
        Edit(originals[e.row], e.texts, e.label, e.output)
        for e in examples
        if originals.get(e.row) in rows
    ]
    edited = {edit.of for edit in edits}
    return [example for example in examples if example.row in edited], edits
