"""Turning a table, with one answer or several in each row, into one list of answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, cycle

from ...errors import MAX_REPORTED_ROWS, InputError, quoted
from ..labels import label_key
from ..layouts import jatos, mturk
from ..table import Table
from . import wide
from .columns import (
    PHASES,
    REQUIRED,
    TARGETS,
    Format,
    Found,
    field_columns,
    is_items_own_question,
    missing_column_error,
    rating_columns,
)
from .finding import is_series
from .item_table import ItemTable

Columns = dict[str, list[str]]


@dataclass(frozen=True)
class Sheet:
    """The answers as columns: a cell for each answer, in each field and rating the file has."""

    files: list[str]
    places: list[str]
    fields: Columns
    ratings: Columns
    shares: list[int]
    """The number of answers among which each answer's seconds are to be divided."""

    def where(self, index: int) -> str:
        return f"{self.files[index]}, {self.places[index]}"

    def where_all(self, indices: Sequence[int]) -> str:
        """Name the first places of these answers, and count the rest."""
        file, shown = f"{self.files[indices[0]]}, ", indices[:MAX_REPORTED_ROWS]
        more = len(indices) - len(shown)
        named = "; ".join(self.where(index).removeprefix(file) for index in shown)
        return file + named + (f" and {more:,} more" if more else "")

    @classmethod
    def joined(cls, sheets: Sequence["Sheet"]) -> "Sheet":
        def join(parts: Sequence[Columns]) -> Columns:
            blanks = [[""] * len(sheet.places) for sheet in sheets]
            return {
                name: [*chain(*(p.get(name, b) for p, b in zip(parts, blanks, strict=True)))]
                for name in dict.fromkeys(chain(*parts))
            }

        if len(sheets) == 1:
            return sheets[0]
        return cls(
            [*chain(*(sheet.files for sheet in sheets))],
            [*chain(*(sheet.places for sheet in sheets))],
            join([sheet.fields for sheet in sheets]),
            join([sheet.ratings for sheet in sheets]),
            [*chain(*(sheet.shares for sheet in sheets))],
        )


def select(column: list[str], indices: Sequence[int]) -> list[str]:
    return column if len(indices) == len(column) else [column[index] for index in indices]


def sheet_of(
    table: Table, form: Format, items: ItemTable | None, id_prefix: str, notes: list[str]
) -> Sheet:
    """List a table's answers.

    People who are known only by their place in the file get `id_prefix`, which tells files apart.
    """
    path, found = table.path, field_columns(table, form, items.fields if items else (), notes)
    is_wide = is_series(found.get("answer", {})) and "item" not in {*found, *form.values}
    if is_wide:
        found["answer"] = wide.scorable_answers(table, found, items, notes)
    parts = _in_order(found.get("answer", {None: 0}))
    if len(parts) > 1:
        notes.append(f"{path}: each row holds up to {len(parts)} answers, in a series of columns.")
    rows = places = [row.place for row in table.rows for _ in parts]
    fields = _cells(table, found, parts)
    fields |= {k: [v.replace("{file}", path.stem)] * len(rows) for k, v in form.values.items()}
    ratings = _cells(table, rating_columns(table, form, found, notes), parts)
    if parts != [None]:
        columns = [(table.header or [])[found["answer"][part]] for part in parts]
        places = [f"{row.place}, column {column!r}" for row in table.rows for column in columns]
        if is_wide:
            ids = zip(columns, parts, strict=True)
            fields["item"] = [c if not items or items.has(c) else p or "" for c, p in ids] * len(
                table.rows
            )
        elif len(parts) > 1 and None in found.get("item", {}):
            fields["item"] = [i and f"{i}/{p}" for i, p in zip(fields["item"], cycle(parts))]

    people = [(table.header or [""] * table.width)[i] for i in found.get("annotator", {}).values()]
    if is_wide and "annotator" not in form.columns and {*people} <= {*table.layout.metadata}:
        wide.check_one_row_each(table)
    if is_wide and "annotator" not in fields:
        notes.append(f"{path}: has no column 'annotator', so each row is taken for a person.")
        fields["annotator"] = [id_prefix + row for row in rows]
    elif people == [jatos.RESULT_NUMBER]:
        fields["annotator"] = [cell and id_prefix + cell for cell in fields["annotator"]]
    if "condition" not in fields and mturk.is_batch(table):
        notes.append(f"{path}: has no condition, so it is named for the file.")
        fields["condition"] = [path.stem] * len(places)
    _check_required(table, fields)
    if table.layout.exclusions:
        _add_exclusions(fields, [reason for reason in table.layout.exclusions for _ in parts])

    if not all(kept := _is_an_answer(table, fields, items, is_wide, notes)):
        rows, places = [*compress(rows, kept)], [*compress(places, kept)]
        for each in (fields, ratings):
            each |= {name: [*compress(cells, kept)] for name, cells in each.items()}
    if items:
        fields |= items.columns_for(fields["item"], [f"{path}, {place}" for place in places])
    _drop_misnamed(table, form, fields, notes)
    shares = [1] * len(places)
    if len(parts) > 1 and None in found.get("seconds", {}):
        shares = list(map(Counter(rows).__getitem__, rows))
    return Sheet([str(path)] * len(places), places, fields, ratings, shares)


def _in_order(columns: dict[str | None, int]) -> list[str | None]:
    is_numbered = all(part and part.isdecimal() for part in columns)
    return sorted(columns, key=lambda part: (len(part or ""), part)) if is_numbered else [*columns]


def _cells(table: Table, found: Found, parts: Sequence[str | None]) -> Columns:
    """Return each field's cell for every answer, row by row."""
    cells = {}
    for name, columns in found.items():
        if None not in columns and columns.keys() != set(parts):
            unmatched = {*columns} ^ {*parts} if None not in parts else {*columns}
            raise InputError(
                f"{table.path}: the {name} has {len(columns)} numbered column(s), which do not "
                f"match the answer's {len(parts)}, for {quoted(sorted(map(str, unmatched)))}."
            )
        series = [table.column(columns.get(part, columns.get(None, 0))) for part in parts]
        cells[name] = series[0] if len(series) == 1 else [*chain(*zip(*series, strict=True))]
    return cells


def _check_required(table: Table, fields: Columns) -> None:
    alternatives = {
        "condition": ", or give --set condition=NAME, where {file} stands for the file's name"
    }
    if jatos.RESULT_NUMBER in table.layout.metadata:
        alternatives["annotator"] = (
            f", which is {jatos.RESULT_NUMBER} if each person has one result"
        )
    if lacking := [name for name in REQUIRED if name not in fields]:
        raise missing_column_error(table, lacking[:1], alternatives.get(lacking[0], ""))


def _add_exclusions(fields: Columns, reasons: Sequence[str]) -> None:
    """Exclude what the tool marked, besides what the researcher's own columns exclude."""
    own = fields.get("exclusion", [""] * len(reasons))
    fields["exclusion"] = [reason or cell for reason, cell in zip(reasons, own, strict=True)]
    if "excluded" in fields:
        marks = zip(reasons, fields["excluded"], strict=True)
        fields["excluded"] = ["true" if reason else cell for reason, cell in marks]


def _is_an_answer(
    table: Table, fields: Columns, items: ItemTable | None, is_wide: bool, notes: list[str]
) -> list[bool]:
    """Tell answers from a wide sheet's blanks, and from rows for screens that showed no item."""
    if is_wide:
        blanks, what = wide.blank_cells(fields, items), "blank cell(s), for items not answered"
        kept = [cell not in blanks for cell in fields["answer"]]
    elif table.layout.has_rows_without_items:
        about_items = [fields[name] for name in ("item", *TARGETS) if name in fields]
        kept, what = list(map(any, zip(*about_items, strict=True))), "record(s) without an item"
    else:
        return [True]
    if not any(kept):
        raise InputError(f"{table.path}: has no answers, only {len(kept):,} {what}.")
    if not all(kept):
        notes.append(f"{table.path}: skipped {kept.count(False):,} {what}.")
    return kept


def _drop_misnamed(table: Table, form: Format, fields: Columns, notes: list[str]) -> None:
    """Leave out the columns that have a field's name, but hold something else."""
    path, by_name = table.path, fields.keys() - {*form.columns, *form.values}
    if "phase" in by_name and {*map(label_key, set(fields["phase"]))} - {*PHASES}:
        notes.append(f"{path}: the phase is not 'before' and 'after', so it is not used.")
        del fields["phase"]
    if "question" in by_name and is_items_own_question(path, fields["question"], fields["item"]):
        notes.append(
            f"{path}: the column 'question' holds each item's own question, so it is not used. If "
            "it names questionnaires, add --question question."
        )
        del fields["question"]
    if "model_output" not in fields:
        notes.append(
            f"{path}: has no column 'model_output', so only accuracy is scored. If another "
            "column has the model's outputs, name it with --model-output COL."
        )
