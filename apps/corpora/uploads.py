"""Storing uploads. A job reads each file, so that no request waits for the parsing."""

import hashlib
import re
import unicodedata
import uuid
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from apps.accounts.models import Project
from apps.jobs.models import Job
from apps.jobs.services import job_cancel, job_enqueue
from ml.data import hub
from ml.data.limits import check_bytes
from ml.errors import InputError
from ml.study.schema import check_condition_name

from .models import Upload


def clean_file_name(given: str) -> str:
    """Return a file's name without its folders, normalised to be the same from any system."""
    name = unicodedata.normalize("NFC", PureWindowsPath(given).name)
    return "".join(filter(str.isprintable, name)).strip(" .")[-200:] or "data"


def upload_create(
    *, project: Project, file: File, about: Upload | None = None, condition: str = ""
) -> Upload:
    """Store a file, and queue a job to read it.

    If `about` is given, the file holds explanations or predictions for that upload's texts.
    """
    name = clean_file_name(file.name or "")
    check_bytes(Path(name), file.size)
    if about:
        if not about.columns:
            raise InputError(f"{about.name}: confirm its columns first.")
        condition = _condition_name(condition or name)
    stored, digest = content_store(file)
    try:
        return _create(
            project, name, stored=stored, digest=digest, about=about, condition=condition
        )
    finally:
        if not Upload.objects.filter(stored=stored).exists():
            default_storage.delete(stored)


def upload_from_hub(*, project: Project, name: str) -> Upload:
    parsed = hub.Name.parse(name.strip())
    if "/" not in parsed.repository or not hub.NAME.fullmatch(parsed.repository):
        raise InputError(f"{parsed.repository[:100]!r} is not a Hub name such as stanfordnlp/sst2.")
    if len(str(parsed)) > 200:
        raise InputError("That name is too long.")
    stem = "-".join(filter(None, parsed)).replace("/", "-")
    return _create(project, f"{stem[:190]}.parquet", origin=str(parsed))


def content_store(file: File) -> tuple[str, str]:
    """Save a file in the default storage, and return its path there and its SHA-256 digest."""
    hashed = hashlib.sha256()
    for chunk in file.chunks():
        hashed.update(chunk)
    return default_storage.save(f"uploads/{uuid.uuid4().hex}", file), hashed.hexdigest()


def upload_read(upload: Upload, names: Sequence[str] = ()) -> None:
    """Queue a job to read an upload. `names` identifies a header that was mistaken for data."""
    job = job_enqueue("read", title="Reading the file", upload_id=upload.pk, names=list(names))
    Upload.objects.filter(pk=upload.pk).update(job=job, summary=None, columns=None)
    upload.refresh_from_db()


@transaction.atomic
def upload_delete(upload: Upload) -> None:
    """Delete an upload and the files that refer to it. Built studies keep their own copies."""
    for each in [*upload.companions.all(), upload]:
        if each.job:
            job_cancel(each.job)
        if each.stored:
            transaction.on_commit(partial(default_storage.delete, each.stored), robust=True)
    upload.delete()


@transaction.atomic
def _create(project: Project, name: str, **fields: object) -> Upload:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if existing := project.uploads.filter(name=name).first():
        if existing.job and existing.job.state in (Job.State.FAILED, Job.State.CANCELLED):
            upload_delete(existing)
        elif all(
            getattr(existing, key) == value for key, value in fields.items() if key != "stored"
        ):
            return existing
        else:
            raise InputError(
                f"{name}: the project has another file of that name. Rename yours, or delete that."
            )
    upload = Upload.objects.create(project=project, name=name, **fields)
    if upload.about:
        others = upload.about.companions.exclude(pk=upload.pk).exclude(job__state=Job.State.FAILED)
        if other := others.filter(condition__iexact=upload.condition).first():
            raise InputError(f"The condition {other.condition!r} is {other.name}’s. Name another.")
    upload_read(upload)
    return upload


def _condition_name(given: str) -> str:
    name = re.sub(r"\s+", "-", re.sub(r"(?i)\.(jsonl?|ndjson|txt)(\.gz)?$", "", given.strip()))
    try:
        check_condition_name(name)
    except ValueError as error:
        raise InputError(str(error)) from None
    return name
