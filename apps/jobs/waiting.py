"""Waiting for jobs, and doing them in this process if there is no Celery."""

import time
from collections.abc import Sequence

from django.conf import settings

from ml.errors import InputError
from ml.progress import Progress, silent

from .leases import DependenciesPending
from .models import Job, Order
from .running import failure_message, is_within_a_job, job_run, jobs_sweep

_POLL_SECONDS = 0.5


class JobFailed(Exception):
    """A job kept failing, through no fault of its input."""


class JobCancelled(Exception):
    """The awaited jobs were cancelled."""


def jobs_wait(jobs: Sequence[Job], progress: Progress = silent, *, owner: str = "") -> None:
    """Return when all the jobs are done.

    Bad input is raised at once, and any other failure only when the remaining jobs have ended.
    Called within a job, this suspends that job instead, since blocking could occupy the only
    worker. The suspended job later runs again from its start.
    """
    ids = [job.pk for job in jobs]
    if is_within_a_job.get():
        if Job.objects.filter(pk__in=ids).exclude(state=Job.State.DONE).exists():
            raise DependenciesPending(owner)
        return
    orders = Order.objects.filter(owner=owner, job__in=ids)
    is_single = len(jobs) == 1
    while True:
        jobs_sweep()
        remaining = list(
            Job.objects.filter(pk__in=ids).exclude(state=Job.State.DONE).defer("payload")
        )
        if remaining and owner and not orders.exists():
            raise JobCancelled(f"The build of {owner!r} was cancelled.")
        if rejected := next((job for job in remaining if job.is_bad_input), None):
            raise InputError(rejected.error)
        by_state = {job.state: job for job in reversed(remaining)}
        running, queued = by_state.get(Job.State.RUNNING), by_state.get(Job.State.QUEUED)
        if not running and not queued:
            break
        if running and is_single:
            progress(running.activity, running.steps_done, running.steps)
        else:
            idle = settings.REDIS_URL and not Job.objects.filter(state=Job.State.RUNNING).exists()
            progress("waiting for a worker" if idle else "", len(jobs) - len(remaining), len(jobs))
        if queued and not settings.REDIS_URL:
            job_run(queued.pk, progress if is_single else silent)
        else:
            time.sleep(_POLL_SECONDS)
    if remaining:
        others = (
            f" {len(remaining) - 1} more failed; `secondguess jobs` lists them."
            if remaining[1:]
            else ""
        )
        raise JobFailed(f"{failure_message(remaining[0])}{others}")
