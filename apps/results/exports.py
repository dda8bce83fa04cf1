"""The files that a researcher takes away."""

import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from apps.studies.models import Study
from ml.data.labels import as_number
from ml.errors import InputError
from ml.stats.scores import Response, Score

from .selectors import study_responses, study_scores

EXPORTS: dict[str, Callable[[Study, list[Response]], bytes]] = {
    "responses.csv": lambda study, responses: _csv(Response, responses),
    "scores.csv": lambda study, responses: _csv(Score, study_scores(study, responses)),
}


def study_export(study: Study, folder: Path) -> list[Path]:
    """Write every file from the same answers, even while more are arriving."""
    responses = study_responses(study)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, export in EXPORTS.items():
            (folder / name).write_bytes(export(study, responses))
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot write: {error.strerror}.") from None
    return [folder / name for name in EXPORTS]


def _csv(kind: type, rows: Iterable[Any]) -> bytes:
    columns = [field.name for field in fields(kind)]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(getattr(row, column)) for column in columns] for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    # A spreadsheet would run such a text as a formula.
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula and as_number(value) is None else value
