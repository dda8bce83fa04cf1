"""The child processes of `serve`, which run the pages' jobs when there is no Celery."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from multiprocessing.process import BaseProcess

import django

_IDLE_SECONDS = 60


def supervise_job_runners() -> None:
    """Keep a process running for the cpu queue, and one for the gpu queue while it has jobs.

    A process that dies is replaced.
    """
    from apps.jobs.models import Queue
    from apps.jobs.running import jobs_for_pages
    from apps.jobs.workers import poll

    runners: dict[Queue, BaseProcess] = {}

    def check() -> None:
        for queue in (Queue.CPU, Queue.GPU):
            is_alive = queue in runners and runners[queue].is_alive()
            if not is_alive and (queue == Queue.CPU or jobs_for_pages(queue).exists()):
                context = multiprocessing.get_context("spawn")
                runners[queue] = context.Process(target=_run_queue, args=[queue.value], daemon=True)
                runners[queue].start()

    threading.Thread(target=poll, args=[check], daemon=True).start()


def exit_with_parent() -> None:
    """Exit when the parent process dies, even if it is killed. The parent handles Ctrl-C."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _run_queue(name: str) -> None:
    exit_with_parent()
    # SystemExit requeues a running job without counting a failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform != "win32":
        os.nice(10)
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

    # The gpu runner exits when idle, which is the only way to free a model's memory.
    poll(work, lambda: queue == Queue.CPU or time.monotonic() - last_busy_at < _IDLE_SECONDS)
