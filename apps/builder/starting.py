"""Starting a draft from a model, from a study file, or from a template of the gallery."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Project
from apps.corpora.models import Upload
from apps.corpora.readings import with_corrections
from apps.corpora.uploads import upload_sample
from apps.studies.models import Draft
from ml.data.files import File, NamedFile
from ml.data.reading import read_table
from ml.data.table import Column
from ml.errors import InputError
from ml.study.adapting import (
    ShownExplanation,
    adapted_document,
    with_sizes_fitted,
    with_sizes_for,
)
from ml.study.documents import parse_document, validate_document
from ml.study.gallery import GalleryEntry
from ml.study.loading import load_text
from ml.study.templates import STUDY_FILE

from . import choices
from .documents import document_text, validate_study_text
from .drafts import draft_create
from .freshness import corrections_apply
from .models import ProjectModel
from .resolver import UploadResolver

_DOUBLE_CLICK = timedelta(minutes=1)
_MODEL_KEYS = {"seed", "labels", "items", "train", "model"}
_HIGHLIGHT = re.compile(r"<(?:mark|span)\b(\s+class\s*=)?[^<>]*>", re.IGNORECASE)


def draft_start(*, project: Project, text: str) -> Draft:
    """Create a draft, or return the untouched one that the same request has just created."""
    slug, document = validate_study_text(text, project.pk).slug, parse_document(text)
    same_slug = rf"^({slug}|{slug[:72]}-[0-9]+)$"
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        recent = project.drafts.filter(created_at__gt=timezone.now() - _DOUBLE_CLICK, job=None)
        for draft in recent.filter(slug__regex=same_slug):
            if parse_document(draft.text) | {"slug": slug} == document:
                return draft
        corrections_apply(draft := draft_create(project=project, text=text))
    return draft


def sample_document(project: Project, entry: GalleryEntry) -> dict[str, Any]:
    """Add a template's sample data to the project, and return the study file that uses it."""
    files = entry.template.files(entry.name)
    text = files[STUDY_FILE].decode()
    for name in validate_document(parse_document(text)).file_names():
        upload = upload_sample(
            project=project, name=f"model-written-{entry.name}-{name}", content=files[name]
        )
        text = text.replace(f'"{name}"', f'"{upload.name}"')
    return parse_document(text)


def model_document(model: ProjectModel) -> dict[str, Any]:
    """Return the study file of a first design for a model, with the present label names."""
    document = _current_document(model)
    if "design" in document:
        return document
    resolver = UploadResolver(model.project_id)
    return document | choices.first_design(validate_document(document), resolver)


def model_document_for(entry: GalleryEntry, model: ProjectModel) -> dict[str, Any]:
    """Return the study file of a template's design, with a model and its explanations."""
    own, resolver = _current_document(model), UploadResolver(model.project_id)
    data = {key: value for key, value in own.items() if key in _MODEL_KEYS}
    file = validate_document(
        data | {"slug": own["slug"], "design": {"questions": "simulatability"}}
    )
    first = choices.first_design(file, resolver)
    data |= {"explain": first["explain"]} if "explain" in first else {}
    explanations: dict[str, ShownExplanation] = {
        name: {"file": first["conditions"][name]["file"]} if "conditions" in first else name
        for name in first["design"]["conditions"][1:]
    }
    known = file.known_conditions()
    for name in choices.default_conditions(file, resolver):
        if len(explanations) < entry.fewest_explanations and known[name].settings.methods == [name]:
            explanations.setdefault(name, name)
    if entry.conditions and len(explanations) < entry.fewest_explanations:
        raise InputError(
            f"This template needs {entry.fewest_explanations} or more kinds of explanation, and "
            f"the model has {len(explanations)}. If they are columns of its spreadsheet, choose "
            "that file under “Use your own spreadsheet”. Otherwise, add them on the Data tab."
        )
    gives_confidence = file.items.confidence or model.kind not in ("external", "llm")
    has_confidence = bool(gives_confidence) and "confidence" in entry.sample_document()["items"]
    document = adapted_document(entry, data, explanations, {}, has_confidence=has_confidence)
    rows = choices.max_rows(validate_document(document), resolver)
    return with_sizes_for(document, rows or file.design.items)


def column_explanations(upload: Upload, columns: Sequence[Column]) -> list[ShownExplanation]:
    """Return how each column is shown: as highlights if it marks words, or else as a text."""
    if not columns:
        return []
    names = [column for column in columns if isinstance(column, str)]
    table = read_table(upload.file, names=names, notes=[])

    def shown(column: Column) -> ShownExplanation:
        cells = (row.cells[table.index(column)] or "" for row in table.rows)
        if not (tag := next(filter(None, map(_HIGHLIGHT.search, cells)), None)):
            return {"column": column}
        return {"block": "classes" if tag[1] else "spans", "column": column}

    return list(map(shown, columns))


def checked_document(
    document: dict[str, Any], project_id: int, unsaved: Mapping[str, bytes]
) -> tuple[dict[str, Any], list[str]]:
    """Read a new study's data, and return its study file with fitting sizes, and any warnings.

    `unsaved` has the contents of files that become uploads only once they pass this check.
    """
    resolver = _ResolverWithUnsavedFiles(project_id, unsaved)
    study = load_text(document_text(document), Path(STUDY_FILE), resolver, [])
    return with_sizes_fitted(document, study), study.notes


@dataclass(frozen=True)
class _ResolverWithUnsavedFiles(UploadResolver):
    unsaved: Mapping[str, bytes]

    def file(self, name: str) -> File:
        if name in self.unsaved:
            return NamedFile(name, lambda: self.unsaved[name])
        return super().file(name)


def _current_document(model: ProjectModel) -> dict[str, Any]:
    if changes := [each for each in model.file_changes() if not each.only_label_names]:
        raise InputError(
            f"This model is out of date. {changes[0].description} Rebuild the model on the Models "
            "tab first."
        )
    return with_corrections(parse_document(model.text), model.readings, model.project_id)
