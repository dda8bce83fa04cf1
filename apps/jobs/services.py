"""Asking for work, doing it, and calling it off."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from ml.errors import InputError, first_line, suggestion
from ml.hashing import digest
from ml.progress import Progress, silent

from .leases import Lease, LeaseLost, Unfinished, count_failure
from .models import Job, Order, Queue
from .outages import outlasting

logger = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., None])


class _Task(NamedTuple):
    function: Callable[..., None]
    queue: Queue


_TASKS: dict[str, _Task] = {}
is_within_a_job = ContextVar("is_within_a_job", default=False)


def task(kind: str, queue: Queue) -> Callable[[F], F]:
    """Register a function of a Lease and the job's payload. It ends in `lease.finish`."""

    def register(function: F) -> F:
        _TASKS[kind] = _Task(function, queue)
        return function

    return register


@transaction.atomic
def job_enqueue(kind: str, *, title: str = "", owner: str = "", **payload: Any) -> Job:
    """Ask for work whose result is missing. This only writes rows; a sweep sends it on."""
    job, created = Job.objects.select_for_update().get_or_create(
        key=digest(kind, payload),
        defaults={"kind": kind, "title": title, "payload": payload, "queue": _TASKS[kind].queue},
    )
    if not created and job.state not in Job.UNFINISHED:
        Job.objects.filter(pk=job.pk).update(
            state=Job.State.QUEUED,
            failures=0,
            sent_at=None,
            error="",
            is_bad_input=False,
            created_at=timezone.now(),
        )
    if owner:
        Order.objects.get_or_create(job=job, owner=owner)
    return job


def job_run(job_id: UUID | str, watcher: Progress = silent) -> None:
    """Do a job, unless it is done or someone else has it."""
    if (lease := outlasting(lambda: Lease.claim(job_id, watcher))) is None:
        return
    within = is_within_a_job.set(True)
    try:
        with lease.renewing():
            _TASKS[lease.job.kind].function(lease, **lease.job.payload)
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


def jobs_cancel(owner: str) -> int:
    """Call off a study's build, and return how many jobs that stopped. Finished work is kept."""
    owners = sorted(Order.objects.values_list("owner", flat=True).distinct())
    if owner not in owners:
        hint = f" {suggestion(owner, owners)}" if owners else ""
        raise InputError(f"The study {owner!r} is not being built.{hint}")
    return orders_withdraw(owner)


@transaction.atomic
def job_call_off(job: Job) -> None:
    """Cancel a job, with those that it asked for."""
    same = Job.objects.filter(pk=job.pk)
    same.filter(state__in=Job.UNFINISHED).update(state=Job.State.CANCELLED)
    if owner := same.values_list("awaits", flat=True).get():
        orders_withdraw(owner)


@transaction.atomic
def orders_withdraw(owner: str) -> int:
    """Forget what a study asked for, and cancel whatever of it is not done and no other wants."""
    orders = Order.objects.filter(owner=owner)
    open_jobs = Job.objects.filter(state__in=[*Job.UNFINISHED, Job.State.FAILED])
    # Locked, so that no other study orders one between the check and the cancelling.
    ours = open_jobs.filter(pk__in=orders.values("job")).select_for_update()
    ids = list(ours.values_list("pk", flat=True))
    orders.delete()
    unwanted = open_jobs.filter(pk__in=ids).exclude(pk__in=Order.objects.values("job"))
    return unwanted.update(state=Job.State.CANCELLED)
