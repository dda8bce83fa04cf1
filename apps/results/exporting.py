"""The job that makes an export and stores it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from apps.installation.disk import DiskError
from apps.installation.storage import EssentialFile
from apps.jobs.leases import Lease
from ml.progress import Progress

from .failures import ExportNotStored
from .fingerprints import fingerprint_of
from .models import StoredExport
from .records import source_get
from .snapshots import Snapshot, snapshot_for
from .stored_exports import (
    COLLECTION_TIME,
    Export,
    exports_delete_older,
    exports_delete_superseded,
    files_delete_unlisted,
    path_of,
)

Maker = Callable[[Snapshot, Export, Progress], bytes]

MAKERS: dict[str, Maker] = {}


class ExportErased(Exception):
    """An export was erased while it was being made, so its job must run again."""


def maker(kind: str) -> Callable[[Maker], Maker]:
    """Register the function that gives the content of one kind of export."""

    def register(function: Maker) -> Maker:
        MAKERS[kind] = function
        return function

    return register


def export_make(lease: Lease, export: Export) -> None:
    """Store a version of the export that is at least as new as the job, and end the job."""
    stored = StoredExport.objects.create(
        key=export.key, slugs=export.spaced_slugs, follows_answers=export.follows_answers
    )
    own = StoredExport.objects.filter(pk=stored.pk)
    try:
        lease.progress("reading the study", 0, 0)
        snapshot = snapshot_for(export, lease.job)
        if _is_stored(export, snapshot):
            lease.finish(own.delete)
            return
        content = MAKERS[export.kind](snapshot, export, lease.progress)
        _save(path_of(stored), content)
        sources = list(map(source_get, export.slugs))
        fingerprint = fingerprint_of(sources, follows_answers=export.follows_answers)
        if fingerprint != snapshot.fingerprint:
            snapshot.fingerprint = ""

        def publish() -> None:
            if not own.update(fingerprint=snapshot.fingerprint, read_at=snapshot.read_at):
                raise ExportErased(
                    "An annotator withdrew, or the study was replaced, during the export."
                )

        lease.finish(publish)
    except BaseException:
        own.filter(read_at=None).delete()
        files_delete_unlisted()
        raise
    exports_delete_superseded(export, fingerprint)


def _save(path: str, content: bytes) -> None:
    """Save an export. If room is short, delete other exports and use part of the disk's reserve."""
    with suppress(DiskError):
        default_storage.save(path, ContentFile(content))
        return
    # Someone may be about to collect a recent file, so those are the last to go.
    exports_delete_older(COLLECTION_TIME)
    with suppress(DiskError):
        default_storage.save(path, EssentialFile(content))
        return
    exports_delete_older(timedelta())
    try:
        default_storage.save(path, EssentialFile(content))
    except DiskError as error:
        raise ExportNotStored(error) from None


def _is_stored(export: Export, snapshot: Snapshot) -> bool:
    """Return whether another job has made the export from this snapshot or a later one."""
    newest = export.stored().filter(read_at__gte=snapshot.read_at).first()
    return newest is not None and default_storage.exists(path_of(newest))
