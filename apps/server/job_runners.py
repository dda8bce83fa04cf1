"""Keeping the child processes of `serve` that run the pages' jobs."""

import subprocess
import sys
from contextlib import suppress

from django.conf import settings

from apps.jobs.in_requests import export_heartbeat_send
from apps.jobs.models import Queue
from apps.jobs.running import jobs_for_pages

# The checkout goes first on the path, as in manage.py.
_PROGRAM = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from apps.server.job_runner import run_queue; run_queue(sys.argv[2])"
)


class JobRunners:
    def __init__(self, *, has_celery: bool) -> None:
        self._queues = [Queue.EXPORT] if has_celery else list(Queue)
        self._processes: dict[Queue, subprocess.Popen[bytes]] = {}

    def check(self) -> None:
        """Keep a process running for the cpu queue, and one for another queue while it has jobs."""
        if self._queues:
            export_heartbeat_send()
        for queue in self._queues:
            is_alive = queue in self._processes and self._processes[queue].poll() is None
            if not is_alive and (queue == Queue.CPU or jobs_for_pages(queue).exists()):
                self._processes[queue] = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM, settings.ROOT, queue.value],
                    stdin=subprocess.PIPE,
                )

    def stop(self) -> None:
        """Stop the runners, which put their jobs back in the queue."""
        self._queues = []
        for process in self._processes.values():
            process.terminate()
        for process in self._processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
