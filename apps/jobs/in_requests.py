"""Waiting, within a web request, for a job of the export queue."""

import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from .models import Job
from .running import job_run, leases_expire
from .turns import sleep_out_of_turn

_HEARTBEAT_SECONDS = 10
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 1.0


def export_heartbeat_send() -> None:
    """Record that this machine's export queue has a runner. `serve` calls this every second."""
    # A full disk must not stop the server.
    with suppress(OSError):
        _heartbeat().touch()


def job_complete(job: Job, seconds: float) -> None:
    """Wait up to `seconds` for the job to end, and refresh it. With no runner, run it here."""
    deadline = time.monotonic() + seconds
    while True:
        if not _has_runner():
            job_run(job.pk)
        wait_for_runner(job, deadline)
        if job.state not in Job.UNFINISHED or time.monotonic() >= deadline:
            return


def wait_for_runner(job: Job, deadline: float) -> None:
    """Sleep until the job ends, no process is left to run it, or the monotonic `deadline` passes.

    This is the only place where a request waits for a job, and it does no heavy work.
    """
    pause = _FIRST_PAUSE
    while True:
        leases_expire()
        job.refresh_from_db(fields=["state"])
        is_attended = job.state == Job.State.RUNNING or _has_runner()
        if job.state not in Job.UNFINISHED or not is_attended or time.monotonic() >= deadline:
            return job.refresh_from_db()
        sleep_out_of_turn(pause)
        pause = min(1.2 * pause, _LONGEST_PAUSE)


def _has_runner() -> bool:
    heartbeat = _heartbeat()
    return heartbeat.exists() and time.time() - heartbeat.stat().st_mtime < _HEARTBEAT_SECONDS


def _heartbeat() -> Path:
    return settings.HOME / "export_heartbeat"
