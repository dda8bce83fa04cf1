"""`secondguess serve` against its peers, on loopback, with 20 scripted annotators who never pause.

    python -m venv POTATO && POTATO/bin/pip install potato-annotation==2.12.1
    git worktree add RELEASE 61885e4
    .ci/with-services .venv/bin/python -m benchmarks.annotate POTATO/bin/potato SENTENCES.tsv \\
        --release RELEASE

An answer counts once the next item has loaded. The answers are simulated, and are thrown away.
"""

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode, urlsplit

from ml.data.entries import read_entries
from ml.data.writing import csv_bytes
from tests.support.installation import ROOT, Installation, free_port, query, scratch_database
from tests.support.servers import Server

PEOPLE = 20
ITEMS = 50
STORED = 100_000
LABELS = ["negative", "positive"]

STORE_ANSWERS = f"""
from django.db import transaction
from django.utils import timezone
from apps.annotate import models, seating
from apps.studies.models import Study
study, now = Study.objects.get(), timezone.now()
is_format_1 = not hasattr(models.Trial, "answers")
answer = {{"answer": 0}} if is_format_1 else {{"answers": {{"answer": 0}}}}
with transaction.atomic():
    for seat in study.seats.filter(annotators=None)[:{STORED // ITEMS}]:
        person = seating._seat(seat, seating.ticket_new(), seating.ANONYMOUS)
        person.trials.update(**answer, shown_at=now, answered_at=now)
    models.Annotator.objects.filter(started_at=None).update(started_at=now, finished_at=now)
"""
_COUNT_QUERIES = """
from django.db import connection
from django.test import Client, utils
from apps.studies.models import Study
client = Client(SERVER_NAME="localhost")
client.post((home := client.post(Study.objects.get().join_path).url) + "start/", follow=True)
with utils.CaptureQueriesContext(connection) as queries:
    client.post(home + "1/", {"answer": 0}, follow=True)
    print(len(queries))
"""


class Browser:
    """One connection, kept alive where the server allows, with cookies and redirects."""

    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self._headers: dict[str, str] = {}

    def open(self, path: str, body: str | None = None, **headers: str) -> str:
        headers = {"Content-Type": "application/x-www-form-urlencoded"} | self._headers | headers
        self._connection.request("GET" if body is None else "POST", path, body, headers)
        reply = self._connection.getresponse()
        page = reply.read().decode()
        assert reply.status < 400, (path, reply.status, page[:300])
        if cookie := reply.getheader("Set-Cookie"):
            self._headers["Cookie"] = cookie.partition(";")[0]
        onward = reply.getheader("Location")
        return self.open(urlsplit(onward).path) if onward else page


Sitting = Callable[[int], None]
"""Gives an answer, and loads the next item."""


def ours(port: int, join_path: str) -> Sitting:
    browser = Browser(port)
    page = browser.open(_find('action="(.*?)"', browser.open(join_path, "")), "")

    def answer(number: int) -> None:
        nonlocal page
        page = browser.open(_find('action="(.*?)"', page), f"answer={number % 2}")
        assert f"Text {number + 2} of" in page

    return answer


def potatos(port: int, name: str) -> Sitting:
    """The three requests that its page makes for an answer, without those for scripts."""
    browser, item = Browser(port), r'id="instance_id"[^>]* value="(.*?)"'
    browser.open("/register", urlencode({"email": name, "pass": "a password"}))
    shown = _find(item, browser.open("/annotate"))

    def send(path: str, **body: Any) -> None:
        headers = {"Content-Type": "application/json", "X-Potato-Navigation": "1"}
        browser.open(path, json.dumps(body | {"instance_id": shown}), **headers)

    def answer(number: int) -> None:
        nonlocal shown
        label = LABELS[number % 2]
        send("/updateinstance", annotations={f"label:{label}": label}, span_annotations=[])
        send("/annotate", action="next_instance")
        before, shown = shown, _find(item, browser.open("/annotate"))
        assert shown != before

    return answer


def rate_of(sittings: Sequence[Sitting]) -> float:
    """Each answers all but the last item, after which there would be none to load."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(sittings)) as pool:
        list(pool.map(lambda answer: [answer(n) for n in range(ITEMS - 1)], sittings))
    return len(sittings) * (ITEMS - 1) / (time.perf_counter() - started)


def time_potato(program: Path, folder: Path, texts: list[str]) -> float:
    folder.mkdir()
    rows = (json.dumps({"id": f"i{n}", "text": text}) for n, text in enumerate(texts))
    (folder / "items.jsonl").write_text("\n".join(rows))
    scheme = {"annotation_type": "radio", "name": "label", "description": "?", "labels": LABELS}
    config = {
        "annotation_task_name": "Speed",
        "task_dir": ".",
        "output_annotation_dir": "out",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "user_config": {"allow_all_users": True, "users": []},
        "annotation_schemes": [scheme],
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    port = free_port()
    command = [program, "start", "config.yaml", "--host", "127.0.0.1", "-p", port]
    with Server(port, *command, cwd=folder, stderr=subprocess.DEVNULL):
        rate = rate_of([potatos(port, f"script{n}") for n in range(PEOPLE)])
    states = [json.loads(path.read_text()) for path in folder.glob("out/*/user_state.json")]
    kept = sum(len(state["instance_id_to_label_to_value"]) for state in states)
    print(f"Potato: {rate:.0f} answers a second; {kept} stored", flush=True)
    return rate


@dataclass(frozen=True)
class Version:
    """One checkout of secondguess, with a built study in a database of its own."""

    site: Installation
    database: Path | str
    join_path: str

    def stored(self) -> int:
        return int(query(self.database, "SELECT count(answered_at) FROM annotate_trial")[0][0])


def time_versions(
    versions: dict[str, Version], runs: int, before_each_run: Callable[[], object]
) -> dict[str, tuple[float, str]]:
    """Return each version's median rate and other figures. Their runs alternate, against drift."""
    before = {name: version.stored() for name, version in versions.items()}
    rates: dict[str, list[float]] = {name: [] for name in versions}
    with ExitStack() as stack:
        origins = {name: stack.enter_context(v.site.serving()) for name, v in versions.items()}
        for run in range(runs):
            before_each_run()
            for name, version in sorted(versions.items(), reverse=run % 2 == 1):
                port = int(origins[name].rpartition(":")[2])
                rates[name].append(rate_of([ours(port, version.join_path) for _ in range(PEOPLE)]))
        peaks = {name: max(_peaks(version.site.server.pid)) for name, version in versions.items()}
    results = {}
    for name, version in versions.items():
        lost = runs * PEOPLE * (ITEMS - 1) + before[name] - version.stored()
        queries = version.site.run("shell", "-v0", "-c", _COUNT_QUERIES).stdout.strip()
        facts = (
            f"{before[name]} stored before; {lost} lost; {queries} queries; {peaks[name]:.0f} MB"
        )
        results[name] = median(rates[name]), facts
    return results


def compare(title: str, versions: dict[str, Version], runs: int, peer: Callable[[], float]) -> None:
    """Print the rates in an empty study, between Potato's runs, and then with many answers."""
    peers_rates: list[float] = []
    for is_filled in (False, True):
        for version in versions.values() if is_filled else ():
            version.site.run("shell", "-c", STORE_ANSWERS, timeout=None).check_returncode()
        time_peer = (lambda: None) if is_filled else (lambda: peers_rates.append(peer()))
        results = time_versions(versions, runs, time_peer)
        for name, (rate, facts) in results.items():
            ratios = f"{rate / median(peers_rates):.1f} times Potato"
            if "release" in results:
                ratios += f", {rate / results['release'][0]:.0%} of the release"
            print(f"{title}, {name}: {rate:.0f} a second, {ratios}; {facts}", flush=True)


def build(site: Installation, texts: list[str]) -> str:
    site.folder.mkdir()
    rows = ([text, LABELS[n % 2]] for n, text in enumerate(texts))
    (site.folder / "items.csv").write_bytes(csv_bytes(["text", "label"], rows))
    (site.folder / "study.toml").write_text(
        f"""
        slug = "speed"
        items = {{file = "items.csv", text = "text", label = "label", output = "label"}}
        model = {{kind = "external"}}
        design = {{items = {ITEMS}, annotators = {STORED // ITEMS}}}
        """
    )
    return str(site.json("study", "build", "study.toml", "--open")["join_path"])


def _peaks(pid: int) -> list[float]:
    """The most memory that a process has held, and then each of its descendants."""
    own = int(_find(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())) * 1024 / 1e6
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [own, *(peak for child in children for peak in _peaks(int(child)))]


def _find(pattern: str, page: str) -> str:
    found = re.search(pattern, page)
    assert found, page[:1000]
    return found[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("potato", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("--release", type=Path, help="a checkout to compare with")
    parser.add_argument("--runs", type=int, default=3, help="each rate is their median")
    options = parser.parse_args()
    texts = [entry.texts[0] for entry in read_entries(options.file, notes=[])][:ITEMS]
    checkouts = {"release": options.release.absolute()} if options.release else {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        program = options.potato.absolute()
        folders = (folder / f"potato-{number}" for number in itertools.count())
        for title in ("SQLite", "Postgres"):
            versions = {}
            for name, checkout in (checkouts | {"this": ROOT}).items():
                home, url = folder / f"{title}-{name}", ""
                if title == "Postgres":
                    url = stack.enter_context(scratch_database(os.environ["TEST_DATABASE_URL"]))
                command = (sys.executable, checkout / "manage.py")
                site = Installation(home, command, DATABASE_URL=url, PYTHONPATH=str(checkout))
                versions[name] = Version(site, url or home / "home/db.sqlite3", build(site, texts))
            compare(
                title, versions, options.runs, lambda: time_potato(program, next(folders), texts)
            )


if __name__ == "__main__":
    main()
