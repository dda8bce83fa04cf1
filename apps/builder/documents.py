"""A study file as text, which is how it is stored: Postgres would reorder the labels in JSON."""

from typing import Any

import tomli_w

from ml.errors import InputError
from ml.study.documents import parse_document, validate_document
from ml.study.schema import StudyFile

from .resolver import UploadResolver


def text_of(document: dict[str, Any]) -> str:
    try:
        return tomli_w.dumps(document, multiline_strings=True)
    except (TypeError, RecursionError):
        raise InputError("A study file has no nulls, and is not nested that deeply.") from None


def accepted(text: str, project_id: int) -> StudyFile:
    """All the checks that need no data to be read."""
    file = validate_document(parse_document(text))
    UploadResolver(project_id).check(file)
    return file
