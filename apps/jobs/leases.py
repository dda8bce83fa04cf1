"""One worker's hold on one job."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import Expression, F, QuerySet
from django.db.models.functions import Now

from ml.progress import Progress, silent

from .models import Job

logger = logging.getLogger(__name__)

MOST_FAILURES = 3


class LeaseLost(Exception):
    """The job has passed to another attempt, so this one must stop."""


class Lease:
    def __init__(self, job: Job, watcher: Progress = silent) -> None:
        self.job = job
        self._watcher = watcher
        self._reported_at = 0.0

    @classmethod
    def claim(cls, job_id: UUID | str, watcher: Progress = silent) -> "Lease | None":
        """Take a queued job. None if it is not there to take."""
        job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first()
        if job is None:
            return None
        unclaimed = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED, attempt=job.attempt)
        job.attempt += 1
        won = unclaimed.update(
            state=Job.State.RUNNING, attempt=job.attempt, leased_until=_expiry(), started_at=Now()
        )
        return cls(job, watcher) if won else None

    def progress(self, activity: str, done: int, total: int) -> None:
        self._watcher(activity, done, total)
        if time.monotonic() - self._reported_at >= 1:
            self._reported_at = time.monotonic()
            self._write(activity=activity, steps_done=done, steps=total)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Store the result within this block, so that it commits together with the job's end."""
        with transaction.atomic():
            self._write(state=Job.State.DONE, finished_at=Now(), error="")
            yield

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Keep the lease for as long as this block runs and the process lives."""
        stop = threading.Event()

        def renew() -> None:
            while not stop.wait(settings.JOB_LEASE_SECONDS / 5):
                try:
                    self._held().update(leased_until=_expiry())
                except Error as error:
                    logger.warning("Could not renew the lease on %s: %s", self.job, error)
                finally:
                    connection.close()

        thread = threading.Thread(target=renew, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def release(self) -> None:
        """Hand the job back untried, as on Ctrl-C."""
        self._held().update(state=Job.State.QUEUED, sent_at=None)

    def fail(self, error: str) -> None:
        count_failure(self._held(), error)

    def reject(self, error: str) -> None:
        """End a job whose input is at fault, which trying again cannot mend."""
        self._held().update(state=Job.State.FAILED, error=error, is_bad_input=True)

    def _held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)

    def _write(self, **fields: Any) -> None:
        if not self._held().update(**fields):
            raise LeaseLost


def count_failure(running: QuerySet[Job], error: str) -> None:
    """Queue running jobs again, or end those that have failed too often."""
    fields = {"failures": F("failures") + 1, "error": error, "sent_at": None}
    running.filter(failures__gte=MOST_FAILURES - 1).update(state=Job.State.FAILED, **fields)
    running.filter(failures__lt=MOST_FAILURES - 1).update(state=Job.State.QUEUED, **fields)


def _expiry() -> Expression:
    # By the database's clock, which every machine shares.
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
