"""Wide sheets, which have a row for each person and a column for each item."""

from collections import Counter

from ...errors import InputError, quoted
from ..column_kinds import name_words
from ..labels import label_key
from ..table import Table
from .columns import TARGETS, Found
from .finding import ColumnIndices
from .item_table import ItemTable

_PERSON_WORDS = {"participant", "subject", "worker", "user", "person", "rater", "respondent"}
_PERSON_WORDS |= {"name", "email", "id", "pid"}


def scorable_answers(
    table: Table, found: Found, items: ItemTable | None, notes: list[str]
) -> ColumnIndices:
    """Return the answers' columns, without those that are not about an item, such as an age."""
    answers, header = found["answer"], table.header or []
    targets = [found[name] for name in TARGETS if name in found]
    for index in (each[None] for each in targets if None in each):
        raise InputError(
            f"{table.path}: each row has {len(answers)} answers, but only {table.describe(index)} "
            "to score them against. If a row is a person, give each item its own such column, or "
            "give --item-table FILE. If a row is an item, give each answer a row of its own."
        )
    if items:
        kept = {k: i for k, i in answers.items() if items.has(k or "") or items.has(header[i])}
    else:
        classes = {label_key(c) for each in targets for i in each.values() for c in table.column(i)}
        # A column that holds classes stays, so that its lack of an output is reported.
        kept = {
            item: index
            for item, index in answers.items()
            if all(item in each for each in targets)
            or classes & {label_key(cell) for cell in table.column(index) if cell}
        }
    if not kept:
        names = quoted(header[index] for index in answers.values())
        raise InputError(f"{table.path}: no output or gold label is given for any of {names}.")
    if unused := [header[index] for item, index in answers.items() if item not in kept]:
        notes.append(
            f"{table.path}: {quoted(unused)} is not scored, as it has no output or gold label."
        )
    return kept


def check_one_row_each(table: Table) -> None:
    """Ask who answered, if each row would count as a person but a column says that people recur."""
    for index, name in enumerate(table.header or ()):
        if name not in table.layout.metadata and _PERSON_WORDS & {*name_words(name)[-1:]}:
            counts = Counter(filter(None, table.column(index)))
            if len(counts) > 1 and (repeated := [cell for cell, n in counts.items() if n > 1]):
                raise InputError(
                    f"{table.path}: {table.describe(index)} has {quoted(repeated[:1])} in several "
                    "rows, so a row may not be a person. Name the column that tells people apart "
                    "with --annotator COL."
                )
