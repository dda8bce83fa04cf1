"""One worker process for each device, started again if it dies."""

import logging
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence

from django.conf import settings

logger = logging.getLogger(__name__)

_BAD_INPUT = 2


def supervise(workers: Sequence[Sequence[str]]) -> int:
    """Run `worker` with each list of arguments until told to stop. Return the exit status."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    processes = [_start(arguments) for arguments in workers]
    first, status = set(processes), 0
    while not stop.wait(1):
        for place, process in enumerate(processes):
            # One that is started again may only have met a database that is down for now.
            if process.poll() == _BAD_INPUT and process in first:
                status = _BAD_INPUT
                stop.set()
            elif process.returncode is not None and not stop.is_set():
                logger.warning("Worker %s ended with status %s.", process.pid, process.returncode)
                processes[place] = _start(workers[place])
    for process in processes:
        process.terminate()
    for process in processes:
        process.wait()
    return status


def _start(arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, settings.ROOT / "manage.py", "worker", *arguments])
