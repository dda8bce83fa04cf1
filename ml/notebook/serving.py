"""A web server on this machine, which runs in the background while the notebook goes on."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Self

from .commands import PROGRAM, command_error, environment, run_command

DEFAULT_PORT = 8000
DEFAULT_ORIGIN = f"http://127.0.0.1:{DEFAULT_PORT}"
"""The origin of the links that commands print, unless SECONDGUESS_URL is set."""

# This stops the server when its own input closes, which it does even if the kernel is killed.
_SUPERVISOR = """
import os, subprocess, sys, threading
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), server.terminate()), daemon=True).start()
sys.exit(server.wait())
"""
_started: dict[Path | None, "LocalServer"] = {}


class LocalServer:
    """A running `secondguess serve`. It ends with `stop()`, a `with` block or the kernel."""

    url: str
    log: Path
    """The file of the server's messages, until it stops."""

    def __init__(self, home: Path | None, port: int) -> None:
        if port == 0:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
        self._home, self._port = home, port
        self.url = f"http://127.0.0.1:{port}"
        with NamedTemporaryFile(prefix="secondguess-", suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            serve = [*PROGRAM, "serve", f"--port={port}", "--processes=1"]
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-c", _SUPERVISOR, *serve],
                env=environment(home),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # Otherwise interrupting a cell would stop the server too.
                start_new_session=True,
            )
        try:
            self._wait_until_ready()
        except BaseException:
            self.stop()
            raise

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def invitation(self) -> str:
        """Return a link that creates an account for the researchers' pages. It works once."""
        return self.url + run_command(self._home, "account", "invite", "--role=owner")["path"]

    def stop(self) -> None:
        """Stop the server. Every answer is kept, and annotators can go on when it runs again."""
        if self.is_running:
            self._process.communicate(b"stop")
        with suppress(FileNotFoundError):
            self.log.unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<LocalServer {self.url}, {'running' if self.is_running else 'stopped'}>"

    def _wait_until_ready(self) -> None:
        while b"Serving on" not in self.log.read_bytes():
            if (status := self._process.poll()) is not None:
                raise command_error(status, self.log.read_text("utf-8").replace("--port", "port"))
            time.sleep(0.05)


def running_server(home: Path | None) -> LocalServer | None:
    return server if (server := _started.get(home)) and server.is_running else None


def server_start(home: Path | None, port: int | None) -> LocalServer:
    """Return the server for this folder. One that runs is kept, unless another port is asked."""
    if server := running_server(home):
        if port in (None, 0, server._port):
            return server
        _started[home] = LocalServer(home, port or DEFAULT_PORT)
        server.stop()
    else:
        _started[home] = LocalServer(home, DEFAULT_PORT if port is None else port)
    return _started[home]
