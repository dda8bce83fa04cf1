"""Study files as text. They are stored that way because Postgres would reorder labels in JSON."""

from typing import Any

import tomli_w

from ml.errors import InputError
from ml.study.documents import parse_document, validate_document
from ml.study.schema import StudyFile

from .resolver import UploadResolver


def document_text(document: dict[str, Any]) -> str:
    try:
        return tomli_w.dumps(document, multiline_strings=True)
    except (TypeError, RecursionError):
        raise InputError("A study file has no nulls, and is not nested that deeply.") from None


def validate_study_text(text: str, project_id: int) -> StudyFile:
    """Parse a study file and run every check that does not need to read its data."""
    file = validate_document(parse_document(text))
    UploadResolver(project_id).check(file)
    return file
