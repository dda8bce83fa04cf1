"""Servers of a test's own, on loopback, for it to stop and start again."""

import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.installation import ROOT, free_port, wait_until


def program(name):
    # Debian keeps Postgres's server programs off the PATH.
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return found or pytest.skip(f"{name} is not installed: see .ci/run")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """A command that listens on `port` for as long as a `with` block runs."""

    def __init__(self, port, *command, **options):
        self.port, self._command, self._options = port, command, options

    def start(self):
        # It gets its own process group, since the command may be a script that starts the server.
        command = list(map(str, self._command))
        self._process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, process_group=0, **self._options
        )
        wait_until(lambda: is_listening(self.port))

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()


def redis_server():
    """It saves nothing, so it always starts empty."""
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--save", ""]
    server = Server(port, program("redis-server"), *options)
    server.url = f"redis://127.0.0.1:{port}/0"
    return server


def s3_server(folder, key, secret):
    """Each folder within `folder` is a bucket."""
    port = free_port()
    options = ["--addr", f"127.0.0.1:{port}", "--auth-key", f"{key},{secret}", "--config", ""]
    server = Server(port, program("rclone"), "serve", "s3", "--quiet", *options, folder)
    server.url = f"http://127.0.0.1:{port}"
    return server


class Caddy(Server):
    """The repository's Caddyfile for `localhost`. It asks no authority, and installs no root."""

    def __init__(self, folder, upstream_port):
        port, self.http_port, self.upstream_port = free_port(), free_port(), upstream_port
        options = ["local_certs", "skip_install_trust", "default_bind 127.0.0.1"]
        options += [f"http_port {self.http_port}", f"https_port {port}"]
        variables = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder)) | {
            "SECONDGUESS_DOMAIN": f"localhost:{port}",
            "SECONDGUESS_UPSTREAM": f"127.0.0.1:{upstream_port}",
            "CADDY_OPTIONS": "\n".join(options),
        }
        command = [program("caddy"), "run", "--config", ROOT / "Caddyfile"]
        super().__init__(port, *command, env=variables)
        folder.mkdir()
        self.url, self.log = f"https://localhost:{port}", folder / "log"
        self.root_certificate = folder / "caddy/pki/authorities/local/root.crt"

    def start(self):
        with self.log.open("a") as self._options["stderr"]:
            super().start()
        wait_until(self._has_certificate)

    def _has_certificate(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as plain:
            context = ssl.create_default_context(cafile=self.root_certificate)
            context.wrap_socket(plain, server_hostname="localhost").close()
            return True
        return False


def chromium_server(folder):
    # The headless shell has the same engine, and needs half the processor time.
    names = ["chromium-headless-shell", "chromium", "chromium-browser"]
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("Chromium is not on the PATH")
    port = free_port()
    options = ["--headless", "--no-first-run", "--hide-scrollbars", "--disable-quic"]
    options += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    options += ["--disable-back-forward-cache", "--disable-dev-shm-usage", "--disable-gpu"]
    options += [f"--remote-debugging-port={port}", f"--user-data-dir={folder}"]
    # Chromium refuses to run as root with its sandbox.
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    server = Server(port, path, *options, "about:blank", stderr=subprocess.DEVNULL)
    server.url = f"http://127.0.0.1:{port}"
    return server


class Postgres:
    def __init__(self, folder, user, password):
        self._folder, self.port = folder, free_port()
        self.url = f"postgres://{user}:{password}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(password)
        login = [f"--username={user}", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")

    def start(self):
        options = f"--options=-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "--wait", "--log=log", options, "start")

    def stop(self):
        """As in a power cut: with no checkpoint and no goodbye to its clients."""
        self._run("pg_ctl", "--mode=immediate", "stop")

    def _run(self, name, *arguments):
        subprocess.run(
            [program(name), "-D", "data", *arguments],
            cwd=self._folder,
            user=self._folder.stat().st_uid,
            stdout=subprocess.DEVNULL,
            check=True,
        )


@contextmanager
def postgres_server(user="postgres", password="password"):
    program("initdb")
    with tempfile.TemporaryDirectory() as folder:
        # Postgres refuses to run as root.
        if os.getuid() == 0:
            shutil.chown(folder, "postgres")
        server = Postgres(Path(folder), user, password)
        server.start()
        try:
            yield server
        finally:
            server.stop()


def web_processes(server_pid):
    """The ids of a server's living web processes, which share its command line as forks of it."""

    def command(pid):
        try:
            return Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return b""

    children = Path(f"/proc/{server_pid}/task/{server_pid}/children").read_text().split()
    return [int(pid) for pid in children if command(pid) == command(server_pid)]
