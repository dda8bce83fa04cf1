"""A table of the items' outputs and gold labels, for answers that were saved without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError, bad_rows_error, map_rows, quoted
from ..files import File
from ..labels import label_key
from ..reading import read_table
from ..table import Row
from .columns import TARGETS, Format, missing_column_error
from .finding import find


@dataclass(frozen=True)
class ItemTable:
    path: Path
    fields: list[str]
    cells: dict[str, list[str]]
    """Each item's cell in each of the fields, by its normalised id."""

    @classmethod
    def read(cls, file: File, form: Format, notes: list[str]) -> "ItemTable":
        names = {
            field: form.columns.get(field, field) for field in TARGETS if field not in form.values
        }
        id_names = [n for n in ("item", form.columns.get("item", "id"), "id") if not n.isdecimal()]
        table = read_table(file, names=[*id_names, *names.values()], notes=notes)
        found = {field: find(table, name).get(None) for field, name in names.items()}
        ids = [find(table, name).get(None) for name in id_names]
        if (id_at := next((index for index in ids if index is not None), None)) is None:
            raise InputError(f"{table.path}: needs a column 'item', with each item's id.")
        if not (columns := {field: index for field, index in found.items() if index is not None}):
            raise missing_column_error(
                table, ["model_output"], ", or with no model give --gold COL"
            )
        cells: dict[str, list[str]] = {}

        def add(row: Row) -> None:
            item, own = row.cells[id_at] or "", [row.cells[i] or "" for i in columns.values()]
            if not (item and all(own)):
                raise InputError(
                    f"{table.path}, {row.place}: has a blank id, output or gold label."
                )
            if cells.setdefault(label_key(item), own) != own:
                raise InputError(
                    f"{table.path}, {row.place}: an earlier row has other values for the item "
                    f"{quoted([item])}."
                )

        map_rows(add, table.rows)
        return cls(table.path, list(columns), cells)

    def has(self, item: str) -> bool:
        return label_key(item) in self.cells

    def columns_for(self, items: Sequence[str], places: Sequence[str]) -> dict[str, list[str]]:
        """Return each field's cell for each of these items. `places` are for messages."""
        unknown = {
            i: at for i, at in zip(items[::-1], places[::-1], strict=True) if not self.has(i)
        }
        if unknown:
            raise bad_rows_error(
                [
                    f"{unknown[item]}: the item {quoted([item])} is not in {self.path}."
                    for item in dict.fromkeys(items)
                    if item in unknown
                ]
            )
        rows = [self.cells[label_key(item)] for item in items]
        return {field: [row[at] for row in rows] for at, field in enumerate(self.fields)}
