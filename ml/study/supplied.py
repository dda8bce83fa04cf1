"""What the researcher supplies for each condition: explanations, outputs and confidences."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..data.decoding import Encoding
from ..data.entries import Entry, read_entries
from ..data.examples import class_of
from ..data.labels import Labels
from ..errors import InputError, errors_about, map_rows, quoted
from ..explain.given import ExplanationFile, read_explanation_file
from ..explain.shapes import FreeText
from ..hashing import digest
from ..models.base import ModelKind
from ..models.external import External
from ..pages.blocks.base import BlockSource
from .conditions import ConditionSettings, ShowEntry
from .item_reading import parse_confidence
from .items import StudyItem
from .protocols import PROTOCOLS
from .resolvers import FileResolver
from .schema import StudyFile

_MARKDOWN = re.compile(r"\*\*\S.*?\*\*|^#{1,6} \S|^```", re.MULTILINE)


@dataclass(frozen=True)
class ColumnValues:
    """The cells that a `show` entry names, by row. A row whose cells are all empty is absent."""

    title: str
    """The file and the columns, for messages."""
    cells: dict[int, tuple[str, ...]]
    mean_words: float
    """The number of words that the block typically adds to its item."""

    @property
    def rows(self) -> Collection[int]:
        return self.cells.keys()


@dataclass(frozen=True)
class SuppliedCondition:
    sources: dict[int, ExplanationFile | ColumnValues] = field(default_factory=dict)
    """The files and columns to show, by the position of their entry in `show`."""
    outputs: dict[int, int] = field(default_factory=dict)
    """The predictions of the condition's own model, by row."""
    confidences: dict[int, float] = field(default_factory=dict)
    """The confidences by row, if the condition does not take them from the study's model."""

    @property
    def files(self) -> list[ExplanationFile]:
        return [each for each in self.sources.values() if isinstance(each, ExplanationFile)]

    def digest(self) -> str | None:
        """Return a digest of the contents, or None if nothing is supplied."""
        parts = [
            digest(each.plain_explanations(), each.outputs)
            if isinstance(each, ExplanationFile)
            else digest(each.cells)
            for each in self.sources.values()
        ]
        parts += [digest(self.outputs, self.confidences)] * bool(self.outputs or self.confidences)
        return digest(parts) if len(parts) > 1 else next(iter(parts), None)


@dataclass(frozen=True)
class Supplied:
    items: list[StudyItem]
    """The rows that can be used, with the outputs of a model that ran elsewhere."""
    conditions: dict[str, SuppliedCondition]
    confidences: dict[int, float]
    """The confidences of the study's model by row, if it ran elsewhere."""


@dataclass(frozen=True)
class SupplyReader:
    file: StudyFile
    resolver: FileResolver
    items: list[StudyItem]
    labels: Labels
    notes: list[str]
    edit_rows: Collection[int]
    """The rows that are edits. They are never explained, so they need only an output."""
    skipped_rows: Collection[int]

    def read(self, model: ModelKind) -> Supplied:
        tables = self.file.own_conditions_in_use()
        conditions = {name: self._condition(settings) for name, settings in tables.items()}
        sources = [source for each in conditions.values() for source in each.sources.values()]
        predictions = []
        needs_confidence = self.file.items.confidence is None and any(
            t.shows_confidence for t in tables.values()
        )
        if isinstance(model, External) and model.predictions:
            predictions = [
                self._explanation_file(model.predictions, shows_confidence=needs_confidence)
            ]
        items = self._covered([*predictions, *sources])
        if isinstance(model, External):
            shared = [f for each in conditions.values() if not each.outputs for f in each.files]
            items = self._with_outputs(items, [*predictions, *shared], conditions)
        confidences = {}
        if (column := self.file.items.confidence) is not None:
            confidences = self._confidences_in(column)
        elif predictions and needs_confidence:
            confidences = _confidences_of(predictions[0])
        return Supplied(items, conditions, confidences)

    def _condition(self, settings: ConditionSettings) -> SuppliedCondition:
        sources: dict[int, ExplanationFile | ColumnValues] = {}
        has_column = settings.confidence is not None or (
            self.file.items.confidence is not None and settings.output is None
        )
        from_file = settings.shows_confidence and not has_column
        for position, entry in enumerate(settings.entries):
            if entry.column:
                sources[position] = self._column_values(entry)
            elif entry.file:
                sources[position] = found = self._explanation_file(entry.file, from_file)
                if found.shape is None:
                    raise InputError(f"{found.path}: has predictions, but no explanations to show.")
        if settings.format == "plain":
            self._note_markdown(sources.values())
        supplied = SuppliedCondition(sources, self._own_outputs(settings))
        for each in supplied.files:
            each.check_outputs(supplied.outputs, self.labels, f"{settings.output!r} has")
        if settings.confidence is not None:
            return replace(supplied, confidences=self._confidences_in(settings.confidence))
        givers = [each for each in supplied.files if each.confidences and from_file]
        return replace(supplied, confidences=_confidences_of(givers[0])) if givers else supplied

    def _explanation_file(self, name: str, shows_confidence: bool) -> ExplanationFile:
        return read_explanation_file(
            self.resolver.file(name),
            self.items,
            self.labels,
            self.notes,
            skipped_rows=self.skipped_rows,
            may_end_early=self.file.items.has_roles,
            shows_confidence=shows_confidence,
        )

    def _own_outputs(self, settings: ConditionSettings) -> dict[int, int]:
        def output_of(item: StudyItem) -> tuple[int, int]:
            cell, what = item.cells[settings.output or 0], f"output in {settings.output!r}"
            output = class_of(item.place, cell, self.labels, what)
            item.check_offers(output, self.labels, what)
            return item.row, output

        return {} if settings.output is None else dict(map_rows(output_of, self.items))

    def _confidences_in(self, column: str | int) -> dict[int, float]:
        """Return the confidences in a column, by row. A row that never shows one may be empty."""
        shown = self._explained_rows
        items = [item for item in self.items if item.cells[column] or item.row in shown]
        return dict(map_rows(lambda i: (i.row, parse_confidence(i.cells[column], i.place)), items))

    def _column_values(self, entry: ShowEntry) -> ColumnValues:
        kind, name = entry.block_type, entry.file or self.file.items.file
        assert kind
        if kind.reads == "option_columns" and len(entry.column) != len(self.labels):
            raise InputError(
                f"{name}: the block {kind.kind!r} needs a column for each of the "
                f"{len(self.labels)} choices, and has {len(entry.column)}."
            )
        if entry.file:
            rows = self._joined_by_text(entry)
        else:
            rows = [(i, i.place, tuple(i.cells[c] for c in entry.column)) for i in self.items]

        def added_words(row: tuple[StudyItem, str, tuple[str, ...]]) -> int:
            item, place, cells = row
            source = BlockSource(
                item.texts, self.labels, confidence=1, options=item.options, cells=cells
            )
            with errors_about(Path(f"{place}, {quoted(entry.column)}")):
                block = kind.from_source(source)
            return 0 if block.shows_item else block.word_count()

        rows = [(item, place, cells) for item, place, cells in rows if any(cells)]
        # Each block is made once now, so that a bad cell is refused before any work.
        words = sum(map_rows(added_words, rows))
        values = {item.row: cells for item, _, cells in rows}
        return ColumnValues(
            f"{name}, column {quoted(entry.column)}", values, words / max(len(values), 1)
        )

    def _joined_by_text(self, entry: ShowEntry) -> list[tuple[StudyItem, str, tuple[str, ...]]]:
        """Match another table's rows to the items by their text, which has the same columns.

        Where items share a text but not their options, the table needs the options too.
        """
        source, found = self.file.items, dict[str, Entry]()
        with_options = {item.row: _join_key([*item.texts, *item.options]) for item in self.items}
        keys, columns = {i.row: _join_key(i.texts) for i in self.items}, source.text_columns
        if len(set(keys.values())) < len(set(with_options.values())):
            keys, columns = with_options, [*columns, *(source.options or ())]
        table = self.resolver.file(entry.file or "")
        for row in read_entries(
            table,
            fields=columns,
            others=entry.column,
            flag_lists=entry.flag_columns,
            encoding=Encoding(source.encoding if entry.file == source.file else None),
            notes=self.notes,
        ):
            if (first := found.setdefault(_join_key(row.texts), row)).others != row.others:
                raise InputError(f"{row.place}: has the text of {first.place}, with other values.")
        if strays := [found[key] for key in found.keys() - keys.values()]:
            place = min(stray.place for stray in strays)
            self.notes.append(
                f"{place}: is no item's text. {len(strays):,} such row(s) are unused."
            )
        matches = [(item, found.get(keys[item.row])) for item in self.items]
        return [(item, row.place, row.others) for item, row in matches if row]

    def _note_markdown(self, sources: Collection[ExplanationFile | ColumnValues]) -> None:
        for source in sources:
            if isinstance(source, ColumnValues):
                texts = [c for cells in source.cells.values() for c in cells]
            else:
                given = source.explanations.values()
                texts = [each.explanation for each in given if isinstance(each, FreeText)]
            if found := next(filter(None, map(_MARKDOWN.search, texts)), None):
                self.notes.append(
                    f"{source.title}: has what looks like Markdown, such as {quoted([found[0]])}, "
                    "and people will see those signs. To format it, give the condition "
                    'format = "markdown".'
                )

    @property
    def _explained_rows(self) -> set[int]:
        """The rows that may be shown with what a condition supplies."""
        is_learning_only = "learning_items" in PROTOCOLS[self.file.design.protocol].own_keys
        return {
            item.row
            for item in self.items
            if item.row not in self.edit_rows
            and (item.role in (None, "learn") or not is_learning_only)
        }

    def _covered(self, sources: Sequence[ExplanationFile | ColumnValues]) -> list[StudyItem]:
        """Return the items that every source covers. One with a role cannot be left out."""
        needed, unusable = self._explained_rows, set[int]()
        for source in sources:
            title, rows = source.title, source.rows
            if not (missing := needed - set(rows)):
                continue
            if self.file.items.has_roles:
                item = next(item for item in self.items if item.row in missing)
                raise InputError(
                    f"{title}: has nothing for row {item.row} of the items ({item.place}), whose "
                    f"role is {item.role!r}."
                    + ' Number each line with "row", from 1.'
                    * isinstance(source, ExplanationFile)
                )
            self.notes.append(f"{title}: covers {len(rows):,} rows, so no others are used.")
            if not needed - (unusable := unusable | missing):
                other = "the items" if source is sources[0] else sources[0].title
                raise InputError(f"{title}: shares no row with {other}.")
        return [item for item in self.items if item.row not in unusable]

    def _with_outputs(
        self,
        items: list[StudyItem],
        files: Sequence[ExplanationFile],
        conditions: Mapping[str, SuppliedCondition],
    ) -> list[StudyItem]:
        """Give each item the output that the items' file and all of `files` agree on."""
        outputs = {item.row: item.output for item in items if item.output is not None}
        origin = "items.output is"
        for each in files:
            each.check_outputs(outputs, self.labels, origin)
            if not outputs:
                outputs, origin = each.outputs, f"{each.path} has"
        if not outputs and self.file.each_condition_has_its_own_model:
            outputs = next(iter(conditions.values())).outputs
        if not outputs:
            raise InputError(
                f'{files[0].path}: has no "output" or "target", and items.output names no column '
                "of predictions. An external model needs one of them."
            )
        if self.edit_rows and not outputs.keys() & set(self.edit_rows):
            raise InputError(
                f"{files[0].path}: has no output for any edit, such as row {min(self.edit_rows)} "
                "of the items. Add those rows, or give every row's output in items.output."
            )
        for item in items:
            if item.row in outputs:
                item.check_offers(outputs[item.row], self.labels, "output")
            elif item.role:
                raise InputError(f"{item.place}: has no output. Give every row's in items.output.")
        if all(item.output is not None for item in items):
            return items
        return [replace(item, output=outputs[item.row]) for item in items if item.row in outputs]


def _confidences_of(file: ExplanationFile) -> dict[int, float]:
    def confidence(row: int) -> tuple[int, float]:
        place = f"{file.path}, {file.places[row]}"
        return row, parse_confidence(file.confidences.get(row, ""), place)

    return dict(map_rows(confidence, file.places)) if file.confidences else {}


def _join_key(texts: Sequence[str]) -> str:
    return unicodedata.normalize("NFC", "\0".join(" ".join(text.split()) for text in texts))
