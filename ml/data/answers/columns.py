"""Deciding which columns of a file of answers hold each field and each rating."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...conditions import PREFERENCE, QUESTIONS, RATINGS
from ...errors import InputError, quoted
from ..labels import Labels, label_key
from ..responses import COLUMNS
from ..table import Table, name_key
from .finding import ColumnIndices, find, named

REQUIRED = ("annotator", "item", "condition", "answer")
FIELDS = (
    *(*REQUIRED, "model_output", "question", "gold", "seconds", "excluded", "exclusion", "phase"),
    *("simulated", "abstained", "output_changed"),
)
TARGETS = ("model_output", "gold")
"""The fields that answers are scored against. A file needs at least one."""
PHASES = {"": "", "before": "before", "pre": "before", "after": "after", "post": "after"}

_NOT_RATINGS = {*map(name_key, (*COLUMNS, "word_number", ""))}
_SCALE = {"", *map(str, range(11)), *(f"{point}.0" for point in range(11))}

Found = dict[str, ColumnIndices]
"""The columns of each field, or of each rating."""


@dataclass(frozen=True)
class Format:
    """The researcher's description of a file of answers."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column (a name, or a number from 1) of each field that is not under its own name."""
    values: Mapping[str, str] = field(default_factory=dict)
    """The value of each field that is the same for every row."""
    labels: Labels | None = None
    ratings: Sequence[str] = ()
    encoding: str | None = None
    item_table: Path | None = None
    """A table with each item's output or gold label, for answers that lack them."""


def field_columns(
    table: Table, form: Format, elsewhere: Collection[str], notes: list[str]
) -> Found:
    """Return the columns of each field: those that the user, its name or the layout gives it.

    The fields in `elsewhere` come from another table.
    """
    found, layout = Found(), table.layout
    # The answers come first, since the other fields' columns are matched to theirs.
    for name in dict.fromkeys(("answer", *FIELDS)):
        if name in form.values or name in elsewhere:
            continue
        if name in form.columns:
            found[name] = named(table, form.columns[name], is_answer=name == "answer")
        elif columns := _by_name_or_layout(table, name, found.get("answer", {}), notes):
            found[name] = columns
    if "answer" not in {*found, *form.values}:
        lacking = [n for n in ("annotator", "answer") if n not in {*found, *form.values}]
        raise missing_column_error(table, lacking, among=layout.roles.get("answer", ()))
    if not {*TARGETS} & {*found, *form.values, *elsewhere}:
        raise missing_column_error(
            table,
            ["model_output"],
            ", give a table of them with --item-table FILE, or with no model give --gold COL",
        )
    # A column that was assigned to one field is not also matched to another by its name.
    taken = [found[name] for name in form.columns if name in found]
    kept = {*form.columns, *REQUIRED, "model_output"}
    return {name: each for name, each in found.items() if name in kept or each not in taken}


def _by_name_or_layout(
    table: Table, name: str, answers: ColumnIndices, notes: list[str]
) -> ColumnIndices:
    by_layout = table.layout.roles.get(name, ())
    if name == "answer" and len(by_layout) > 1:
        by_layout = ()
    for candidate in [name, *by_layout]:
        columns = find(table, candidate, is_answer=name == "answer")
        # Numbered columns may be something else, such as the texts `question1` and `question2`.
        may_be_numbered = name == "answer" or (
            name in (*REQUIRED, *TARGETS) and None not in answers
        )
        if None in columns or (columns and may_be_numbered):
            if candidate != name:
                notes.append(f"{table.path}: the {name} is taken from {candidate!r}.")
            return columns
    return {}


def missing_column_error(
    table: Table, names: Sequence[str], alternative: str = "", among: Sequence[str] = ()
) -> InputError:
    """Return the error that asks for these fields' columns. `among` are the candidates."""
    has = f"Its columns are {quoted(table.header, 60)}" if table.header else "It has no header"
    options = " and ".join(f"--{name.replace('_', '-')} COL" for name in names)
    return InputError(
        f"{table.path}: there is no column {' or '.join(map(repr, names))}. "
        f"{f'The answer could be {quoted(among, 40)}' if among else has}. "
        f"Name the right one with {options}{alternative}."
    )


def is_items_own_question(questions: Sequence[str], items: Sequence[str]) -> bool:
    """Return whether a column called `question` holds the items' own, as in QNLI.

    The alternative is that it names questionnaires, each of which has many items.
    """
    values = set(questions)
    if len(values) < 2 or {*map(label_key, values)} <= {*QUESTIONS, PREFERENCE, RATINGS}:
        return False
    pairs = set(zip(items, questions, strict=True))
    are_sentences = any(len(v.split()) > 3 or v.endswith(("?", "？")) for v in values)
    return len(pairs) == len(values) or (
        are_sentences and len(pairs) < len(values) * len(set(items))
    )


def rating_columns(table: Table, form: Format, found: Found, notes: list[str]) -> Found:
    """Return the ratings that the user named, or else the unused columns that look like scales.

    Such a column holds only whole numbers from 0 to 10, and at least three different ones.
    """
    if form.ratings or None not in found.get("answer", {None: 0}):
        return {name: named(table, name, is_answer=True) for name in form.ratings}
    taken = {index for columns in found.values() for index in columns.values()}
    ratings, uploaded = Found(), (table.layout.prefix or "input.").lower()
    for index, name in enumerate(table.header or ()):
        is_other = name in table.layout.metadata or name.lower().startswith(uploaded)
        if index in taken or is_other or name_key(name) in _NOT_RATINGS:
            continue
        if (
            all(row.cells[index] in _SCALE for row in table.rows)
            and not _follows_the_condition(table, found, index)
            and len({*table.column(index)} - {""}) >= 3
        ):
            ratings[name] = {None: index}
    if ratings:
        notes.append(f"{table.path}: took {quoted(ratings)} for ratings.")
    return ratings


def _follows_the_condition(table: Table, found: Found, index: int) -> bool:
    """Return whether a column has one value in each condition, as a factor does."""
    if (at := found.get("condition", {}).get(None)) is None:
        return False
    pairs = {(row.cells[at], row.cells[index]) for row in table.rows}
    return len(pairs) == len(dict(pairs))
