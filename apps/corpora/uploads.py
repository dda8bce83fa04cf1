"""Storing uploads. A job reads each file, so that no request waits for the parsing."""

import codecs
import hashlib
import re
import unicodedata
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path, PureWindowsPath

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from apps.accounts.models import Project
from apps.jobs.models import Job
from apps.jobs.services import job_cancel, job_enqueue
from ml.data import hub
from ml.data.decoding import checked_encoding
from ml.data.limits import check_bytes
from ml.errors import InputError
from ml.study.schema import check_condition_name

from .models import Upload


def clean_file_name(given: str) -> str:
    """Return a file's name without its folders, normalised to be the same from any system."""
    name = unicodedata.normalize("NFC", PureWindowsPath(given).name)
    return "".join(filter(str.isprintable, name)).strip(" .")[-200:] or "data"


def upload_named(project_id: int, name: str) -> Upload | None:
    """Return the upload that a study file means by this name, or None.

    Folders are ignored, so that a study file from someone's own machine works unchanged.
    """
    uploads = Upload.objects.filter(project=project_id)
    if name.startswith(hub.PREFIX):
        return uploads.filter(origin=name).first()
    return uploads.filter(name=clean_file_name(name)).first()


def upload_create(
    *,
    project: Project,
    file: File,
    about: Upload | None = None,
    condition: str = "",
    encoding: str = "",
    replace: bool = False,
) -> Upload:
    """Store a file, and queue a job to read it.

    If `about` is given, the file holds explanations or predictions for that upload's texts. With
    `replace`, it takes the place of any other file of its name.
    """
    name = clean_file_name(file.name or "")
    check_bytes(Path(name), file.size)
    if about:
        if not about.columns:
            raise InputError(f"{about.name}: confirm its columns first.")
        condition = _condition_name(condition or name)
        if about.name == name:
            raise InputError(f"{name}: has the same name as its texts. Rename it.")
    fields = {"encoding": _encoding_name(encoding)} if encoding else {}
    with _stored_unless_unused(file) as stored:
        return _create(project, name, replace, about=about, condition=condition, **stored, **fields)


def upload_sample(*, project: Project, name: str, content: bytes) -> Upload:
    """Return the project's copy of a template's sample file. A new one gets a free name."""
    path = Path(name)
    with _stored_unless_unused(ContentFile(content)) as stored, transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        for number in count(2):
            if not (existing := project.uploads.filter(name=name).first()):
                break
            if existing.is_sample and existing.digest == stored["digest"]:
                return existing
            name = f"{path.stem}-{number}{path.suffix}"
        return _create(project, name, replace=False, is_sample=True, **stored)


def upload_from_hub(*, project: Project, name: str) -> Upload:
    """Queue a job to fetch a data set, given by its name or by the address of its page."""
    parsed = hub.data_set_at(name.strip()) or hub.Name.parse(name.strip())
    if parsed.subset and not parsed.split:
        parsed = parsed._replace(split="train")
    if "/" not in parsed.repository or not hub.NAME.fullmatch(parsed.repository):
        raise InputError(f"{parsed.repository[:100]!r} is not a Hub name such as stanfordnlp/sst2.")
    if len(str(parsed)) > 200:
        raise InputError("That name is too long.")
    stem = "-".join(filter(None, parsed)).replace("/", "-")
    return _create(project, f"{stem[:190]}.parquet", replace=False, origin=str(parsed))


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
def upload_set_encoding(upload: Upload, encoding: str) -> None:
    """Read an upload again in this encoding, or if it is empty, in the one that is detected."""
    if companion := upload.companions.exclude(job__state=Job.State.FAILED).first():
        raise InputError(f"{companion.name} was matched to the present texts. Delete it first.")
    Upload.objects.filter(pk=upload.pk).update(encoding=encoding and _encoding_name(encoding))
    if upload.job:
        job_cancel(upload.job)
    upload_read(upload)


@transaction.atomic
def upload_delete(upload: Upload) -> None:
    """Delete an upload and the files that refer to it. Built studies keep their own copies."""
    for each in [*upload.companions.all(), upload]:
        if each.job:
            job_cancel(each.job)
        if each.stored:
            transaction.on_commit(partial(default_storage.delete, each.stored), robust=True)
    upload.delete()


@contextmanager
def _stored_unless_unused(file: File) -> Iterator[dict[str, str]]:
    """Store a file and yield its `stored` and `digest`. If no upload takes it, it is deleted."""
    stored, digest = content_store(file)
    try:
        yield {"stored": stored, "digest": digest}
    finally:
        if not Upload.objects.filter(stored=stored).exists():
            default_storage.delete(stored)


@transaction.atomic
def _create(project: Project, name: str, replace: bool, **fields: object) -> Upload:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if existing := project.uploads.filter(name=name).first():
        if existing.job and existing.job.state in (Job.State.FAILED, Job.State.CANCELLED):
            upload_delete(existing)
        elif all(
            getattr(existing, key) == value for key, value in fields.items() if key != "stored"
        ):
            return existing
        elif replace or _awaits_mending(existing):
            upload_delete(existing)
        else:
            raise InputError(
                f"{name}: the project has another file of that name. Rename your file, or choose "
                "to replace that one. Replacing it also deletes any explanation files for it."
            )
    upload = Upload.objects.create(project=project, name=name, **fields)
    if upload.about:
        others = upload.about.companions.exclude(pk=upload.pk).exclude(job__state=Job.State.FAILED)
        if other := others.filter(condition__iexact=upload.condition).first():
            raise InputError(f"The condition {other.condition!r} is {other.name}’s. Name another.")
    upload_read(upload)
    return upload


def _awaits_mending(upload: Upload) -> bool:
    """Return whether a table is unconfirmed, and has a guessed encoding or bad rows to correct."""
    if upload.columns or not (outline := upload.outline):
        return False
    guessed = [i for i in (*outline.texts, outline.label, outline.output) if i is not None]
    may_be_garbled = bool(upload.encoding_warning) and not upload.encoding
    is_settled = outline.texts and outline.label is not None
    needed = [outline.columns[index] for index in guessed] if is_settled else outline.columns
    return may_be_garbled or any(column.fault for column in needed)


def _encoding_name(given: str) -> str:
    try:
        return codecs.lookup(checked_encoding(given)).name
    except ValueError as error:
        raise InputError(f"encoding: {error}") from None


def _condition_name(given: str) -> str:
    name = re.sub(r"\s+", "-", re.sub(r"(?i)\.(jsonl?|ndjson|txt)(\.gz)?$", "", given.strip()))
    try:
        check_condition_name(name)
    except ValueError as error:
        raise InputError(str(error)) from None
    return name
