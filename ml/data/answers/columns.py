"""Mapping a file's columns to fields, with one answer or several in each row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from ...errors import InputError, quoted
from ..labels import Labels, label_key
from ..responses import COLUMNS
from ..table import Table, name_key

REQUIRED = ("annotator", "item", "condition", "answer")
FIELDS = (
    *(*REQUIRED, "model_output", "question", "gold", "seconds", "excluded", "exclusion", "phase"),
    *("simulated", "abstained", "output_changed"),
)
TARGETS = ("model_output", "gold")
"""The fields that answers are scored against. A file needs at least one."""
PHASES = {"": "", "before": "before", "pre": "before", "after": "after", "post": "after"}

# These are MTurk's prefixes for what the requester uploaded and what the worker filled in.
_PREFIXES = ("", "Input.", "Answer.")
_NOT_RATINGS = (*COLUMNS, "word_number")
_SCALE = {"", *map(str, range(11)), *(f"{point}.0" for point in range(11))}


@dataclass(frozen=True)
class Format:
    """The researcher's description of a file of answers."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column (a name, or a number from 1) of each field that is not under its own name."""
    values: Mapping[str, str] = field(default_factory=dict)
    """The value of each field that is the same for every row."""
    labels: Labels | None = None
    ratings: Sequence[str] = ()


@dataclass(frozen=True)
class Sheet:
    """The answers as columns: a cell for each answer, in each field and rating the file has."""

    files: list[str]
    places: list[str]
    fields: dict[str, list[str]]
    ratings: dict[str, list[str]]

    def where(self, index: int) -> str:
        return f"{self.files[index]}, {self.places[index]}"

    @classmethod
    def joined(cls, sheets: Sequence["Sheet"]) -> "Sheet":
        def join(parts: Sequence[dict[str, list[str]]]) -> dict[str, list[str]]:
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
        )


ColumnIndices = dict[int | None, int]
"""A field's column indices, by the number in their names. A single column has the key None."""


def find(table: Table, name: str, *, is_answer: bool = False) -> ColumnIndices:
    """Find the column of this name, or those that add numbers to it: `q1`, `q2` and so on."""
    if name.isdecimal():
        return {None: table.index(name)}
    keys = [name_key(cell) for cell in table.header or ()]
    for prefix in sorted(_PREFIXES, key=lambda p: (p == "Input.") == is_answer and bool(p)):
        if (wanted := name_key(prefix + name)) in keys:
            return {None: table.index(prefix + name)}
        numbered = [re.fullmatch(re.escape(wanted) + r"\.?([0-9]{1,6})", key) for key in keys]
        if any(numbered):
            found: ColumnIndices = {int(n[1]): index for index, n in enumerate(numbered) if n}
            if len(found) < sum(map(bool, numbered)):
                raise InputError(f"{table.path}: two columns have the same number after {name!r}.")
            return found
    return {}


def sheet_of(table: Table, form: Format, notes: list[str]) -> Sheet:
    found = _fields(table, form)
    rated = {name: _named(table, name, is_answer=True) for name in form.ratings}
    if "model_output" not in {*found, *form.values}:
        notes.append(
            f"{table.path}: has no column 'model_output', so only accuracy is scored. If another "
            "column has the model's outputs, name it with --model-output COL."
        )
    numbers = sorted(found["answer"], key=lambda number: number or 0)
    if numbers == [None]:
        rated = rated or _guessed_ratings(table, found, notes)
    else:
        notes.append(f"{table.path}: each row holds {len(numbers)} answers, in numbered columns.")

    by_column = list(zip(*(row.cells for row in table.rows), strict=True))

    def cells(name: str, columns: ColumnIndices) -> list[str]:
        indices = [columns.get(number, columns.get(None, -1)) for number in numbers]
        if -1 in indices or (None not in columns and len(columns) != len(numbers)):
            raise InputError(
                f"{table.path}: the {name} has {len(columns)} numbered column(s), which do not "
                f"match the answer's {len(numbers)}."
            )
        in_turn = chain.from_iterable(zip(*(by_column[index] for index in indices), strict=True))
        return [cell or "" for cell in (in_turn if len(indices) > 1 else by_column[indices[0]])]

    places = [
        row.place if number is None else f"{row.place}, answer {number}"
        for row in table.rows
        for number in numbers
    ]
    fields = {name: cells(name, columns) for name, columns in found.items()}
    if "phase" not in form.columns and {*map(label_key, set(fields.get("phase", ())))} - {*PHASES}:
        notes.append(f"{table.path}: the phase is not 'before' and 'after', so it is not used.")
        del fields["phase"]
    fields |= {name: [value] * len(places) for name, value in form.values.items()}
    if len(numbers) > 1:
        _split_shared_cells(fields, found, numbers)
    ratings = {name: cells(name, columns) for name, columns in rated.items()}
    return Sheet([str(table.path)] * len(places), places, fields, ratings)


def _fields(table: Table, form: Format) -> dict[str, ColumnIndices]:
    found = {}
    for name in (name for name in FIELDS if name not in form.values):
        if name in form.columns:
            found[name] = _named(table, form.columns[name], is_answer=name == "answer")
        elif columns := find(table, name, is_answer=name == "answer"):
            # Numbered columns may be something else, such as the texts `question1` and `question2`.
            if name in (*REQUIRED, *TARGETS) or None in columns:
                found[name] = columns
        elif name in REQUIRED:
            raise _missing(table, name)
    if not {*TARGETS} & {*found, *form.values}:
        raise _missing(table, "model_output", ", or with no model give --gold COL")
    # A column that was assigned to one field is not also matched to another by its name.
    taken = [found[name] for name in form.columns if name in found]
    kept = {*form.columns, *REQUIRED, "model_output"}
    return {
        name: columns for name, columns in found.items() if name in kept or columns not in taken
    }


def _missing(table: Table, name: str, alternative: str = "") -> InputError:
    has = f"Its columns are {quoted(table.header, 40)}" if table.header else "It has no header"
    return InputError(
        f"{table.path}: there is no column {name!r}. {has}. Name the right one with "
        f"--{name.replace('_', '-')} COL{alternative}."
    )


def _named(table: Table, name: str, *, is_answer: bool) -> ColumnIndices:
    return find(table, name, is_answer=is_answer) or {None: table.index(name)}


def _guessed_ratings(
    table: Table, found: dict[str, ColumnIndices], notes: list[str]
) -> dict[str, ColumnIndices]:
    """Return the unused columns that look like rating scales.

    Such a column holds only whole numbers from 0 to 10, and at least three different ones.
    """
    taken = {index for columns in found.values() for index in columns.values()}
    ratings: dict[str, ColumnIndices] = {}
    for index, name in enumerate(table.header or ()):
        key = name_key(name)
        if (
            not key
            or index in taken
            or key in map(name_key, _NOT_RATINGS)
            or key.startswith("input.")
        ):
            continue
        is_scale = all(row.cells[index] in _SCALE for row in table.rows)
        if (
            is_scale
            and not _follows_the_condition(table, found, index)
            and len({row.cells[index] for row in table.rows} - {""}) >= 3
        ):
            ratings[name] = {None: index}
    if ratings:
        notes.append(f"{table.path}: took {quoted(ratings)} for ratings.")
    return ratings


def _follows_the_condition(table: Table, found: dict[str, ColumnIndices], index: int) -> bool:
    """Return whether a column has one value in each condition, as a factor does."""
    if (at := found.get("condition", {}).get(None)) is None:
        return False
    pairs = {(row.cells[at], row.cells[index]) for row in table.rows}
    return len(pairs) == len(dict(pairs))


def _split_shared_cells(
    fields: dict[str, list[str]], found: dict[str, ColumnIndices], numbers: Sequence[int | None]
) -> None:
    """Give each of a row's answers its own item id, and an equal share of the row's seconds."""
    if None in found.get("item", {}):
        items = enumerate(fields["item"])
        fields["item"] = [item and f"{item}/{numbers[at % len(numbers)]}" for at, item in items]
    if None in found.get("seconds", {}):
        fields["seconds"] = [
            str(float(cell) / len(numbers))
            if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell)
            else cell
            for cell in fields["seconds"]
        ]
