"""The children of `serve` that do the pages' jobs when there is no Celery."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from multiprocessing.process import BaseProcess

import django

_IDLE_SECONDS = 60


def keep_job_runners() -> None:
    """One for the cpu queue, and one for model work while there is any. A dead one is replaced."""
    from apps.jobs.models import Queue
    from apps.jobs.running import jobs_for_pages
    from apps.jobs.workers import repeat

    runners: dict[Queue, BaseProcess] = {}

    def check() -> None:
        for queue in (Queue.CPU, Queue.GPU):
            is_there = queue in runners and runners[queue].is_alive()
            if not is_there and (queue == Queue.CPU or jobs_for_pages(queue).exists()):
                spawning = multiprocessing.get_context("spawn")
                runners[queue] = spawning.Process(target=_work, args=[queue.value], daemon=True)
                runners[queue].start()

    threading.Thread(target=repeat, args=[check], daemon=True).start()


def end_with_parent() -> None:
    """Even if that is killed. Ctrl-C is for the parent to handle."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _work(name: str) -> None:
    end_with_parent()
    # Exiting hands a running job back untried.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform != "win32":
        os.nice(10)
    django.setup()

    from django.conf import settings

    from apps.jobs.models import Queue
    from apps.jobs.running import jobs_for_pages, jobs_run_queued
    from apps.jobs.workers import repeat

    # As a worker does: libraries take a Hub name for a folder, if the working one holds such.
    os.chdir(settings.ROOT)
    queue, busy_at = Queue(name), time.monotonic()

    def work() -> None:
        nonlocal busy_at
        had_work = jobs_for_pages(queue).exists()
        jobs_run_queued(queue)
        busy_at = time.monotonic() if had_work else busy_at

    # Ending is the only way to give back a model's memory.
    repeat(work, lambda: queue == Queue.CPU or time.monotonic() - busy_at < _IDLE_SECONDS)
