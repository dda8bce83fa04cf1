"""One worker's hold on one job."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import Expression, F, QuerySet
from django.db.models.functions import Now

from ml.data.storable import storable
from ml.progress import Pace, Progress, silent

from .models import Job
from .outages import outlasting

logger = logging.getLogger(__name__)

MOST_FAILURES = 3


class LeaseLost(Exception):
    """The job was cancelled or has passed to another attempt, so this one must stop."""


class Unfinished(Exception):
    """A job needs others to end first."""

    def __init__(self, owner: str) -> None:
        self.owner = owner


class Lease:
    def __init__(self, job: Job, watcher: Progress = silent) -> None:
        self.job = job
        self._watcher = watcher
        self._pace = Pace()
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
            state=Job.State.RUNNING,
            attempt=job.attempt,
            leased_until=_expiry(),
            started_at=Now(),
            seconds_left=None,
            worker=f"{socket.gethostname()[:80]}:{os.getpid()}",
        )
        return cls(job, watcher) if won else None

    def progress(self, activity: str, done: int, total: int) -> None:
        """Say how far the work is. This is also where a cancelled job stops."""
        self._watcher(activity, done, total)
        left = self._pace.seconds_left(activity, done, total)
        if time.monotonic() - self._reported_at < 1:
            return
        try:
            self._write(activity=activity[:80], steps_done=done, steps=total, seconds_left=left)
        except Error:
            # The work needs no database until it ends.
            connection.close()
        self._reported_at = time.monotonic()

    def keep(self, store: Callable[[], object]) -> None:
        """Store a part of the result, if the job is still this attempt's."""
        outlasting(lambda: self._commit(store, leased_until=_expiry()))

    def finish(self, store: Callable[[], object]) -> None:
        """Store the result, in the transaction that ends the job."""

        def attempt() -> None:
            # A commit can succeed though the connection drops before it is acknowledged.
            if not self._attempt().filter(state=Job.State.DONE).exists():
                self._commit(store, state=Job.State.DONE, finished_at=Now(), error="")

        outlasting(attempt)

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

    def step_aside(self, owner: str) -> bool:
        """Wait for an owner's orders. False if the job is no longer this attempt's."""
        fields = {"state": Job.State.WAITING, "awaits": owner, "sent_at": None}
        return bool(outlasting(lambda: self._held().update(**fields)))

    def check(self) -> None:
        """Stop here if the job has been cancelled."""
        self._write(leased_until=_expiry())

    def fail(self, error: str) -> None:
        outlasting(lambda: count_failure(self._held(), storable(error)))

    def reject(self, error: str) -> None:
        """End a job whose input is at fault, which trying again cannot mend."""
        fields = {"state": Job.State.FAILED, "error": storable(error), "is_bad_input": True}
        outlasting(lambda: self._held().update(**fields))

    @transaction.atomic
    def _commit(self, store: Callable[[], object], **fields: Any) -> None:
        if connection.vendor == "postgresql":
            # A worker frozen here would hold the job's row, and with it every sweep, for ever.
            with connection.cursor() as cursor:
                cursor.execute(
                    "SET LOCAL idle_in_transaction_session_timeout = %s",
                    [settings.JOB_LEASE_SECONDS * 1000],
                )
        self._write(**fields)
        store()

    def _attempt(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt)

    def _held(self) -> QuerySet[Job]:
        return self._attempt().filter(state=Job.State.RUNNING)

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
