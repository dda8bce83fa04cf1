"""A launch day on loopback: 200 scripted annotators at a human pace, beside a busy researcher.

    .ci/with-services .venv/bin/python -m benchmarks.launch_day

The study has 100,000 answers already. After a quiet period, which is the baseline, the researcher
downloads every file, builds a large study and adds seats, and a web process is killed. The answers
are simulated, and are thrown away.
"""

import argparse
import json
import os
import random
import re
import select
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
import tomli_w

from benchmarks.annotate import ITEMS, LABELS, STORE_ANSWERS, STORED
from ml.data.writing import csv_bytes
from tests.support.installation import Installation, query, scratch_database, wait_until
from tests.support.servers import web_processes

PEOPLE = 200
THINKING_SECONDS = (2, 8)
QUIET_SECONDS = 45
LARGE_SEATS = 10_000
LARGE_POOL = 2_000
PASSWORD = "a long password"

_MAKE_RESEARCHER = f"""
from apps.accounts.keys import token_create
from apps.accounts.models import Researcher
print(token_create(Researcher.objects.create_superuser("researcher", "", "{PASSWORD}"), "load"))
"""
_FORM = re.compile(r'<form[^>]* action="(.*?)"')
_ANSWER = re.compile(r"/take/(\w+)-\w+/(\d+)/")


class TimedRequest(NamedTuple):
    started: float
    ended: float
    error: str


@dataclass
class Crowd:
    """The scripted annotators, and all that they saw. Each keeps one connection, as browsers do."""

    port: int
    join_path: str
    requests: list[TimedRequest] = field(default_factory=list)
    acknowledged: dict[tuple[str, int], int] = field(default_factory=dict)
    stop: threading.Event = field(default_factory=threading.Event)

    def take_part(self, number: int) -> None:
        """Answer until told to stop. A newcomer follows each person who finishes."""
        rng, connection = random.Random(number), HTTPConnection("127.0.0.1", self.port, timeout=60)
        path, body, person = "", None, 0
        self.stop.wait(rng.uniform(0, 15))
        while not self.stop.is_set():
            if not path:
                path, body = f"{self.join_path}?id=p{number}-{(person := person + 1)}", None
            if (reply := self._send(connection, path, body)) is None:
                # As a person would, they wait a moment and send the same page again.
                self.stop.wait(2)
                continue
            onward, page = reply
            if onward:
                if body and (answered := _ANSWER.fullmatch(path)):
                    self.acknowledged[answered[1], int(answered[2])] = int(body[-1])
                path, body = onward, None
            else:
                path = form[1] if (form := _FORM.search(page)) else ""
                body = f"answer={rng.randrange(2)}"
                self.stop.wait(rng.uniform(*THINKING_SECONDS))

    def _send(
        self, connection: HTTPConnection, path: str, body: str | None
    ) -> tuple[str | None, str] | None:
        """Return the address to go on to and the page, or None after an error."""
        started, reply, error = time.time(), None, ""
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            # The server has closed this idle connection, which a browser notices too.
            connection.close()
        try:
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            reply = response.getheader("Location"), response.read().decode()
            if response.status >= 400 or "This study is full" in reply[1]:
                reply, error = None, f"status {response.status}"
        except (OSError, HTTPException) as failure:
            connection.close()
            error = type(failure).__name__
        self.requests.append(TimedRequest(started, time.time(), error))
        return reply


class BusyResearcher:
    def __init__(self, origin: str, token: str) -> None:
        self._origin, self._session = origin, requests.Session()
        self._session.headers["Authorization"] = f"Bearer {token}"
        self._call("GET", "/accounts/login/")
        self._form("/accounts/login/", username="researcher", password=PASSWORD)

    def download_everything(self) -> str:
        names = self._call("GET", "/api/v1/studies/launch/results").json()["files"]
        with ThreadPoolExecutor(4) as pool:
            files = pool.map(lambda name: self._call("GET", f"/studies/launch/{name}"), names)
            size = sum(len(file.content) for file in files)
        return f"downloaded {len(names)} files of {size / 1e6:.0f} MB"

    def read_pages(self) -> str:
        with ThreadPoolExecutor(4) as pool:
            for page in ("items/", "annotators/", "live/", "", "audit/", "plan/") * 3:
                list(pool.map(partial(self._call, "GET"), [f"/studies/launch/{page}"] * 4))
        return "opened 6 pages in 4 tabs, 3 times"

    def build_a_large_study(self) -> str:
        files = "/api/v1/projects/lab/files"
        self._call("POST", files, files={"file": ("large.csv", _items(LARGE_POOL))})
        study = _study("large", "large.csv", pool=LARGE_POOL, annotators=LARGE_SEATS // 2)
        wait_until(lambda: self._call("GET", files).json()[0]["work"]["state"] == "done", 900)
        self._call("POST", "/api/v1/projects/lab/studies", json={"study": study})
        self._call("POST", "/api/v1/studies/large/build")
        self._wait_for_seats("large", LARGE_SEATS)
        return f"built {LARGE_SEATS:,} seats"

    def add_seats(self) -> str:
        before = self._call("GET", "/api/v1/studies/launch").json()["seats"]
        self._form("/studies/launch/live/", action="seats", each=(before + LARGE_SEATS) // 2)
        self._wait_for_seats("launch", before + LARGE_SEATS)
        return f"added {LARGE_SEATS:,} seats"

    def _wait_for_seats(self, slug: str, seats: int) -> None:
        while (study := self._call("GET", f"/api/v1/studies/{slug}").json())["seats"] != seats:
            assert study["state"] != "failed", study
            time.sleep(1)

    def _form(self, path: str, **values: object) -> None:
        token = {"csrfmiddlewaretoken": self._session.cookies["csrftoken"]}
        self._call("POST", path, data=values | token)

    def _call(self, method: str, path: str, **options: Any) -> requests.Response:
        send = partial(self._session.request, method, self._origin + path, timeout=900, **options)
        try:
            response = send()
        except requests.RequestException:
            # The request was in flight at the kill.
            response = send()
        assert response.ok, (path, response.status_code, response.text[:300])
        return response


def launch_day(title: str, folder: Path, url: str) -> bool:
    """Print the day's figures, and return whether they meet the targets."""
    folder.mkdir()
    site = Installation(folder, DATABASE_URL=url)
    (folder / "items.csv").write_bytes(_items(ITEMS))
    study = _study("launch", "items.csv", annotators=STORED // ITEMS)
    (folder / "study.toml").write_text(tomli_w.dumps(study))
    join_path = site.json("study", "build", "study.toml", "--open")["join_path"]
    site.run("shell", "-c", STORE_ANSWERS, timeout=None).check_returncode()
    token = site.run("shell", "-v0", "-c", _MAKE_RESEARCHER).stdout.strip()
    with site.serving() as origin, ThreadPoolExecutor(PEOPLE + 4) as pool:
        researcher, crowd = (
            BusyResearcher(origin, token),
            Crowd(urlsplit(origin).port or 0, join_path),
        )
        people = [pool.submit(crowd.take_part, number) for number in range(PEOPLE)]
        try:
            time.sleep(QUIET_SECONDS)
            busy_from = time.time()
            actions = (researcher.download_everything, researcher.read_pages)
            actions += (researcher.build_a_large_study, researcher.add_seats)
            done = [pool.submit(_timed, action) for action in actions]
            time.sleep(15)
            processes, killed_at = web_processes(site.server.pid), time.time()
            os.kill(processes[0], signal.SIGKILL)
            print(f"{title}: the researcher " + "; ".join(each.result() for each in done))
            assert len(web_processes(site.server.pid)) == len(processes)
        finally:
            crowd.stop.set()
        for person in people:
            person.result()
    return _report(title, crowd, url or folder / "home/db.sqlite3", busy_from, killed_at)


def _report(
    title: str, crowd: Crowd, database: Path | str, busy_from: float, killed_at: float
) -> bool:
    rows = query(
        database,
        "SELECT pseudonym, position, CAST(answers AS text) FROM annotate_trial JOIN"
        " annotate_annotator a ON a.id = annotator_id WHERE answers IS NOT NULL",
    )
    stored = {(name, position): json.loads(text).get("answer") for name, position, text in rows}
    lost = sum(stored.get(key) != answer for key, answer in crowd.acknowledged.items())
    errors = [each for each in crowd.requests if each.error]
    # A killed process takes a moment to close its connections.
    others = [e.error for e in errors if not (e.started < killed_at + 0.1 and e.ended > killed_at)]
    percentiles = {}
    for period, is_busy in (("quiet", False), ("busy", True)):
        seconds = [r.ended - r.started for r in crowd.requests if (r.ended > busy_from) == is_busy]
        percentiles[period] = quantiles(seconds, n=100)[98]
        print(
            f"{title}, {period}: {len(seconds):,} requests; median {median(seconds):.3f} s, "
            f"99th percentile {percentiles[period]:.3f} s, slowest {max(seconds):.2f} s"
        )
    print(
        f"{title}: the busy 99th percentile is {percentiles['busy'] / percentiles['quiet']:.1f} "
        f"times the quiet one; {len(stored):,} answers stored, {len(crowd.acknowledged):,} "
        f"acknowledged, {lost} lost; {len(errors) - len(others)} errors at the kill, "
        f"{len(others)} others {sorted(set(others)) or ''}",
        flush=True,
    )
    return not lost and not others and max(percentiles.values()) < 1


def _timed(action: Callable[[], str]) -> str:
    started = time.perf_counter()
    return f"{action()} in {time.perf_counter() - started:.0f} s"


def _items(count: int) -> bytes:
    rng, words = random.Random(0), [f"word{number}" for number in range(500)]
    rows = ([" ".join(rng.choices(words, k=20)), *rng.choices(LABELS, k=2)] for _ in range(count))
    return csv_bytes(["text", "label", "output"], rows)


def _study(slug: str, file: str, **design: int) -> dict[str, Any]:
    return {
        "slug": slug,
        "simulated": True,
        "items": {"file": file, "text": "text", "label": "label", "output": "output"},
        "model": {"kind": "external"},
        "design": {"items": ITEMS, **design},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["SQLite", "Postgres"])
    only, met = parser.parse_args().only, []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if only != "Postgres":
            met.append(launch_day("SQLite", folder / "sqlite", ""))
        if only != "SQLite":
            url = stack.enter_context(scratch_database(os.environ["TEST_DATABASE_URL"]))
            met.append(launch_day("Postgres", folder / "postgres", url))
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
