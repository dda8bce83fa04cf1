"""Enqueueing and cancelling jobs."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from django.db import transaction
from django.utils import timezone

from ml.errors import InputError, suggestion
from ml.hashing import digest

from .models import Job, Order, Queue

F = TypeVar("F", bound=Callable[..., None])


class _RegisteredTask(NamedTuple):
    function: Callable[..., None]
    queue: Queue


TASKS: dict[str, _RegisteredTask] = {}


def task(kind: str, queue: Queue) -> Callable[[F], F]:
    """Register a task: a function of a Lease and the payload, which must call `lease.finish`."""

    def register(function: F) -> F:
        TASKS[kind] = _RegisteredTask(function, queue)
        return function

    return register


@transaction.atomic
def job_enqueue(kind: str, *, title: str = "", owner: str = "", **payload: Any) -> Job:
    """Queue a job, or requeue it if it has ended.

    This only writes rows. A sweep sends the job to a worker.
    """
    job, created = Job.objects.select_for_update().get_or_create(
        key=digest(kind, payload),
        defaults={"kind": kind, "title": title, "payload": payload, "queue": TASKS[kind].queue},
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


def jobs_forget(kind: str) -> None:
    """Delete the jobs of this kind that have ended and are over a day old."""
    old = Job.objects.filter(kind=kind, created_at__lt=timezone.now() - timedelta(days=1))
    if ids := list(old.exclude(state__in=Job.UNFINISHED).values_list("pk", flat=True)[:200]):
        old.filter(pk__in=ids).delete()


def jobs_cancel(owner: str) -> int:
    """Cancel a study's build, and return the number of jobs cancelled. Finished work is kept."""
    owners = sorted(Order.objects.values_list("owner", flat=True).distinct())
    if owner not in owners:
        hint = f" {suggestion(owner, owners)}" if owners else ""
        raise InputError(f"The study {owner!r} is not being built.{hint}")
    return orders_withdraw(owner)


@transaction.atomic
def job_cancel(job: Job) -> None:
    """Cancel a job and the jobs that it asked for."""
    same = Job.objects.filter(pk=job.pk)
    same.filter(state__in=Job.UNFINISHED).update(state=Job.State.CANCELLED)
    if owner := same.values_list("awaits", flat=True).get():
        orders_withdraw(owner)


@transaction.atomic
def orders_withdraw(owner: str) -> int:
    """Delete an owner's orders, and cancel the open jobs that no other owner has ordered."""
    orders = Order.objects.filter(owner=owner)
    open_jobs = Job.objects.filter(state__in=[*Job.UNFINISHED, Job.State.FAILED])
    # The jobs are locked, so that no other study orders one between the check and the cancelling.
    ours = open_jobs.filter(pk__in=orders.values("job")).select_for_update()
    ids = list(ours.values_list("pk", flat=True))
    orders.delete()
    unwanted = open_jobs.filter(pk__in=ids).exclude(pk__in=Order.objects.values("job"))
    return unwanted.update(state=Job.State.CANCELLED)
