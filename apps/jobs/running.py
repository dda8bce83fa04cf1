"""Doing jobs, and taking back those that were left undone."""

import logging
from contextvars import ContextVar
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.functions import Now

from ml.errors import InputError, first_line
from ml.progress import Progress, silent

from .leases import Lease, LeaseLost, Unfinished, count_failure
from .models import Job, Queue
from .outages import outlasting
from .services import TASKS, orders_withdraw

logger = logging.getLogger(__name__)


is_within_a_job = ContextVar("is_within_a_job", default=False)


def job_run(job_id: UUID | str, watcher: Progress = silent) -> None:
    """Do a job, unless it is done or someone else has it."""
    if (lease := outlasting(lambda: Lease.claim(job_id, watcher))) is None:
        return
    within = is_within_a_job.set(True)
    try:
        with lease.renewing():
            TASKS[lease.job.kind].function(lease, **lease.job.payload)
    except Unfinished as unfinished:
        cancelled = Job.objects.filter(pk=job_id, state=Job.State.CANCELLED)
        if not lease.step_aside(unfinished.owner) and cancelled.exists():
            orders_withdraw(unfinished.owner)
    except LeaseLost:
        logger.warning("Dropped %s, which was cancelled or passed to another worker.", lease.job)
    except InputError as error:
        lease.reject(_with_notes(error, str(error)))
    except Exception as error:
        # A worker's log is the place for a traceback, and a command's output is not.
        logger.log(logging.ERROR if settings.REDIS_URL else logging.INFO, lease.job, exc_info=True)
        lease.fail(_with_notes(error, f"{type(error).__name__}: {first_line(error)}"))
    except BaseException:
        lease.release()
        raise
    finally:
        is_within_a_job.reset(within)


def _with_notes(error: Exception, message: str) -> str:
    """A task says where it was with `add_note`."""
    return " ".join([*getattr(error, "__notes__", []), message])


def jobs_sweep() -> None:
    """Take back the jobs of workers that went silent, and send waiting jobs to Celery."""
    expired = Job.objects.filter(state=Job.State.RUNNING, leased_until__lt=Now())
    if expired.exists():
        count_failure(expired, "Its worker stopped answering; it may have run out of memory.")
    for job in Job.objects.filter(state=Job.State.WAITING).defer("payload"):
        _wake(job)
    if settings.REDIS_URL:
        from .broker import send_waiting

        send_waiting()


def _wake(job: Job) -> None:
    """Queue a waiting job once all it waits for is done. If any of that failed, so does it."""
    awaited = list(Job.objects.filter(orders__owner=job.awaits).defer("payload"))
    if any(each.state in Job.UNFINISHED for each in awaited):
        return
    waiting = Job.objects.filter(pk=job.pk, state=Job.State.WAITING, attempt=job.attempt)
    if failed := next((each for each in awaited if each.state == Job.State.FAILED), None):
        waiting.update(state=Job.State.FAILED, error=failure_of(failed), is_bad_input=True)
    else:
        waiting.update(state=Job.State.QUEUED if awaited else Job.State.CANCELLED)


def failure_of(job: Job) -> str:
    times = "" if job.is_bad_input else f" {job.failures} times, last on {job.worker}"
    return f"{job.title or job.kind} failed{times}. {job.error}"


def jobs_for_pages(queue: Queue) -> QuerySet[Job]:
    """The queued jobs that no command will do: all but the model work that one asked for."""
    queued = Job.objects.filter(queue=queue, state=Job.State.QUEUED)
    awaited = Job.objects.filter(state=Job.State.WAITING).values("awaits")
    return queued if queue == Queue.CPU else queued.filter(orders__owner__in=awaited)


def jobs_run_queued(queue: Queue) -> None:
    """Do what pages have put on a queue, in this process."""
    jobs_sweep()
    for job in jobs_for_pages(queue).defer("payload"):
        job_run(job.pk)
