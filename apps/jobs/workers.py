"""The Celery worker, and the polling loop that all job runners use."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import Error, connection

from ml.errors import DeviceLost, InputError

from .running import job_run, jobs_sweep

logger = logging.getLogger(__name__)


def poll(
    action: Callable[[], None], keep_going: Callable[[], bool] = lambda: True, seconds: float = 1
) -> None:
    """Call `action` every `seconds`. A database error is logged, and the loop continues."""
    while keep_going():
        try_once(action)
        time.sleep(seconds)


def try_once(action: Callable[[], None]) -> None:
    """Call `action`. A database error is logged, and the next call connects afresh."""
    try:
        action()
    except Error as error:
        logger.warning("The database cannot be reached: %s", error)
        connection.close()


def run_or_exit(job_id: str, heartbeat: Path | None) -> None:
    """Run a job. If it breaks the device, end this process, so that its supervisor replaces it."""
    try:
        job_run(job_id)
    except DeviceLost as error:
        logger.exception("%s Worker %s ends, to be replaced.", error, os.getpid())
        if heartbeat:
            heartbeat.unlink(missing_ok=True)
        # Celery would catch SystemExit, and an orderly exit can hang on a broken device.
        os._exit(1)


def run_celery_worker(queues: Sequence[str], heartbeat: Path | None = None) -> None:
    from config.celery import app

    from .broker import TASK_NAME, check_reachable

    def sweep() -> None:
        jobs_sweep()
        if heartbeat:
            with suppress(InputError, OSError):
                check_reachable()
                heartbeat.touch()

    def run(job_id: str) -> None:
        run_or_exit(job_id, heartbeat)

    # Celery imports from the working folder, which must not be a researcher's own project.
    os.chdir(settings.ROOT)
    app.task(name=TASK_NAME)(run)
    threading.Thread(target=poll, args=[sweep], daemon=True).start()
    # The solo pool never forks, so CUDA is safe and the model stays loaded between jobs.
    app.worker_main(
        [
            "worker",
            "--pool=solo",
            "--concurrency=1",
            f"--queues={','.join(queues)}",
            f"--hostname=secondguess-{os.getpid()}@%h",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ]
    )
