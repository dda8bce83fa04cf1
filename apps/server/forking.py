"""gunicorn, which keeps the web processes running: it replaces any that dies or hangs."""

import os
import socket
from typing import Any

from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from uvicorn_worker import UvicornWorker

from apps.jobs.workers import try_once

from .connections import STOPPING_SECONDS, UVICORN_OPTIONS
from .handler import LaneHandler
from .job_runners import JobRunners

_SILENT_SECONDS = 30


class WebWorker(UvicornWorker):
    CONFIG_KWARGS = UVICORN_OPTIONS | {"timeout_notify": 0}

    async def callback_notify(self) -> None:
        """Report each second that this process is alive, and end it if gunicorn was killed."""
        if os.getppid() != self.ppid:
            os._exit(0)
        self.notify()


class _Configuration(BaseApplication):
    def __init__(self, handler: LaneHandler, **options: Any) -> None:
        self._handler, self._options = handler, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._handler


class _RunnerKeepingArbiter(Arbiter):
    """Also keeps the job runners alive. A thread for that would make forking unsafe."""

    runners: JobRunners

    def manage_workers(self) -> None:
        super().manage_workers()
        try_once(self.runners.check)


def serve_forked(
    handler: LaneHandler, listener: socket.socket, processes: int, runners: JobRunners
) -> None:
    arbiter = _RunnerKeepingArbiter(
        _Configuration(
            handler,
            bind=f"fd://{listener.detach()}",
            workers=processes,
            worker_class=WebWorker,
            timeout=_SILENT_SECONDS,
            graceful_timeout=STOPPING_SECONDS + 1,
            loglevel="warning",
            control_socket_disable=True,
            # The heartbeat file must be writable even when the disk is full.
            worker_tmp_dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None,
            pre_fork=lambda arbiter, worker: connections.close_all(),
            on_exit=lambda arbiter: runners.stop(),
        )
    )
    arbiter.runners = runners
    arbiter.run()
