"""Importing a study's bundle from another installation."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction

from apps.accounts.models import Project
from apps.jobs.leases import Lease
from apps.jobs.models import Job
from apps.jobs.services import job_enqueue
from apps.studies.models import ImportedStudy
from apps.studies.services import slug_is_taken
from ml.data.storable import storable
from ml.errors import InputError, errors_about
from ml.progress import Progress, silent
from ml.results.bundle import MAX_BUNDLE_BYTES, bundle_checked
from ml.settings import parse_settings
from ml.study.schema import StudyFile

from .bundle_parts import bundle_stored
from .models import BundleImport
from .records import source_find

_TOO_LARGE = f"is larger than {MAX_BUNDLE_BYTES // 2**20} MB."


@dataclass(frozen=True)
class Reproduction:
    differing: list[str]

    @property
    def is_same(self) -> bool:
        return not self.differing

    def __str__(self) -> str:
        lead = "Recomputed from its answers,"
        if self.is_same:
            return f"{lead} the tables are the same as the bundle's own."
        return (
            f"{lead} the figures differ from the bundle's own {' and '.join(self.differing)}. The "
            "recomputed figures are shown here."
        )


def bundle_import(
    file: IO[bytes], *, project: Project, slug: str | None = None, progress: Progress = silent
) -> tuple[ImportedStudy, Reproduction]:
    """Import a bundle as a study. Importing the same bundle again returns the same study."""
    progress("checking the bundle, and computing its tables", 0, 0)
    if len(data := file.read(MAX_BUNDLE_BYTES + 1)) > MAX_BUNDLE_BYTES:
        raise InputError(_TOO_LARGE)
    record, differing = bundle_checked(data)
    named = parse_settings(StudyFile, record.setup.document | ({"slug": slug} if slug else {}))
    digest = hashlib.sha256(data).hexdigest()
    if not slug_is_taken(named.slug):
        with (
            bundle_stored(data, progress) as bundle,
            suppress(IntegrityError),
            transaction.atomic(),
        ):
            if not slug_is_taken(named.slug):
                bundle.study = ImportedStudy.objects.create(
                    project=project,
                    slug=named.slug,
                    title=named.title,
                    bundle=b"",
                    digest=digest,
                    is_simulated=named.simulated,
                    has_replies=record.setup.prompting is not None,
                )
                bundle.save()
    study = source_find(named.slug)
    if not isinstance(study, ImportedStudy) or (study.digest, study.project) != (digest, project):
        raise InputError(f"there is a study {named.slug!r} already. Import it under another slug.")
    return study, Reproduction(differing)


def import_enqueue(file: File, *, project: Project, slug: str) -> BundleImport:
    """Store an uploaded bundle, and queue the job that imports it."""
    if file.size > MAX_BUNDLE_BYTES:
        raise InputError(f"{file.name}: {_TOO_LARGE}")
    pending = BundleImport(project=project)
    pending.upload = f"imports/{pending.pk.hex}"
    try:
        default_storage.save(pending.upload, file)
        with transaction.atomic():
            name = storable(file.name or "")
            payload = {"import_id": pending.pk.hex, "name": name, "slug": slug}
            pending.job = job_enqueue("import", title="Importing", **payload)
            pending.save()
    except BaseException:
        default_storage.delete(pending.upload)
        raise
    return pending


def import_run(lease: Lease, import_id: str, *, name: str, slug: str) -> None:
    """Import an uploaded bundle, and end its job."""
    pending = BundleImport.objects.get(pk=import_id)
    try:
        with errors_about(Path(name)):
            if not default_storage.exists(pending.upload):
                raise InputError("is no longer in the storage. Upload it again.")
            with default_storage.open(pending.upload) as file:
                study, found = bundle_import(
                    file, project=pending.project, slug=slug, progress=lease.progress
                )
    except InputError as error:
        lease.reject(str(error))
    else:
        pending.outcome = {"slug": study.slug, "differing": found.differing}
        lease.finish(lambda: pending.save(update_fields=["outcome"]))
    import_uploads_delete()


def import_uploads_delete() -> None:
    """Delete the upload of every import whose job has ended."""
    for each in BundleImport.objects.exclude(upload="").exclude(job__state__in=Job.UNFINISHED):
        default_storage.delete(each.upload)
        BundleImport.objects.filter(pk=each.pk).update(upload="")
