"""The places where study files name an upload or a study, and changing the name there."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db.models import F

from apps.builder.documents import document_text
from apps.builder.models import ProjectModel, WorkingCopy
from apps.corpora.models import Upload
from apps.corpora.uploads import clean_file_name
from apps.jobs.models import Job
from apps.studies.models import Draft
from ml.data import hub
from ml.errors import InputError
from ml.hashing import digest
from ml.study.documents import parse_document

from .obstacles import Obstacle, model_obstacles, work_obstacles
from .study_sets import StudySet

_Place = tuple[Any, Any]
"""A table or a list of a parsed study file, and one of its keys or indexes."""


@dataclass(frozen=True)
class UploadUsers:
    """The drafts and models whose study files name an upload."""

    drafts: list[Draft]
    models: list[ProjectModel]

    def obstacles(self, upload: Upload) -> Iterator[Obstacle]:
        for draft in self.drafts:
            if draft.is_building:
                yield from work_obstacles(StudySet(upload.project, draft.slug))
        yield from model_obstacles(upload.project, [model.pk for model in self.models])


def upload_users(upload: Upload, *others: Upload) -> UploadUsers:
    """Return whatever names this upload, or any of the others in its project."""

    def names_one(text: str) -> bool:
        names = [table[key] for table, key in _file_places(_parsed(text))]
        return any(_refers_to(name, each) for name in names for each in (upload, *others))

    copies = WorkingCopy.objects.filter(draft__project=upload.project).exclude(text=F("draft_text"))
    unfinished = {pk for pk, text in copies.values_list("draft", "text") if names_one(text)}
    drafts = upload.project.drafts.select_related("job").order_by("slug")
    models = upload.project.project_models.defer("report", "report_files")
    return UploadUsers(
        [draft for draft in drafts if draft.pk in unfinished or names_one(draft.text)],
        [model for model in models if names_one(model.text)],
    )


def with_upload_renamed(text: str, upload: Upload, name: str) -> str:
    def places(document: dict[str, Any]) -> Iterator[_Place]:
        # A Hub name goes on finding the upload, whatever the upload is called.
        for table, key in _file_places(document):
            if not table[key].startswith(hub.PREFIX) and _refers_to(table[key], upload):
                yield table, key

    return _rewritten(text, places, name)


def with_slug(text: str, slug: str) -> str:
    return _rewritten(text, lambda document: _text_places([(document, "slug")]), slug)


def with_exclusion_renamed(text: str, old: str, new: str) -> str:
    def places(document: dict[str, Any]) -> Iterator[_Place]:
        slugs = _part(_part(document, "recruiting", dict), "exclusive_of", list)
        return ((slugs, index) for index, slug in enumerate(slugs) if slug == old)

    return _rewritten(text, places, new)


def draft_rewrite(draft: Draft, rewrite: Callable[[str], str]) -> None:
    """Change a name in a draft, in its unfinished versions and in the record of its build.

    The study shows the same as before, so this is allowed even after it has opened.
    """
    draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())
    if (text := rewrite(draft.text)) != draft.text:
        draft.text = text
        draft.save(update_fields=["text"])
    for copy in WorkingCopy.objects.filter(draft=draft):
        texts = {field: rewrite(getattr(copy, field)) for field in ("text", "draft_text", "origin")}
        # Without its tab, a page that is still open gets a notice, and cannot undo the change.
        WorkingCopy.objects.filter(pk=copy.pk).update(**texts, tab="")
    for version in (versions := draft.set_aside_versions.all()):
        versions.filter(pk=version.pk).update(
            base=rewrite(version.base), text=rewrite(version.text)
        )
    if (job := draft.job) and (built := rewrite(job.payload["text"])) != job.payload["text"]:
        payload = job.payload | {"text": built}
        key = digest(job.kind, payload)
        Job.objects.filter(key=key).exclude(pk=job.pk).delete()
        Job.objects.filter(pk=job.pk).update(key=key, payload=payload, awaits="")


def _refers_to(name: str, upload: Upload) -> bool:
    is_hub = name.startswith(hub.PREFIX)
    return name == upload.origin if is_hub else clean_file_name(name) == upload.name


def _file_places(document: dict[str, Any]) -> list[_Place]:
    conditions = list(_part(document, "conditions", dict).values())
    entries = [entry for each in conditions for entry in _part(each, "show", list)]
    places = [
        (document.get("train"), "file"),
        (document.get("items"), "file"),
        (document.get("items"), "learning_file"),
        (document.get("model"), "predictions"),
        *((table, "file") for table in [*conditions, *entries]),
    ]
    return _text_places(places)


def _text_places(places: list[_Place]) -> list[_Place]:
    return [(table, key) for table, key in places if _part(table, key, str)]


def _part(table: Any, key: str, kind: type) -> Any:
    """Return a key's value, or an empty one. In an unfinished file, a key can hold anything."""
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, kind) else kind()


def _parsed(text: str) -> dict[str, Any]:
    with suppress(InputError):
        return parse_document(text)
    return {}


def _rewritten(text: str, places: Callable[[dict[str, Any]], Iterable[_Place]], value: str) -> str:
    """Return a study file with a new value in these places, and its comments if they can stay."""
    document, edited = _parsed(text), text
    if not (found := list(places(document))):
        return text
    for table, key in found:
        before = rf'\b{key}"?\s*=\s*' if isinstance(key, str) else r'\bexclusive_of"?\s*=[^\]]*?'
        pattern = rf"""({before})(["']){re.escape(table[key])}\2"""
        edited = re.sub(pattern, lambda match: f'{match[1]}"{value}"', edited)
        table[key] = value
    return edited if _parsed(edited) == document else document_text(document)
