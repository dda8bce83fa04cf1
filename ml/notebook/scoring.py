"""Scoring answers that were gathered elsewhere, as `secondguess score` does."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ..data.answers import FIELDS, Format, read_responses
from ..data.files import File, NamedFile
from ..data.labels import Labels
from ..data.responses import Response
from ..data.table import name_key, plain_text
from ..errors import InputError, suggestion
from ..results.sheet_sets import answer_sheets
from ..results.tables import tables_of
from ..stats.analysis import analyse
from ..stats.plan import AnalysisPlan, parse_primaries
from ..study.schema import check_labels
from .frames import FrameCopy, plain, records_of, unify_booleans
from .items import GivenLabels, label_table
from .notes import log_notes
from .results import Results

_OPTIONS = {
    r"--set (\w+)=(\w+)": r"constants={'\1': '\2'}",
    r"--encoding\b( NAME)?": "encoding='NAME'",
    r"--item-table FILE": "item_table=FRAME",
    r"--label true=yes --label false=no": "labels={True: 'yes', False: 'no'}",
    r"--label\b": "labels=[…]",
    r"--model-output COL": "model_output='COLUMN'",
    r"--question question": "question='question'",
    rf"--({'|'.join(FIELDS)})\b( COL)?": r"\1='COLUMN'",
}
"""The command's options as the reader's messages name them, and the arguments that they are."""


def score(
    answers: Any,
    *,
    item_table: Any = None,
    labels: GivenLabels | None = None,
    ratings: Sequence[str] = (),
    constants: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    weight: Literal["people", "answers"] = "people",
    primary: str | Sequence[str] = (),
    equivalence: float | None = None,
    **columns: str,
) -> Results:
    """Score a frame of answers, a file of them, or a list of files as one study.

    It needs the columns `annotator`, `item`, `condition`, `answer`, and `model_output` or `gold`.
    Name any that is called something else, as in `annotator="worker"`.
    """
    for field in [*columns, *(constants or ())]:
        if field not in FIELDS:
            raise InputError(f"{field!r} is not a field of an answer. {suggestion(field, FIELDS)}")
    if weight not in ("people", "answers"):
        raise InputError(f"weight: should be 'people' or 'answers' (it is {weight!r}).")
    if equivalence is not None and not 0 < equivalence < 1:
        raise InputError(f"equivalence: should be a share such as 0.05 (it is {equivalence}).")
    classes = [columns.get(field, field) for field in ("answer", "model_output", "gold")]
    form = Format(
        columns={field: str(column) for field, column in columns.items()},
        values={field: plain_text(plain(value)) for field, value in (constants or {}).items()},
        labels=None if labels is None else _labels(labels),
        ratings=_listed(ratings),
        encoding=encoding,
        item_table=None if item_table is None else _file(item_table, "item_table", classes),
    )
    sources = answers if _is_list_of_paths(answers) else [answers]
    files = [_file(source, "answers", classes) for source in sources]
    notes: list[str] = []
    try:
        responses = read_responses(files, form, notes)
    except InputError as error:
        raise InputError(_with_arguments(str(error))) from None
    primaries = _primaries(_listed(primary), responses)
    plan = AnalysisPlan(weight=weight, primary=primaries, equivalence=equivalence)
    analysis = analyse(responses, plan)
    if untested := analysis.untested_primaries:
        raise InputError(f"primary: the answers cannot test {untested[0]}.")
    if any(row.question != "accuracy" for row in analysis.reliance):
        notes.append(
            "reliance has a meaning only if annotators were asked for the correct answer, before "
            "and after the model's advice. If they were, pass constants={'question': 'accuracy'}."
        )
    log_notes(dict.fromkeys([*map(_with_arguments, notes), *(c.text for c in analysis.cautions)]))
    return Results("answers", analysis, answer_sheets(responses, analysis), tables_of(analysis))


def _file(source: Any, name: str, classes: Sequence[str]) -> File:
    if isinstance(source, str | os.PathLike):
        return Path(os.path.expanduser(source))
    frame = FrameCopy(source, name)
    columns = {column: frame.cells(column) for column in frame.columns}
    unify_booleans(columns, classes)
    # Qualtrics' layout, whose previews and spam are not scored, is recognised only in a sheet.
    write = _csv_of if "responseid" in map(name_key, columns) else records_of
    return NamedFile(name, lambda: write(columns), "utf-8")


def _csv_of(columns: Mapping[str, list[Any]]) -> bytes:
    cells = {name: list(map(plain_text, each)) for name, each in columns.items()}
    return pd.DataFrame(cells).to_csv(index=False).encode(errors="backslashreplace")


def _is_list_of_paths(given: Any) -> bool:
    is_list = isinstance(given, list | tuple) and bool(given)
    return is_list and all(isinstance(each, str | os.PathLike) for each in given)


def _labels(given: GivenLabels) -> Labels:
    try:
        check_labels(table := label_table(given))
    except ValueError as error:
        raise InputError(f"labels: {error}") from None
    return Labels.from_pairs(table.items())


def _primaries(given: Sequence[str], responses: Sequence[Response]) -> Any:
    conditions = dict.fromkeys(response.condition for response in responses)
    outcomes = dict.fromkeys(each for r in responses for each in (r.question, *r.ratings))
    try:
        return parse_primaries(given, conditions, outcomes)
    except ValueError as error:
        raise InputError(f"primary: {error}") from None


def _listed(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _with_arguments(message: str) -> str:
    for option, argument in _OPTIONS.items():
        message = re.sub(option, argument, message)
    return message
