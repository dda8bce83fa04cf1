"""The web server: gunicorn on Linux, and one uvicorn process elsewhere."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from importlib import import_module

import uvicorn
from django.conf import settings
from django.urls import reverse

from apps.jobs.workers import poll
from ml.errors import InputError

from .connections import UVICORN_OPTIONS
from .handler import LaneHandler
from .job_runners import JobRunners

LOOPBACK = "127.0.0.1"
CAN_FORK = sys.platform == "linux"
"""Windows has no fork, and on macOS a forked process can crash in the system's libraries."""
BACKLOG = 2048
_OPEN_FILES = 65_536


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    try:
        return socket.create_server((host, port), backlog=BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        flags = "--port" if host == LOOPBACK else "--host or --port"
        raise InputError(f"Cannot serve on port {port}: {cause}. Try another {flags}.") from None


def default_process_count() -> int:
    """Return one process for each core, up to 4, or 1 where processes cannot be forked."""
    return min(len(os.sched_getaffinity(0)), 4) if CAN_FORK else 1


def serve(
    port: int, host: str, processes: int, on_ready: Callable[[], None], *, annotators_only: bool
) -> None:
    if processes > 1 and not CAN_FORK:
        raise InputError("--processes: more than 1 works only on Linux.")
    listener, handler = listen(port, host), LaneHandler(annotators_only=annotators_only)
    runners = JobRunners(has_celery=bool(settings.REDIS_URL))
    _allow_many_connections()
    # An answer gives up the GIL at each query. By default a busy page would keep it 5 ms each time.
    sys.setswitchinterval(0.001)
    # The views and what they load lazily are imported now, so that the processes share them.
    import_module("scipy.special")
    reverse("annotate:join", args=["code"])
    on_ready()
    if CAN_FORK:
        from .forking import serve_forked

        serve_forked(handler, listener, processes, runners)
        return
    threading.Thread(target=poll, args=[runners.check], daemon=True).start()
    try:
        uvicorn.Server(uvicorn.Config(handler, **UVICORN_OPTIONS)).run([listener])
    finally:
        runners.stop()


def _allow_many_connections() -> None:
    """Raise the limit on open files, which by default idle connections could soon use up."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS reports no hard limit, yet refuses more than this.
        most = 10_240 if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
