"""The web server."""

import multiprocessing
import os
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connections
from django.urls import reverse
from waitress.server import create_server

from ml.errors import InputError

from .job_runners import exit_with_parent, supervise_job_runners

LOOPBACK = "127.0.0.1"
# Threads contend for the GIL, but with only one a slow export would block annotators.
_THREADS = 4
# The largest upload is a bundle, plus the rest of its form.
_MAX_REQUEST_BYTES = 501 * 2**20


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    try:
        return socket.create_server((host, port), backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        flags = "--port" if host == LOOPBACK else "--host or --port"
        raise InputError(f"Cannot serve on port {port}: {cause}. Try another {flags}.") from None


def default_process_count() -> int:
    """Return one process for each core, up to 4. Outside Linux forking is unsafe, so return 1."""
    return min(len(os.sched_getaffinity(0)), 4) if sys.platform == "linux" else 1


def serve(port: int, host: str, processes: int, on_ready: Callable[[], None]) -> None:
    from config.wsgi import application

    if processes > 1 and sys.platform != "linux":
        raise InputError("--processes: more than 1 works only on Linux.")
    listener = listen(port, host)

    def run() -> None:
        create_server(
            application,
            sockets=[listener],
            threads=_THREADS,
            connection_limit=500,
            ident="",
            max_request_body_size=_MAX_REQUEST_BYTES,
            **_proxy_options(),
        ).run()

    # Turning SIGTERM into SystemExit lets waitress finish its requests, and ends the children.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # The views are imported now, so that the processes share them in memory.
    reverse("annotate:join", args=["code"])
    connections.close_all()
    for _ in range(processes - 1):
        multiprocessing.get_context("fork").Process(
            target=_serve_in_child, args=[run], daemon=True
        ).start()
    if not settings.REDIS_URL:
        supervise_job_runners()
    on_ready()
    run()


def _serve_in_child(run: Callable[[], None]) -> None:
    exit_with_parent()
    run()


def _proxy_options() -> dict[str, Any]:
    """Return waitress's options for running behind an HTTPS proxy.

    A request counts as HTTPS unless the proxy says otherwise, so that redirects cannot loop.
    """
    trusted = {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-proto"}
    return {"url_scheme": "https", **trusted} if settings.SECURE_SSL_REDIRECT else {}
