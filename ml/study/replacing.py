"""Replacing drawn items that cannot be shown, while every other item stays as it was drawn.

Drawing again would change them all, and the researcher has read them, or has paid for their
explanations.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..errors import InputError
from .edits import Edit
from .items import StudyItem
from .loading import LoadedStudy
from .protocols.base import DrawnItems, Protocol

IsUsable = Callable[[StudyItem, Edit | None], bool]


@dataclass(frozen=True)
class Replacer:
    study: LoadedStudy
    protocol: Protocol
    outputs: Mapping[int, int]
    edits: Mapping[int, Sequence[Edit]]
    """Each row's edits, or nothing if the protocol shows none."""

    def replace(self, drawn: DrawnItems, is_usable: IsUsable, cause: str) -> DrawnItems:
        """Give each unusable item another of its edits, or else put a spare row in its place.

        A replacement keeps whatever the design balances. `cause` ends the error if there is none.
        """
        rows = [item for item in self.study.items if item.row in self.outputs]
        spare = random.Random(self.study.file.seed).sample(rows, len(rows))
        taken, edits = {item.key for item in drawn.shown}, dict[int, Edit]()

        def candidates(item: StudyItem, is_fixed: bool) -> Iterator[tuple[StudyItem, Edit | None]]:
            yield item, drawn.edits.get(item.row)
            others = (row for row in spare if not is_fixed and row.key not in taken)
            for row in (item, *others):
                yield from (
                    (row, e) for e in (self.edits.get(row.row, ()) if self.edits else [None])
                )

        def usable(item: StudyItem, is_fixed: bool = False) -> StudyItem:
            stratum = self._stratum(item, drawn.edits.get(item.row))
            for row, edit in candidates(item, is_fixed):
                if is_usable(row, edit) and self._stratum(row, edit) == stratum:
                    taken.add(row.key)
                    edits.update({row.row: edit} if edit else {})
                    return row
            raise InputError(
                f"row {item.row} of [items] cannot be shown, and no spare row can take its place. "
                f"Lower {self.protocol.pool_key}, or change the rows. {cause}"
            )

        is_named = isinstance(self.study.file.practice.items, list)
        items, learning = list(map(usable, drawn.items)), list(map(usable, drawn.learning))
        return DrawnItems(items, learning, edits, [usable(i, is_named) for i in drawn.practice])

    def _stratum(self, item: StudyItem, edit: Edit | None) -> tuple[object, ...]:
        output, is_balanced = self.outputs[item.row], self.study.file.design.sampling == "balanced"
        return (
            item.role,
            is_balanced and (output, output == item.label),
            edit and self.protocol.edits.balance and edit.output == output,
        )
