"""A supervisor that runs one worker process for each device, and restarts any that dies."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence

from django.conf import settings

logger = logging.getLogger(__name__)

_BAD_INPUT_STATUS = 2
_MARK = "SUPERVISED_SECONDGUESS_WORKER"


def is_supervised() -> bool:
    """Return whether this process is a worker that `supervise` started."""
    return _MARK in os.environ


def supervise(workers: Sequence[Sequence[str]]) -> int:
    """Run `worker` with each list of arguments until told to stop. Return the exit status."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    processes = [_start(arguments) for arguments in workers]
    initial, status = set(processes), 0
    while not stop.wait(1):
        for index, process in enumerate(processes):
            # Bad input is fatal only on the first start. A restarted worker may exit with the same
            # status because the database is down for a while.
            if process.poll() == _BAD_INPUT_STATUS and process in initial:
                status = _BAD_INPUT_STATUS
                stop.set()
            elif process.returncode is not None and not stop.is_set():
                logger.warning("Worker %s ended with status %s.", process.pid, process.returncode)
                processes[index] = _start(workers[index])
    for process in processes:
        process.terminate()
    for process in processes:
        process.wait()
    return status


def _start(arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    command = [sys.executable, str(settings.ROOT / "manage.py"), "worker", *arguments]
    return subprocess.Popen(command, env=os.environ | {_MARK: "1"})
