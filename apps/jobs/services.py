"""Asking for work, doing it, and waiting for it."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.conf import settings
from django.db.models.functions import Now

from ml.errors import InputError
from ml.hashing import digest
from ml.progress import Progress, silent

from .leases import Lease, LeaseLost, count_failure
from .models import Job, Queue

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.3

F = TypeVar("F", bound=Callable[..., None])


class JobFailed(Exception):
    """A job kept failing, through no fault of its input."""


class _Task(NamedTuple):
    function: Callable[..., None]
    queue: Queue


_TASKS: dict[str, _Task] = {}


def task(kind: str, queue: Queue) -> Callable[[F], F]:
    """Register a function of a Lease and the job's payload. It ends in `lease.finishing()`."""

    def register(function: F) -> F:
        _TASKS[kind] = _Task(function, queue)
        return function

    return register


def job_enqueue(kind: str, **payload: Any) -> Job:
    """Ask for work whose result is missing. This only writes a row; a sweep sends it on."""
    job, created = Job.objects.get_or_create(
        key=digest(kind, payload),
        defaults={"kind": kind, "payload": payload, "queue": _TASKS[kind].queue},
    )
    if not created:
        Job.objects.filter(pk=job.pk, state__in=[Job.State.DONE, Job.State.FAILED]).update(
            state=Job.State.QUEUED, failures=0, sent_at=None, error="", is_bad_input=False
        )
    return job


def job_run(job_id: UUID | str, watcher: Progress = silent) -> None:
    """Do a job, unless it is done or someone else has it."""
    if (lease := Lease.claim(job_id, watcher)) is None:
        return
    try:
        with lease.renewing():
            _TASKS[lease.job.kind].function(lease, **lease.job.payload)
    except LeaseLost:
        logger.warning("Dropped the result of %s, which passed to another worker.", lease.job)
    except InputError as error:
        lease.reject(str(error))
    except Exception as error:
        logger.exception("The job %s failed.", lease.job)
        lease.fail(f"{type(error).__name__}: {error}")
    except BaseException:
        lease.release()
        raise


def jobs_sweep() -> None:
    """Take back the jobs of workers that went silent, and send waiting jobs to Celery."""
    expired = Job.objects.filter(state=Job.State.RUNNING, leased_until__lt=Now())
    if expired.exists():
        count_failure(expired, "Its worker stopped answering; it may have run out of memory.")
    if settings.REDIS_URL:
        from .broker import send_waiting

        send_waiting()


def jobs_run_queued(queue: Queue) -> None:
    """Do what waits on a queue, in this process."""
    jobs_sweep()
    for job in Job.objects.filter(queue=queue, state=Job.State.QUEUED):
        job_run(job.pk)


def jobs_wait(jobs: Sequence[Job], progress: Progress = silent) -> None:
    """Return when all the jobs are done. Without Celery, do them here."""
    ours = Job.objects.filter(pk__in=[job.pk for job in jobs])
    alone = len(jobs) == 1
    while True:
        jobs_sweep()
        left = list(ours.exclude(state=Job.State.DONE))
        if not left:
            return
        by_state = {job.state: job for job in reversed(left)}
        if failed := by_state.get(Job.State.FAILED):
            if failed.is_bad_input:
                raise InputError(failed.error)
            raise JobFailed(f"A {failed.kind} job failed {failed.failures} times. {failed.error}")
        running, queued = by_state.get(Job.State.RUNNING), by_state.get(Job.State.QUEUED)
        if running and alone:
            progress(running.activity, running.steps_done, running.steps)
        else:
            idle = settings.REDIS_URL and not running
            progress("waiting for a worker" if idle else "", len(jobs) - len(left), len(jobs))
        if queued and not settings.REDIS_URL:
            job_run(queued.pk, progress if alone else silent)
        else:
            time.sleep(_POLL_SECONDS)
