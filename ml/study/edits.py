"""Edited copies of the items: finding the pairs in the items' file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..data.entries import Entry
from ..data.words import Texts
from ..errors import InputError
from ..hashing import digest
from .items import StudyItem


@dataclass(frozen=True)
class Edit:
    of: int
    """The row number of the original item."""
    texts: Texts
    label: int | None = None
    """The gold label, which a masked language model's edit does not have."""
    output: int | None = None
    row: int | None = None
    """The edit's own row, if it is in the items' file."""

    @property
    def id(self) -> str:
        """A short name by which the researcher strikes the edit out."""
        return f"{self.of}-{digest(self.texts)[:6]}"


def by_original(edits: Iterable[Edit]) -> dict[int, list[Edit]]:
    found = defaultdict(list)
    for edit in edits:
        found[edit.of].append(edit)
    return dict(found)


def originals_of(entries: Sequence[Entry], path: str, notes: list[str]) -> dict[int, int]:
    """Map each edit's row to its original's, which is the first with the same value in `pair`."""
    firsts: dict[str | None, int] = {}
    originals, unchanged = {}, []
    for row, entry in enumerate(entries, 1):
        if (first := firsts.setdefault(entry.pair, row)) == row:
            continue
        # The edits of a skipped original are left out with it.
        if entry.is_skipped or entries[first - 1].is_skipped:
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
    kept = [row for row in firsts.values() if not entries[row - 1].is_skipped]
    if alone := len(kept) - len(set(originals.values())):
        notes.append(f"{path}: {alone:,} original(s) have no edit, and are not used.")
    return originals


def paired(
    examples: Sequence[StudyItem], originals: dict[int, int]
) -> tuple[list[StudyItem], list[Edit]]:
    """Return the originals that have an edit among these rows, and those edits."""
    rows = {example.row for example in examples}
    edits = [
        Edit(originals[e.row], e.texts, e.label, e.output, e.row)
        for e in examples
        if originals.get(e.row) in rows
    ]
    edited = {edit.of for edit in edits}
    return [example for example in examples if example.row in edited], edits
