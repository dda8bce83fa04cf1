"""secondguess as a user runs it: real processes, with a home and a database of their own."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2
from django import db
from django.conf import settings

ROOT = Path(__file__).resolve().parents[2]
_OURS = ("DATABASE_URL", "REDIS_URL", "SECONDGUESS_", "DJANGO_", "PROLIFIC_TOKEN")


class Installation:
    def __init__(self, folder, program=(sys.executable, ROOT / "manage.py"), **variables):
        self.folder, self.program = folder, program
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_OURS)}
        self.env = inherited | {"SECONDGUESS_HOME": str(folder / "home")} | variables

    def run(self, *arguments, timeout=180):
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    @contextmanager
    def running(self, *arguments):
        """A command in the background. Its output is in `process.log`."""
        log = self.folder / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*self.program, *map(str, arguments)],
                cwd=self.folder,
                env=self.env,
                stdout=file,
                stderr=file,
            )
        process.log = log
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    @contextmanager
    def serving(self, command="serve", *options):
        """Yields the server's address."""
        port = free_port()
        with self.running(command, "--port", port, *options) as self.server:
            log = self.server.log
            wait_until(lambda: "Serving on" in log.read_text() or self.server.poll() is not None)
            assert self.server.poll() is None, log.read_text()
            yield f"http://127.0.0.1:{port}"


def on_the_tests_database(folder, **variables):
    """It serves what the test builds in its own process, which saves importing torch again."""
    name, server = db.connection.settings_dict["NAME"], os.environ.get("TEST_DATABASE_URL")
    url = f"{server.rpartition('/')[0]}/{name}" if server else f"sqlite:///{name}"
    shared = {
        "DATABASE_URL": url,
        "SECONDGUESS_SECRET_KEY": settings.SECRET_KEY,
        "SECONDGUESS_STORAGE": str(settings.STORAGES["default"]["OPTIONS"]["location"]),
    }
    return Installation(folder, **shared | variables)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def query(database, sql):
    """The rows, if any. `database` is Postgres's URL or SQLite's path."""
    if isinstance(database, Path):
        connection = sqlite3.connect(database)
    else:
        connection = psycopg2.connect(database)
        connection.autocommit = True
    with closing(connection):
        cursor = connection.cursor()
        cursor.execute(sql)
        return None if cursor.description is None else cursor.fetchall()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Timed out."
        time.sleep(0.1)
    return result


@contextmanager
def scratch_database(server_url):
    """Yields the URL of a new, empty Postgres database, and drops it afterwards."""
    name = f"scratch_{uuid.uuid4().hex}"
    query(server_url, f"CREATE DATABASE {name}")
    try:
        yield f"{server_url.rpartition('/')[0]}/{name}"
    finally:
        query(server_url, f"DROP DATABASE {name} WITH (FORCE)")
