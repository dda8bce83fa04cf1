"""A lease: one worker's exclusive, time-limited claim on one job."""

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
from ml.progress import Progress, TimeEstimator, silent

from .models import Job
from .outages import retry_on_disconnect

logger = logging.getLogger(__name__)

MAX_FAILURES = 3


class LeaseLost(Exception):
    """The job was cancelled or has passed to another attempt, so this one must stop."""


class DependenciesPending(Exception):
    """The job must be suspended until the jobs that it asked for have ended."""

    def __init__(self, owner: str) -> None:
        self.owner = owner


class Lease:
    def __init__(self, job: Job, on_progress: Progress = silent) -> None:
        self.job = job
        self._on_progress = on_progress
        self._estimator = TimeEstimator()
        self._reported_at = 0.0

    @classmethod
    def claim(cls, job_id: UUID | str, on_progress: Progress = silent) -> "Lease | None":
        """Claim a queued job.

        Return None if it is not queued, or another worker claims it first.
        """
        job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first()
        if job is None:
            return None
        unclaimed = Job.objects.filter(pk=job.pk, state=Job.State.QUEUED, attempt=job.attempt)
        job.attempt += 1
        is_claimed = unclaimed.update(
            state=Job.State.RUNNING,
            attempt=job.attempt,
            leased_until=_expiry(),
            started_at=Now(),
            seconds_left=None,
            worker=f"{socket.gethostname()[:80]}:{os.getpid()}",
        )
        return cls(job, on_progress) if is_claimed else None

    def progress(self, activity: str, done: int, total: int) -> None:
        """Record the job's progress. Raise LeaseLost if the job has been cancelled."""
        self._on_progress(activity, done, total)
        left = self._estimator.seconds_left(activity, done, total)
        if time.monotonic() - self._reported_at < 1:
            return
        try:
            self._update_or_raise(
                activity=activity[:80], steps_done=done, steps=total, seconds_left=left
            )
        except Error:
            # The work can go on without the database until it has a result to store.
            connection.close()
        self._reported_at = time.monotonic()

    def save_partial(self, store: Callable[[], object]) -> None:
        """Store a partial result, provided that this attempt still holds the lease."""
        retry_on_disconnect(lambda: self._commit(store, leased_until=_expiry()))

    def finish(self, store: Callable[[], object]) -> None:
        """Store the result, in the transaction that ends the job."""

        def attempt() -> None:
            # A commit can succeed though the connection drops before it is acknowledged.
            if not self._this_attempt().filter(state=Job.State.DONE).exists():
                self._commit(store, state=Job.State.DONE, finished_at=Now(), error="")

        retry_on_disconnect(attempt)

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Renew the lease from a background thread while the block runs."""
        stop = threading.Event()

        def renew() -> None:
            while not stop.wait(settings.JOB_LEASE_SECONDS / 5):
                try:
                    self._if_running().update(leased_until=_expiry())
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
        """Requeue the job without counting a failure, as on Ctrl-C."""
        self._if_running().update(state=Job.State.QUEUED, sent_at=None)

    def suspend(self, owner: str) -> bool:
        """Suspend the job until the jobs ordered by `owner` end.

        Return False if the lease is lost.
        """
        fields = {"state": Job.State.WAITING, "awaits": owner, "sent_at": None}
        return bool(retry_on_disconnect(lambda: self._if_running().update(**fields)))

    def check(self) -> None:
        """Raise LeaseLost if the job has been cancelled."""
        self._update_or_raise(leased_until=_expiry())

    def fail(self, error: str) -> None:
        retry_on_disconnect(lambda: record_failure(self._if_running(), storable(error)))

    def reject(self, error: str) -> None:
        """Fail the job without a retry, because its input is at fault."""
        fields = {"state": Job.State.FAILED, "error": storable(error), "is_bad_input": True}
        retry_on_disconnect(lambda: self._if_running().update(**fields))

    @transaction.atomic
    def _commit(self, store: Callable[[], object], **fields: Any) -> None:
        if connection.vendor == "postgresql":
            # Without a timeout, a frozen worker would lock the job's row and block every sweep.
            with connection.cursor() as cursor:
                cursor.execute(
                    "SET LOCAL idle_in_transaction_session_timeout = %s",
                    [settings.JOB_LEASE_SECONDS * 1000],
                )
        self._update_or_raise(**fields)
        store()

    def _this_attempt(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt)

    def _if_running(self) -> QuerySet[Job]:
        return self._this_attempt().filter(state=Job.State.RUNNING)

    def _update_or_raise(self, **fields: Any) -> None:
        if not self._if_running().update(**fields):
            raise LeaseLost


def record_failure(running: QuerySet[Job], error: str) -> None:
    """Count a failure for these running jobs. Requeue each, or fail it at MAX_FAILURES."""
    fields = {"failures": F("failures") + 1, "error": error, "sent_at": None}
    running.filter(failures__gte=MAX_FAILURES - 1).update(state=Job.State.FAILED, **fields)
    running.filter(failures__lt=MAX_FAILURES - 1).update(state=Job.State.QUEUED, **fields)


def _expiry() -> Expression:
    # The expiry uses the database's clock, which every machine shares.
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
