"""Queries for the status and progress of jobs."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from statistics import fmean

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from ml.progress import duration

from .models import Job, Order
from .running import failure_message


@dataclass(frozen=True)
class JobGroupStatus:
    """The status of one study's jobs that share a title."""

    study: str
    title: str
    queued: int
    running: int
    done: int
    failed: int
    seconds_left: float | None
    """The estimated time to run the remaining jobs on the current workers, or None if unknown."""
    workers: list[str]
    errors: list[str]


def job_group_statuses() -> list[JobGroupStatus]:
    """Return the status of each unfinished or failed build, and of other such jobs."""
    groups: dict[tuple[str, str], list[Job]] = defaultdict(list)
    for order in Order.objects.select_related("job").order_by("owner", "job__created_at"):
        groups[order.owner, order.job.title].append(order.job)
    states = [Job.State.QUEUED, Job.State.RUNNING, Job.State.FAILED]
    # A job that failed on bad input is shown by the page that asked for it.
    for job in Job.objects.filter(orders=None, state__in=states, is_bad_input=False):
        groups["", job.title].append(job)
    busy = Counter(Job.objects.filter(state=Job.State.RUNNING).values_list("queue", flat=True))
    return [_group_status(*key, jobs, busy[jobs[0].queue]) for key, jobs in groups.items()]


@dataclass(frozen=True)
class ProgressStep:
    title: str
    done: int
    total: int
    """The number of steps, or 0 if it is unknown."""
    detail: str


@dataclass(frozen=True)
class JobProgress:
    """The progress of a job that a page asked for, including the jobs that it depends on."""

    state: str
    """The overall state: "working", "done", "failed" or "cancelled"."""
    error: str
    steps: list[ProgressStep]
    lacks_a_worker: bool


def job_progress(job: Job) -> JobProgress:
    if job.state not in Job.UNFINISHED:
        error = job.error if job.is_bad_input else failure_message(job)
        return JobProgress(job.state, error if job.state == Job.State.FAILED else "", [], False)
    groups: dict[str, list[Job]] = defaultdict(list)
    for each in Job.objects.filter(orders__owner=job.awaits).defer("payload"):
        groups[each.title].append(each)
    steps = [_progress_step(title, jobs) for title, jobs in groups.items()]
    if job.state == Job.State.RUNNING:
        steps.append(ProgressStep(job.title, job.steps_done, job.steps, job.activity))
    elif job.state == Job.State.QUEUED:
        steps.append(ProgressStep(job.title, 0, 0, "waiting its turn"))
    recent = timezone.now() - timedelta(seconds=settings.JOB_LEASE_SECONDS)
    recently_active = Job.objects.filter(Q(leased_until__gt=recent) | Q(created_at__gt=recent))
    return JobProgress("working", "", steps, not recently_active.exists())


def _progress_step(title: str, jobs: list[Job]) -> ProgressStep:
    status = _group_status("", title, jobs, sum(job.state == Job.State.RUNNING for job in jobs))
    left = "" if status.seconds_left is None else f"about {duration(status.seconds_left)} left"
    if len(jobs) == status.running == 1:
        detail = ", ".join(filter(None, [jobs[0].activity, left]))
        return ProgressStep(title, jobs[0].steps_done, jobs[0].steps, detail)
    is_waiting = status.queued and not status.running
    return ProgressStep(title, status.done, len(jobs), "waiting its turn" if is_waiting else left)


def _group_status(study: str, title: str, jobs: list[Job], workers: int) -> JobGroupStatus:
    queued, running, done, failed = (
        [job for job in jobs if job.state == state]
        for state in (Job.State.QUEUED, Job.State.RUNNING, Job.State.DONE, Job.State.FAILED)
    )
    durations = [
        (job.finished_at - job.started_at).total_seconds()
        for job in done
        if job.finished_at and job.started_at
    ]
    left = None
    if durations and workers and (queued or running):
        left = fmean(durations) * (len(queued) + len(running) / 2) / workers
    elif running and not queued:
        left = running[0].seconds_left
    return JobGroupStatus(
        study,
        title,
        queued=len(queued),
        running=len(running),
        done=len(done),
        failed=len(failed),
        seconds_left=left,
        workers=sorted(job.worker for job in running),
        errors=list(dict.fromkeys(map(failure_message, failed))),
    )
