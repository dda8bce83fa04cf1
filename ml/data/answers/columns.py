"""Deciding which columns of a file of answers hold each field and each rating."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...conditions import PREFERENCE, QUESTIONS, RATINGS
from ...errors import InputError, quoted
from ..files import File
from ..labels import Labels, label_key
from ..responses import COLUMNS
from ..table import Table, name_key
from .finding import ColumnIndices, find, is_series, named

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
    item_table: File | None = None
    """A table with each item's output or gold label, for answers that lack them."""


def field_columns(
    table: Table, form: Format, elsewhere: Collection[str], notes: list[str]
) -> Found:
    """Return the columns of each field: those that the user, its name or the layout gives it.

    The fields in `elsewhere` come from another table.
    """
    answers = _answer_columns(table, form, notes)
    found, answered = {"answer": answers} if answers else Found(), {*answers.values()}
    for name in (name for name in FIELDS if name not in {"answer", *form.values}):
        if name in elsewhere:
            if find(table, name, besides=answered):
                notes.append(f"{table.path}: the {name} is the item table's, and not this file's.")
        elif name in form.columns:
            found[name] = named(table, form.columns[name], besides=answered)
        elif columns := _by_name_or_layout(table, name, answers, notes):
            found[name] = columns
    targets = [found[name] for name in TARGETS if name in found]
    if not targets and not {*TARGETS} & {*form.values, *elsewhere}:
        others = ", give a table of them with --item-table FILE, or with no model give --gold COL"
        raise missing_column_error(table, ["model_output"], others)
    if both := answered & {index for columns in targets for index in columns.values()}:
        raise InputError(
            f"{table.path}: {table.describe(both.pop())} cannot be both the answer and what it is "
            "scored against."
        )
    if len(answers) > 1 and "answer" not in form.columns and not all(map(is_series, targets)):
        either = " or ".join(map(table.describe, list(answers.values())[:10]))
        raise InputError(
            f"{table.path}: each row has one output or gold label, so the answer could be "
            f"{either}. Name one with --answer COL."
        )
    # A column that was assigned to one field is not also matched to another by its name.
    taken = [found[name] for name in form.columns if name in found]
    kept = {*form.columns, *REQUIRED, "model_output"}
    return {name: each for name, each in found.items() if name in kept or each not in taken}


def _answer_columns(table: Table, form: Format, notes: list[str]) -> ColumnIndices:
    if "answer" in form.values:
        return {}
    if "answer" in form.columns:
        return named(table, form.columns["answer"], is_answer=True)
    by_name = find(table, "answer", is_answer=True)
    by_layout = {n: find(table, n, is_answer=True) for n in table.layout.roles.get("answer", ())}
    if by_name and (not by_layout or by_name in by_layout.values()):
        return by_name
    if not by_name and len(by_layout) == 1 and all(by_layout.values()):
        ((name, columns),) = by_layout.items()
        notes.append(f"{table.path}: the answers are those to {name!r}.")
        return columns
    if candidates := ["answer"] * bool(by_name) + [*by_layout]:
        raise InputError(
            f"{table.path}: the answer could be {quoted(candidates, 40)}. Name the right one with "
            "--answer COL."
        )
    has_annotator = "annotator" in {*form.columns, *form.values, *table.layout.roles}
    lacking = ["answer"] if has_annotator or find(table, "annotator") else ["annotator", "answer"]
    raise missing_column_error(table, lacking)


def _by_name_or_layout(
    table: Table, name: str, answers: ColumnIndices, notes: list[str]
) -> ColumnIndices:
    # Numbered columns may be something else, such as the texts `question1` and `question2`.
    may_be_series = name in (*REQUIRED, *TARGETS) and is_series(answers)
    for candidate in [name, *table.layout.roles.get(name, ())]:
        columns = find(table, candidate, besides=answers.values())
        if columns and (may_be_series or not is_series(columns)):
            if candidate != name:
                notes.append(f"{table.path}: took {candidate!r} for the {name}.")
            return columns
    return {}


def missing_column_error(table: Table, names: Sequence[str], alternative: str = "") -> InputError:
    """Return the error that asks for these fields' columns."""
    has = f"Its columns are {quoted(table.header, 60)}" if table.header else "It has no header"
    options = " and ".join(f"--{name.replace('_', '-')} COL" for name in names)
    return InputError(
        f"{table.path}: there is no column {' or '.join(map(repr, names))}. {has}. Name the right "
        f"one with {options}{alternative}."
    )


def is_items_own_question(path: Path, questions: Sequence[str], items: Sequence[str]) -> bool:
    """Return whether a column called `question` holds the items' own, as in QNLI.

    The alternative is that it names questionnaires, each of which has many items.
    """
    values = set(questions)
    if len(values) < 2 or {*map(label_key, values)} <= {*QUESTIONS, PREFERENCE, RATINGS}:
        return False
    items_each = len(set(zip(items, questions, strict=True))) / len(values)
    are_sentences = any(len(v.split()) > 3 or v.endswith(("?", "？")) for v in values)
    if items_each > 1 and are_sentences and items_each < len(set(items)):
        raise InputError(
            f"{path}: the column 'question' has {quoted(sorted(values), 2)}. If those are the "
            "items' own questions, add --set question=simulatability, or question=accuracy. If "
            "they are questionnaires, to be scored apart, add --question question."
        )
    return items_each == 1


def rating_columns(table: Table, form: Format, found: Found, notes: list[str]) -> Found:
    """Return the ratings that the user named, or else the unused columns that look like scales.

    Such a column holds only whole numbers from 0 to 10, and at least three different ones.
    """
    if form.ratings or is_series(found.get("answer", {})):
        return {n: find(table, n, is_answer=True) or named(table, n) for n in form.ratings}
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
