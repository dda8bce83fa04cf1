"""Bringing the study file of a draft or a model up to date with the project's uploads."""

from copy import copy
from typing import TypeVar

from apps.corpora.readings import Reading, readings_of, with_corrections
from apps.studies.models import Draft
from ml.study.documents import parse_document, validate_document

from .documents import document_text
from .models import ProjectModel

_Work = TypeVar("_Work", Draft, ProjectModel)


def corrected_copy(work: _Work) -> _Work:
    """Return an unsaved copy whose study file has the corrections made on the Data tab."""
    document, copied = parse_document(work.text), copy(work)
    if (corrected := with_corrections(document, work.readings, work.project_id)) != document:
        copied.text = document_text(corrected)
    return copied


def corrections_apply(work: _Work) -> None:
    """Write the Data tab's corrections into the study file, and record how its files are read."""
    work.text = corrected_copy(work).text
    names = validate_document(parse_document(work.text)).file_names()
    work.readings = readings_of(work.project_id, names, work.readings)
    work.save(update_fields=["text", "readings"])


def readings_for_job(work: Draft | ProjectModel) -> list[Reading]:
    """Return the readings to store with the result of a job that is about to read the files.

    The job reads the contents that are there now, in the way that was recorded when it was queued.
    """
    names = validate_document(parse_document(work.text)).file_names()
    queued = {each["name"]: each for each in work.readings}
    return [
        queued.get(now["name"], now) | {"id": now["id"], "digest": now["digest"]}
        for now in readings_of(work.project_id, names)
    ]
