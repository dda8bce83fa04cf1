"""Reading `[items]`: each row's fields, options, role and whatever else the conditions need."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os.path import commonprefix

from ..data.decoding import Encoding
from ..data.entries import Entry, numbered_entries, read_entries
from ..data.examples import class_of
from ..data.labels import Labels, as_number, label_key
from ..data.table import Column
from ..errors import InputError, map_rows, quoted
from .items import ROLES, StudyItem
from .pointing import with_given_words
from .resolvers import FileResolver
from .schema import ItemSource, StudyFile


def other_columns(file: StudyFile) -> list[Column]:
    """Return the columns of the items' file that are neither text, label nor the model's output."""
    source = file.items
    columns = [*(source.options or ()), source.confidence, source.role, source.word]
    for condition in file.own_conditions_in_use().values():
        columns += [condition.output, condition.confidence]
        columns += [c for entry in condition.entries if not entry.file for c in entry.column]
    return [column for column in dict.fromkeys(columns) if column is not None]


def read_item_entries(
    file: StudyFile, resolver: FileResolver, labels: Labels | None, notes: list[str]
) -> tuple[list[Entry], list[Entry]]:
    """Return the rows of `items.file`, and those of `items.learning_file`."""
    source = file.items
    shown = [e for own in file.own_conditions_in_use().values() for e in own.entries if not e.file]

    def read(name: str) -> list[Entry]:
        entries = read_entries(
            resolver.file(name),
            text=source.text or (),
            fields=list((source.fields or {}).values()),
            label=source.label,
            output=source.output,
            rationale=source.rationale,
            pair=file.edits.pair if file.edits else None,
            others=other_columns(file),
            flag_lists=[column for entry in shown for column in entry.flag_columns],
            labels=labels,
            skip_labels=source.skip_labels or (),
            encoding=Encoding(source.encoding, "items.encoding"),
            notes=notes,
        )
        if gaps := [entry for entry in entries if not all(entry.texts)]:
            notes.append(f"{gaps[0].place}: has an empty field, as {len(gaps):,} row(s) do in all.")
        return entries

    return read(source.file), read(source.learning_file) if source.learning_file else []


def option_labels(source: ItemSource, given: Mapping[str, str] | None) -> Labels:
    """Return a class for each option. A cell names it by its column, or by what sets that apart.

    So among `choices.A.text` and `choices.B.text`, the cell `B` names the second.
    """
    columns = [str(column) for column in source.options or ()]
    # Words, numbers and single capitals: `optionA` and `ending0` have two parts each.
    parts = [re.findall(r"[A-Z][a-z]*|[^\W\dA-Z_]+|\d+|.", column) for column in columns]
    start = len(commonprefix(parts))
    end = len(commonprefix([own[start:][::-1] for own in parts]))
    short = ["".join(own[start : len(own) - end]) for own in parts]
    is_usable = all(short) and len(set(map(label_key, short))) == len(short)
    own = Labels(tuple(short if is_usable else columns), tuple(columns))
    if given is None:
        return own
    if len(given) != len(columns):
        raise InputError(
            f"[labels] has {len(given)} classes, but items.options has {len(columns)}."
        )
    for index, pair in enumerate(given.items()):
        if own.find(pair[1]) not in (None, index) or (
            as_number(pair[0]) is None and own.find(pair[0]) not in (None, index)
        ):
            raise InputError(
                f"[labels] should be in the order of items.options, {quoted(columns)}."
            )
    return Labels.from_pairs(given.items())


def make_items(
    file: StudyFile, entries: Sequence[Entry], learning: Sequence[Entry], labels: Labels
) -> list[StudyItem]:
    """Number the rows of both files in turn, and match their cells to classes and roles."""
    source, columns = file.items, other_columns(file)

    def make(numbered: tuple[int, Entry]) -> StudyItem:
        row, entry = numbered
        cells = dict(zip(columns, entry.others, strict=True))
        item = StudyItem(
            row=row,
            texts=entry.texts,
            label=None
            if entry.label is None
            else class_of(entry.place, entry.label, labels, "label"),
            output=None
            if entry.output is None
            else class_of(entry.place, entry.output, labels, "output"),
            rationale=entry.rationale,
            options=tuple(cells[column] for column in source.options or ()),
            cells=cells,
            place=entry.place,
        )
        if source.options:
            _check_options(item, labels)
        if source.role is not None:
            item = replace(item, role=_role(cells[source.role], entry))
        elif learning:
            item = replace(item, role="judge" if row <= len(entries) else "learn")
        return item

    items = map_rows(make, numbered_entries([*entries, *learning]))
    return items if source.word is None else with_given_words(items, source.word)


def parse_confidence(value: object, place: str) -> float:
    """Read a share from 0 to 1, or a percentage with its sign."""
    text = str(value).strip()
    try:
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1:
        raise InputError(
            f"{place}: the confidence is {quoted([text])}, and should be a number from 0 to 1, or "
            "a percentage with its % sign."
        )
    return number


def _check_options(item: StudyItem, labels: Labels) -> None:
    offered = [option for option in item.options if option]
    if len(offered) < 2:
        raise InputError(f"{item.place}: has {len(offered)} option(s), and needs at least two.")
    if len(set(offered)) < len(offered):
        twice = max(offered, key=offered.count)
        raise InputError(f"{item.place}: has the option {quoted([twice])} twice.")
    for what, index in [("label", item.label), ("output", item.output)]:
        if index is not None:
            item.check_offers(index, labels, what)


def _role(cell: str, entry: Entry) -> str | None:
    """Return the row's role. An edit needs none, since it goes with its original."""
    if label_key(cell) not in ROLES and (cell or entry.pair is None):
        raise InputError(
            f"{entry.place}: the role is {quoted([cell])}, and should be one of {quoted(ROLES)}."
        )
    return label_key(cell) or None
