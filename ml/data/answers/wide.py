"""Wide sheets, which have a row for each person and a column for each item."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ...errors import InputError, quoted
from ..column_kinds import name_words
from ..labels import label_key
from ..table import Table
from .columns import TARGETS, Found
from .finding import ColumnIndices, is_series
from .item_table import ItemTable

_BLANKS = {"", "NA", "-99"}
_PERSON_WORDS = {"participant", "subject", "worker", "user", "username", "person", "rater"}
_PERSON_WORDS |= {"respondent", "email", "pid", "prolific"}


def scorable_answers(
    table: Table, found: Found, items: ItemTable | None, notes: list[str]
) -> ColumnIndices:
    """Return the answers' columns, without those that are not about an item, such as an age.

    A column that holds classes stays, so that its lack of an output is reported.
    """
    answers, header = found["answer"], table.header or []
    targets = [found[name] for name in TARGETS if name in found]
    if single := [columns[None] for columns in targets if not is_series(columns)]:
        raise InputError(
            f"{table.path}: each row has {len(answers)} answers, but only "
            f"{table.describe(single[0])} to score them against. If a row is a person, give each "
            "item its own such column, or give --item-table FILE. If a row is an item, give each "
            "answer a row of its own."
        )
    if items:
        matched = {k for k, i in answers.items() if items.has(k or "") or items.has(header[i])}
        # Once every item of the table has its column, no other column can be an item's.
        is_complete = len(matched) >= len(items.cells)
        classes = [] if is_complete else [cell for own in items.cells.values() for cell in own]
    else:
        matched = {item for item in answers if all(item in columns for columns in targets)}
        classes = [c for columns in targets for i in columns.values() for c in table.column(i)]
    keys = {label_key(cell) for cell in classes if cell}
    kept = {
        item: index
        for item, index in answers.items()
        if item in matched or not keys.isdisjoint(map(label_key, table.column(index)))
    }
    if not kept:
        names = quoted(header[index] for index in answers.values())
        raise InputError(f"{table.path}: no output or gold label is given for any of {names}.")
    if unused := [header[index] for item, index in answers.items() if item not in kept]:
        notes.append(
            f"{table.path}: {quoted(unused)} is not scored, as it has no output or gold label."
        )
    return kept


def blank_cells(fields: Mapping[str, Sequence[str]], items: ItemTable | None) -> set[str]:
    """Return the cells that mean no answer. R writes NA, and Qualtrics can write -99."""
    classes = {cell for own in items.cells.values() for cell in own} if items else set()
    for name in fields.keys() & TARGETS:
        # An unanswered item's output is often NA too, so only an answered item's is a class.
        pairs = zip(fields["answer"], fields[name], strict=True)
        classes |= {target for answer, target in pairs if answer not in _BLANKS}
    return _BLANKS - (classes - {""})


def check_one_row_each(table: Table) -> None:
    """Ask who answered, if each row would count as a person but a column says that people recur."""
    for index, name in enumerate(table.header or ()):
        words = name_words(name)
        is_person = words in (["id"], ["name"]) or (len(words) <= 3 and _PERSON_WORDS & {*words})
        if is_person and name not in table.layout.metadata:
            counts = Counter(cell.casefold() for cell in table.column(index) if cell)
            if len(counts) > 1 and (repeated := [cell for cell, n in counts.items() if n > 1]):
                raise InputError(
                    f"{table.path}: {table.describe(index)} has {quoted(repeated[:1])} in several "
                    "rows, so a row may not be a person. Name the column that tells people apart "
                    "with --annotator COL."
                )
