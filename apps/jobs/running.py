"""Running jobs, and requeueing those whose worker has died."""

import logging
import sys
from contextvars import ContextVar
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from ml.errors import DeviceLost, InputError, first_line
from ml.progress import Progress, silent

from .leases import DependenciesPending, Lease, LeaseLost, record_failure
from .models import Job, Queue
from .outages import retry_on_disconnect
from .services import TASKS, orders_withdraw

logger = logging.getLogger(__name__)


is_within_a_job = ContextVar("is_within_a_job", default=False)


def job_run(job_id: UUID | str, on_progress: Progress = silent) -> None:
    """Run a job, unless it has ended or another worker has claimed it.

    If the job leaves the device unusable, it counts as a failure and DeviceLost is raised.
    """
    if (lease := retry_on_disconnect(lambda: Lease.claim(job_id, on_progress))) is None:
        return
    token = is_within_a_job.set(True)
    try:
        with lease.renewing():
            TASKS[lease.job.kind].function(lease, **lease.job.payload)
    except DependenciesPending as pending:
        cancelled = Job.objects.filter(pk=job_id, state=Job.State.CANCELLED)
        if not lease.suspend(pending.owner) and cancelled.exists():
            orders_withdraw(pending.owner)
    except LeaseLost:
        logger.warning("Dropped %s, which was cancelled or passed to another worker.", lease.job)
    except InputError as error:
        # A broken device can look like bad input, which would not be tried again.
        _check_device(lease, error)
        lease.reject(_with_notes(error, str(error)))
    except Exception as error:
        _check_device(lease, error)
        # The traceback goes to a worker's log, but not to a command's output.
        logger.log(logging.ERROR if settings.REDIS_URL else logging.INFO, lease.job, exc_info=True)
        lease.fail(_with_notes(error, f"{type(error).__name__}: {first_line(error)}"))
    except BaseException:
        lease.release()
        raise
    finally:
        is_within_a_job.reset(token)


def _check_device(lease: Lease, error: Exception) -> None:
    # A process that has not imported torch has used no device.
    if lease.job.queue != Queue.GPU or "torch" not in sys.modules:
        return
    from ml.models.hardware import device_fault

    if fault := device_fault():
        # This counts as a try, or a job that always breaks the device would never end.
        lease.fail(fault)
        raise DeviceLost(fault) from error


def _with_notes(error: Exception, message: str) -> str:
    """Prefix a message with the context that a task attached to the error by `add_note`."""
    return " ".join([*getattr(error, "__notes__", []), message])


def leases_expire() -> None:
    """Count a failure for each running job whose lease has expired, which requeues it."""
    expired = Job.objects.filter(state=Job.State.RUNNING, leased_until__lt=Now())
    if expired.exists():
        record_failure(expired, "Its worker stopped answering; it may have run out of memory.")


def jobs_sweep() -> None:
    """Requeue jobs with expired leases, resume suspended jobs, and send queued jobs to Celery."""
    leases_expire()
    for job in Job.objects.filter(state=Job.State.WAITING).defer("payload"):
        _resume_if_ready(job)
    if settings.REDIS_URL:
        from .broker import send_queued_jobs

        send_queued_jobs()


def _resume_if_ready(job: Job) -> None:
    """Requeue a suspended job once its dependencies are done, or fail it if one of them failed.

    Bad input fails it at once, and cancels the others, which would only take time or money.
    """
    awaited = list(Job.objects.filter(orders__owner=job.awaits).defer("payload"))
    rejected = [each for each in awaited if each.is_bad_input and each.state == Job.State.FAILED]
    is_unfinished = any(each.state in Job.UNFINISHED for each in awaited)
    if is_unfinished and not rejected:
        return
    waiting = Job.objects.filter(pk=job.pk, state=Job.State.WAITING, attempt=job.attempt)
    if failed := next(
        (each for each in rejected or awaited if each.state == Job.State.FAILED), None
    ):
        fields = {"state": Job.State.FAILED, "error": failure_message(failed), "is_bad_input": True}
        with transaction.atomic():
            if waiting.update(**fields) and is_unfinished:
                orders_withdraw(job.awaits)
    else:
        waiting.update(state=Job.State.QUEUED if awaited else Job.State.CANCELLED)


def failure_message(job: Job) -> str:
    times = "" if job.is_bad_input else f" {job.failures} times, last on {job.worker}"
    return f"{job.title or job.kind} failed{times}. {job.error}"


def jobs_for_pages(queue: Queue) -> QuerySet[Job]:
    """Return the queued jobs that `serve` should run, if it runs this queue.

    This leaves out the gpu jobs that a command asked for, since that command runs them itself.
    """
    queued = Job.objects.filter(queue=queue, state=Job.State.QUEUED)
    awaited = Job.objects.filter(state=Job.State.WAITING).values("awaits")
    return queued.filter(orders__owner__in=awaited) if queue == Queue.GPU else queued


def jobs_run_queued(queue: Queue) -> None:
    """Run, in this process, the jobs that pages have put on a queue."""
    # A whole sweep may wait on Redis, which the export queue does not need.
    sweep = leases_expire if queue == Queue.EXPORT else jobs_sweep
    sweep()
    for job in jobs_for_pages(queue).defer("payload"):
        job_run(job.pk)
        sweep()
