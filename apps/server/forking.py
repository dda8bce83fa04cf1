"""gunicorn, which keeps the web processes running: it replaces any that dies or hangs."""

import os
import signal
import socket
import sys
import threading
from typing import Any, ClassVar

from django.db import connection, connections, transaction
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from uvicorn_worker import UvicornWorker

from apps.jobs.workers import try_once

from .connections import STOPPING_SECONDS, UVICORN_OPTIONS
from .handler import LaneHandler
from .job_runner import exit_when_closed
from .job_runners import JobRunners

_SILENT_SECONDS = 30


class WebWorker(UvicornWorker):
    CONFIG_KWARGS = UVICORN_OPTIONS | {"timeout_notify": 0}
    lifeline: ClassVar[tuple[int, int]]
    """A pipe that only gunicorn keeps open for writing, so that it closes if gunicorn is killed."""

    def init_signals(self) -> None:
        super().init_signals()
        # uvicorn stops on Ctrl-C and then raises the signal again, which gunicorn would report.
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def run(self) -> None:
        reader, writer = self.lifeline
        os.close(writer)
        threading.Thread(target=exit_when_closed, args=[reader], daemon=True).start()
        super().run()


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

    def __init__(self, configuration: _Configuration, runners: JobRunners) -> None:
        super().__init__(configuration)
        self._runners, self._had_a_terminal = runners, sys.stderr.isatty()

    def manage_workers(self) -> None:
        super().manage_workers()
        try_once(self._check_runners)

    def handle_int(self) -> None:
        self.handle_term()

    def handle_hup(self) -> None:
        """Reload, unless the signal means that the server's terminal was closed."""
        if self._had_a_terminal and not sys.stderr.isatty():
            self.handle_term()
        super().handle_hup()

    def _check_runners(self) -> None:
        if connection.vendor != "postgresql":
            return self._runners.check()
        # A slow query here would delay the replacing of a dead web process.
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL statement_timeout = 500")
            return self._runners.check()


def serve_forked(
    handler: LaneHandler, listener: socket.socket, processes: int, runners: JobRunners
) -> None:
    WebWorker.lifeline = os.pipe()
    configuration = _Configuration(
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
    _RunnerKeepingArbiter(configuration, runners).run()
