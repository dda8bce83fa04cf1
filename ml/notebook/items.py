"""A study's items, read from a frame by the same code that reads them from a file."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..data.entries import skipped_rows
from ..data.examples import class_of
from ..data.labels import Labels, as_number
from ..data.table import Column, plain_text
from ..errors import InputError, map_rows, quoted
from ..settings import parse_settings
from ..study.classes import found_labels, stated_labels
from ..study.item_reading import make_items, read_item_entries
from ..study.schema import ItemSource, StudyFile
from .frames import FrameCopy, plain, records_of, unify_booleans
from .memory import ITEMS_FILE, StudyFiles

GivenLabels = Mapping[Any, str] | Iterable[Any]
"""The classes' values in order, or a mapping from each value to the name that annotators see."""


def label_table(given: GivenLabels) -> dict[str, str]:
    if isinstance(given, str):
        raise InputError(f"labels: should list the classes, as in ['bad', 'good'], not {given!r}.")
    pairs = given.items() if isinstance(given, Mapping) else ((each, each) for each in given)
    return {plain_text(plain(value)): plain_text(plain(name)) for value, name in pairs}


class FrameItems:
    """The rows of a frame. A row's number is its position from 1, whatever the frame's index."""

    def __init__(
        self, frame: Any, table: dict[str, Any], labels: GivenLabels | None, heading: dict[str, Any]
    ) -> None:
        """`table` is the study file's `[items]`, and `heading` has its slug and title."""
        self.frame, self.table = FrameCopy(frame, "items"), {"file": ITEMS_FILE} | table
        label = table.get("label")
        if label in self.frame.class_names and -1 in self.frame.cells(label):
            # A ClassLabel of -1 is how Hugging Face marks a row without a label.
            self.table.setdefault("skip_labels", ["-1"])
        self.source = source = parse_settings(ItemSource, self.table, prefix="items")
        self.notes: list[str] = []
        # The design is not known yet, so this one asks for no more than the items have.
        document = heading | {
            "items": self.table,
            "model": {"kind": "none" if source.output is None else "external"},
            "design": {"questions": ["accuracy" if source.output is None else "simulatability"]},
        }
        stated = self._declared_labels() if labels is None else label_table(labels)
        file = parse_settings(StudyFile, document | ({"labels": stated} if stated else {}))
        files, known = StudyFiles({}, {ITEMS_FILE: self.content()}), stated_labels(file)
        entries, _ = read_item_entries(file, files, known, self.notes)
        if known is None and (source.label or source.output):
            known = self._in_category_order(found_labels(file, "items", entries))
        self.labels = known or Labels((), ())
        self.label_table = stated if source.options else dict(self.labels.pairs())
        self.rows = make_items(file, entries, [], self.labels)
        self.skipped_rows = skipped_rows(entries)
        if self.labels and labels is None and all(map(_is_code, self.labels.names)):
            self.notes.append(
                f"annotators will choose among {quoted(self.labels.names)}. To give the classes "
                f"names, pass labels={{{self.labels.values[0].capitalize()}: 'Negative', …}}."
            )

    def content(self, others: Iterable[Column | None] = (), outputs: Iterable[Any] = ()) -> bytes:
        """Return the items' file. It has only the columns that the study uses."""
        source = self.source
        used = [*source.text_columns, *(source.options or ()), source.label, source.output]
        used += [source.confidence, source.role, source.word, source.rationale, *others, *outputs]
        names = dict.fromkeys(self.frame.top_level(str(each)) for each in used if each is not None)
        columns = {name: self.frame.cells(name) for name in names}
        unify_booleans(columns, map(str, [source.label, source.output, *outputs]))
        return records_of(columns)

    def outputs(self, column: Column | None) -> dict[int, int]:
        """Return each row's model output, from `column` or else from the study's own."""
        if column is None:
            return {item.row: item.output for item in self.rows if item.output is not None}
        names = [str(c) for c in (self.source.label, self.source.output, column) if c is not None]
        columns = {name: self.frame.cells(name) for name in names}
        unify_booleans(columns, names)

        def output(row: int) -> tuple[int, int]:
            cell = plain_text(columns[str(column)][row - 1])
            return row, class_of(self.place(row), cell, self.labels, f"output in {column!r}")

        return dict(map_rows(output, (item.row for item in self.rows)))

    def place(self, row: int) -> str:
        """Describe a row for a message, with its index if that is not its position."""
        index = None if self.frame.index is None else plain(self.frame.index[row - 1])
        return f"row {row}" if index in (None, row - 1) else f"row {row} (index {index!r})"

    def _declared_labels(self) -> dict[str, str]:
        declared = self.frame.class_names
        names = declared.get(str(self.source.label)) or declared.get(str(self.source.output), [])
        return {} if self.source.options else {str(i): name for i, name in enumerate(names)}

    def _in_category_order(self, labels: Labels) -> Labels:
        column = self.frame.top_level(str(self.source.label or self.source.output))
        order = [labels.find(category) for category in self.frame.categories(column)]
        values = tuple(labels.values[index] for index in order if index is not None)
        return Labels(values, values) if len(values) == len(labels) else labels


def _is_code(name: str) -> bool:
    return as_number(name) is not None or name in ("true", "false")
