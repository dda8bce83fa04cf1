"""The studies of an export as a job read them. One reading serves many files."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.utils import timezone

from apps.jobs.models import Job
from ml.results.record import Record

from .fingerprints import fingerprint_of, withdrawal_count
from .records import Source, record_of, source_get
from .stored_exports import Export


@dataclass
class Snapshot:
    sources: list[Source]
    fingerprint: str
    """The digest of the studies' state, or empty once that is known to have changed."""
    withdrawals: int
    earlier_jobs: set[tuple[UUID, datetime]]
    """The export jobs that had been asked for by then, for which the snapshot is new enough."""
    read_at: datetime

    @cached_property
    def records(self) -> list[Record]:
        return list(map(record_of, self.sources))


_latest: dict[str, Snapshot] = {}
"""The one snapshot with answers that this process keeps, by its studies' slugs."""


def snapshot_for(export: Export, job: Job) -> Snapshot:
    """Return a snapshot that is at least as new as the job, and has no withdrawn answer."""
    jobs = Job.objects.filter(kind="export", state__in=Job.UNFINISHED)
    earlier_jobs, now = set(jobs.values_list("pk", "created_at")), timezone.now()
    sources = list(map(source_get, export.slugs))
    fingerprint = fingerprint_of(sources, follows_answers=export.follows_answers)
    fresh = Snapshot(sources, fingerprint, withdrawal_count(sources), earlier_jobs, now)
    if not export.follows_answers:
        return fresh
    kept = _latest.get(export.spaced_slugs)
    if kept and kept.withdrawals == fresh.withdrawals:
        if kept.fingerprint == fingerprint:
            kept.earlier_jobs, kept.read_at = earlier_jobs, now
        if (job.pk, job.created_at) in kept.earlier_jobs:
            return kept
    _latest.clear()
    _latest[export.spaced_slugs] = fresh
    return fresh
