"""A child process of `serve`, which runs the jobs of one queue."""

import os
import signal
import sys
import threading
import time

import django

from ml.garbage import collect_garbage_less_often

_IDLE_SECONDS = 60


def run_queue(name: str) -> None:
    threading.Thread(target=exit_when_closed, args=[sys.stdin.fileno()], daemon=True).start()
    # Ctrl-C is for the server, which then stops this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # SystemExit requeues a running job without counting a failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform != "win32":
        os.nice(10)
    collect_garbage_less_often()
    django.setup()

    from django.conf import settings

    from apps.jobs.models import Queue
    from apps.jobs.running import jobs_for_pages, jobs_run_queued
    from apps.jobs.workers import poll

    # Leave the user's folder, as a Celery worker does: libraries would take a subfolder named like
    # a Hub model for that model.
    os.chdir(settings.ROOT)
    queue, last_busy_at = Queue(name), time.monotonic()

    def work() -> None:
        nonlocal last_busy_at
        had_work = jobs_for_pages(queue).exists()
        jobs_run_queued(queue)
        last_busy_at = time.monotonic() if had_work else last_busy_at

    # The others exit when idle, which is the only way to free a model's or a record's memory.
    poll(
        work,
        lambda: queue == Queue.CPU or time.monotonic() - last_busy_at < _IDLE_SECONDS,
        seconds=0.2 if queue == Queue.EXPORT else 1,
    )


def exit_when_closed(pipe: int) -> None:
    """Exit when the server's end of a pipe closes, which it does even if the server is killed."""
    os.read(pipe, 1)
    os._exit(0)
