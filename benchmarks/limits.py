"""Each limit on a study's size and on a request, tried just above its value.

    .venv/bin/python -m benchmarks.limits

Every process is capped at 1.2 GB of data, and every try of a size at 20 seconds. With `--largest`,
the study with the most pages that the limits allow is also built, under the same cap on memory.
"""

import argparse
import resource
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomli_w

from ml.data import limits
from ml.data.writing import csv_bytes
from tests.support.installation import Installation

MEMORY = 1_200_000_000
SECONDS = 20

_ROWS = 10_001
_SERVERS_LIMITS = """
from apps.accounts.keys import token_create
from apps.accounts.models import Researcher
from apps.server import bodies, connections
token = token_create(Researcher.objects.create_superuser("researcher"), "limits")
print(token, bodies.MAX_FORM_BYTES, bodies.MAX_UPLOAD_BYTES, connections.MAX_HEADER_BYTES)
"""


def build(site: Installation, slug: str, conditions: int = 1, **design: Any) -> str:
    """Return the error with which a study is refused, or nothing if it is built."""
    names = [f"c{number}" for number in range(conditions)]
    study = {
        "slug": slug,
        "items": {"file": "items.csv", "text": "text", "label": "label", "output": "label"},
        "model": {"kind": "external"},
        "conditions": {name: {"show": ["output"]} for name in names},
        "design": {"questions": ["accuracy"], "conditions": names, **design},
    }
    (site.folder / "study.toml").write_text(tomli_w.dumps(study))
    return command(site, "study", "build", "study.toml", timeout=SECONDS * (slug == "over") or None)


def command(site: Installation, *arguments: object, timeout: int | None = SECONDS) -> str:
    result = site.run(*arguments, timeout=timeout)
    assert result.returncode in (0, 2), result.stderr
    return result.stderr.strip().splitlines()[-1] if result.returncode else ""


def send(origin: str, head: str) -> str:
    """Send a request's head and none of its body. Return the reply's first line if it refuses."""
    with socket.create_connection(("127.0.0.1", urlsplit(origin).port), SECONDS) as client:
        client.sendall(head.encode())
        line = client.recv(200).decode().splitlines()[0]
    return line if " 4" in line else ""


def stall(origin: str, sent: str, limit: int) -> str:
    """Send part of a request and fall silent. Return what ends the wait, if it ends in time."""
    with socket.create_connection(("127.0.0.1", urlsplit(origin).port), limit + 5) as client:
        client.sendall(sent.encode())
        return client.recv(200).decode().partition("\r")[0] or "The connection was closed."


def is_refused(name: str, attempt: Callable[[], str]) -> bool:
    started = time.perf_counter()
    refusal = attempt()
    print(f"{name}: {time.perf_counter() - started:.2f} s. {refusal or 'NOT REFUSED'}", flush=True)
    return bool(refusal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", action="store_true")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        rows = ([f"The text numbered {n}.", ["bad", "good"][n % 2]] for n in range(_ROWS))
        (site.folder / "items.csv").write_bytes(csv_bytes(["text", "label"], rows))
        assert not build(site, "built", items=2_000, annotators=1)
        most, over = limits.MAX_PAGES_IN_A_STUDY // 2_000, partial(build, site, "over")
        tries: dict[str, Callable[[], str]] = {
            "Seats in a questionnaire": partial(over, annotators=limits.MAX_ANNOTATORS + 1),
            "Seats in a study": partial(over, 11, items=1, annotators=limits.MAX_SEATS // 11 + 1),
            "Pages in a seat": partial(over, items=limits.MAX_PAGES_IN_A_SEAT + 1),
            "Different pages": partial(over, 10, items=1_000, pool=_ROWS, annotators=11),
            "Pages in a study": partial(over, items=2_000, annotators=most + 1),
            "Added seats": partial(command, site, "study", "seats", "built", "--each", most + 1),
        }
        refused = [is_refused(name, attempt) for name, attempt in tries.items()]
        token, *sizes = site.run("shell", "-v0", "-c", _SERVERS_LIMITS).stdout.split()
        form, upload, headers = (int(size) + 1 for size in sizes)
        post = "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n{}\r\n".format
        multipart = "Content-Type: multipart/form-data; boundary=b\r\n"
        signed_in, files = (
            f"{multipart}Authorization: Bearer {token}\r\n",
            "/api/v1/projects/lab/files",
        )
        heads = {
            "A form": post("/join/code/", form, ""),
            "A stranger's upload": post(files, form, multipart),
            "A researcher's upload": post(files, upload, signed_in),
            "Headers": "GET / HTTP/1.1\r\nX: ".ljust(headers, "a"),
        }
        with site.serving() as origin:
            refused += [is_refused(name, partial(send, origin, h)) for name, h in heads.items()]
            stalls = {
                "Slow headers": ("GET / HTT", 30),
                "A slow body": (post("/join/code/", 9, ""), 60),
            }
            refused += [is_refused(name, partial(stall, origin, *s)) for name, s in stalls.items()]
        if options.largest:
            started = time.perf_counter()
            assert not build(site, "largest", items=2_000, annotators=most)
            print(f"The largest study was built in {time.perf_counter() - started:.0f} s.")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    print(f"The largest process held {peak:.0f} MB.")
    sys.exit(0 if all(refused) else "A limit did not hold.")


if __name__ == "__main__":
    main()
