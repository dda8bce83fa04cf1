"""Asking for exports, finding those that are stored, and erasing them."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import IO, Any, NamedTuple

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.jobs.models import Job
from apps.jobs.services import job_enqueue
from ml.hashing import digest

from .models import StoredExport
from .records import source_find

FOLDER = "exports"
COLLECTION_TIME = timedelta(minutes=5)
"""How long after its job a file still goes to those who waited for it, though answers arrive."""
MAX_AGE = timedelta(days=7)


@dataclass(frozen=True)
class Export:
    """A file that a job can make from some studies."""

    kind: str
    """The name of its maker in `exporting.MAKERS`."""
    slugs: list[str]
    name: str
    """What people see while they wait. For a download, it is the file's name."""
    follows_answers: bool = True
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return digest(asdict(self))

    @property
    def spaced_slugs(self) -> str:
        return f" {' '.join(self.slugs)} "

    def stored(self) -> QuerySet[StoredExport]:
        """Return the file's whole versions, the newest first."""
        return StoredExport.objects.filter(key=self.key).exclude(read_at=None).order_by("-read_at")


class OpenExport(NamedTuple):
    file: IO[bytes]
    read_at: datetime


def path_of(stored: StoredExport) -> str:
    return f"{FOLDER}/{stored.pk.hex}"


def export_open(export: Export, fingerprint: str | None = None) -> OpenExport | None:
    """Open the version with this fingerprint, or else the newest. Return None if there is none."""
    versions = export.stored()
    for stored in versions.filter(fingerprint=fingerprint) if fingerprint else versions:
        # A restored backup has the rows without their files.
        with suppress(FileNotFoundError):
            return OpenExport(
                default_storage.open(path_of(stored)), stored.read_at or timezone.now()
            )
    return None


def export_enqueue(export: Export, fingerprint: str, edits: str) -> Job:
    """Queue a job for the export. Everyone who asks while the studies are unchanged shares it."""
    title = f"Making {export.name}"[:80]
    job = job_enqueue(
        "export", title=title, wanted=asdict(export), fingerprint=fingerprint, edits=edits
    )
    job.refresh_from_db()
    return job


def export_job(export: Export, ids: list[Any], edits: str) -> Job | None:
    """Return the latest of these jobs that makes the export.

    A job does not count if it was done too long ago, or asked for before a researcher's change.
    """
    jobs = Job.objects.filter(pk__in=ids, kind="export").order_by("-created_at")
    recent = jobs.exclude(state=Job.State.DONE, finished_at__lt=timezone.now() - COLLECTION_TIME)
    current = recent.filter(payload__edits=edits).exclude(state=Job.State.CANCELLED)
    return next((job for job in current if job.payload["wanted"] == asdict(export)), None)


def export_failure_dismiss(job: Job) -> None:
    """Record that a job's failure has been shown, so that a reload of its page tries again."""
    Job.objects.filter(pk=job.pk, state=Job.State.FAILED).update(state=Job.State.CANCELLED)


def exports_erase(slug: str, *, only_answers: bool = False) -> None:
    """Erase a study's stored exports, or those made from its answers, and any still being made."""
    rows = StoredExport.objects.filter(slugs__contains=f" {slug} ")
    rows = rows.filter(follows_answers=True) if only_answers else rows

    def erase() -> None:
        rows.delete()
        files_delete_unlisted()

    # The rows go with the caller's change, and again after it, when no job can read the old state.
    rows.delete()
    transaction.on_commit(erase, robust=True)


def exports_erase_orphans() -> None:
    """Erase the exports of the studies that no longer exist."""
    lists = StoredExport.objects.values_list("slugs", flat=True).distinct()
    for slug in {slug for slugs in lists for slug in slugs.split()}:
        if source_find(slug) is None:
            exports_erase(slug)


def exports_delete_older(age: timedelta) -> None:
    """Delete every study's whole exports that were made longer ago than `age`."""
    old = StoredExport.objects.exclude(read_at=None).filter(created_at__lt=timezone.now() - age)
    # Reading first spares most calls the write lock.
    if old.exists():
        old.delete()
        files_delete_unlisted()


def exports_delete_superseded(export: Export, fingerprint: str) -> None:
    """Delete the export's older versions, and its studies' stale files that no one waits for."""
    now, rows = timezone.now(), StoredExport.objects
    rows.filter(pk__in=list(export.stored().values_list("pk", flat=True))[1:]).delete()
    siblings = rows.filter(slugs=export.spaced_slugs, follows_answers=export.follows_answers)
    stale = siblings.exclude(read_at=None).exclude(fingerprint=fingerprint).exclude(key=export.key)
    stale.filter(created_at__lt=now - 2 * COLLECTION_TIME).delete()
    # A job that was killed leaves its row unfinished.
    rows.filter(read_at=None, created_at__lt=now - timedelta(days=1)).delete()
    files_delete_unlisted()


def files_delete_unlisted() -> None:
    """Delete the files that have no row. A row is written before its file, so none is in use."""
    try:
        names = set(default_storage.listdir(FOLDER)[1])
    except FileNotFoundError:
        return
    for name in names - {pk.hex for pk in StoredExport.objects.values_list("pk", flat=True)}:
        # Windows does not delete a file that is being downloaded, so the next call does.
        with suppress(PermissionError):
            default_storage.delete(f"{FOLDER}/{name}")
