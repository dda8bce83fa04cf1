"""A file of predictions or explanations that were made elsewhere, matched to the items' rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..data.decoding import Encoding, decode_text
from ..data.examples import TextRow
from ..data.files import File, encoding_of, read_file_bytes
from ..data.json_records import PlacedRecord, json_documents
from ..data.labels import Labels
from ..errors import InputError, bad_rows_error, map_rows, quoted
from .lines import Line
from .pieces import is_special
from .shapes import Result, UnsignedScores


@dataclass(frozen=True)
class ExplanationFile:
    """The contents of a predictions or explanations file. Each dict is keyed by the item's row."""

    path: Path
    shape: str | None
    """The shape of the file's explanations, or None if it has only predictions."""
    places: dict[int, str]
    outputs: dict[int, int]
    explanations: dict[int, Result]
    confidences: dict[int, Any]
    """The values of the key "confidence", which have not been validated."""

    @property
    def title(self) -> str:
        return str(self.path)

    @property
    def rows(self) -> Collection[int]:
        return self.places.keys()

    @property
    def is_unsigned(self) -> bool:
        return any(isinstance(each, UnsignedScores) for each in self.explanations.values())

    def plain_explanations(self) -> dict[int, dict[str, Any]]:
        """Return the explanations as JSON values, without the class that they explain."""
        return {
            row: {k: v for k, v in asdict(result).items() if k not in ("target", "reached")}
            for row, result in self.explanations.items()
        }

    def check_outputs(self, outputs: Mapping[int, int], labels: Labels, source: str) -> None:
        """Raise InputError if the file explains a different output from the one to be scored."""
        conflicts = [
            f"{self.path}, {self.places[row]}: explains the output {labels.names[output]!r}, but "
            f"for row {row} of the items {source} {labels.names[outputs[row]]!r}."
            for row, output in self.outputs.items()
            if outputs.get(row, output) != output
        ]
        if conflicts:
            raise bad_rows_error(conflicts)


def read_explanation_file(
    file: File,
    items: Sequence[TextRow],
    labels: Labels,
    notes: list[str],
    *,
    skipped_rows: Collection[int] = (),
    may_end_early: bool = False,
    shows_confidence: bool = False,
) -> ExplanationFile:
    """Read a file of predictions or explanations, and match its lines to the items.

    `items` are all the rows of their file but `skipped_rows`, in order. With `may_end_early`, lines
    that are not numbered need not reach the last row.
    """
    path, data = read_file_bytes(file)
    records = json_documents(path, decode_text(path, data, notes, Encoding(encoding_of(file))))
    if len(records) == 1 and isinstance(records[0][1], list):
        records = [(f"record {number}", each) for number, each in enumerate(records[0][1], 1)]
    if not records:
        raise InputError(f"{path}: has no rows.")
    places, outputs, explanations = dict[int, str](), {}, {}
    confidences, unused = {}, dict[str, str]()
    texts, total = {item.row: item.texts for item in items}, len(items) + len(skipped_rows)
    # Lines without a number are for the rows in turn: either all of them, or those not skipped.
    leaves_out_skipped = bool(skipped_rows) and len(records) == len(items)
    in_turn = list(texts) if leaves_out_skipped else range(1, len(records) + 1)
    first: Line | None = None
    special: dict[str, str] = {}

    def add(numbered: tuple[int, PlacedRecord]) -> None:
        nonlocal first
        position, (place, record) = numbered
        where = f"{path}, {place}"
        row = record.get("row", position) if isinstance(record, dict) else position
        if type(row) is int and row in skipped_rows:
            return
        try:
            line = Line.parse(record)
            _check_alike(line, first := first or line)
            if (row := line.row or position) not in texts:
                raise InputError(f"is for row {row}, but the items have {total:,} rows.")
            if row in places:
                raise InputError(f"is for row {row}, as {places[row]} is.")
            where, places[row] = f"{where}, for row {row} of the items", place
            if (output := line.predicted(labels)) is not None:
                outputs[row] = output
            if result := line.result(texts[row], output or 0, labels):
                explanations[row] = result
            if line.confidence is not None:
                confidences[row] = line.confidence
            for key in line.unused_keys(record):
                unused.setdefault(key, place)
            for piece, score in zip(line.words or (), line.scores or (), strict=False):
                if score and is_special(piece) and piece not in "".join(texts[row]):
                    special.setdefault(piece, place)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    map_rows(add, zip(in_turn, records, strict=True))
    if first is None:
        raise InputError(f"{path}: has lines only for rows that are skipped.")
    is_in_step = len(records) < min(skipped_rows, default=total + 1)
    if first.row is None and leaves_out_skipped:
        notes.append(
            f"{path}: has a line for each row that is not skipped, and is matched to those."
        )
    elif first.row is None and len(records) < total and not (may_end_early and is_in_step):
        raise InputError(
            f"{path}: has nothing for row {len(records) + 1} of the {total:,} items. To give "
            'only some, number each line with "row", from 1.'
        )
    if not (first.texts or first.words):
        notes.append(f'{path}: has no "text" or "words", so we trust each line to be for its row.')
    if unused:
        notes.append(
            f"{path}, {next(iter(unused.values()))}: the key(s) {quoted(unused)} will not be "
            "shown. A file gives one explanation of each item. To show another, put it in a file "
            "of its own, and list both in the condition's `show`."
        )
    if special:
        notes.append(
            f"{path}, {next(iter(special.values()))}: the scores of {quoted(special)} belong to no "
            "word, and will not be shown."
        )
    if confidences and not shows_confidence:
        notes.append(
            f"{path}, {places[next(iter(confidences))]}: the key 'confidence' will not be shown. "
            'It is used where the condition\'s `show` lists "confidence", and no column gives it.'
        )
    return ExplanationFile(path, first.found_shape(), places, outputs, explanations, confidences)


def _check_alike(line: Line, first: Line) -> None:
    def has_output(each: Line) -> bool:
        return each.target is not None or each.output is not None

    shape, usual = line.found_shape(), first.found_shape()
    if shape is None and not has_output(line):
        raise InputError('has no "scores", "spans", "examples", "explanation" or "output".')
    if shape != usual:
        raise InputError(f"its shape is {shape or 'none'}, but the first's is {usual or 'none'}.")
    if (line.row is None) != (first.row is None):
        raise InputError('give "row" on every line, or on none.')
    if shape == "words" and (line.signed is False) != (first.signed is False):
        raise InputError('give "signed": false on every line, or on none.')
    if has_output(line) != has_output(first):
        raise InputError('give "output" or "target" on every line, or on none.')
    if (
        len({example.label is None for each in (line, first) for example in each.examples or []})
        > 1
    ):
        raise InputError("examples: give a label for every one, or for none.")
