"""What each release stored. Every later one must open all of it. None of it is ever rewritten."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
HALF_ANSWERED = sorted(Path(__file__).parent.glob("*/half_answered"))
PASSWORD = "a long password"


def expected_of(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


def unpacked(archive, folder):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    return folder


def assert_holds(content, stored):
    """In the columns that there were then. A figure's last digits may differ."""

    def read(cell):
        return pytest.approx(float(cell)) if re.fullmatch(r"-?\d+\.\d+(e-\d+)?", cell) else cell

    (header, *rows), now = stored, csv.DictReader(io.StringIO(content.decode()))
    assert set(header) <= set(now.fieldnames)
    for row, new in zip(rows, now, strict=True):
        for name, then in zip(header, map(read, row), strict=True):
            assert (name, new[name] if isinstance(then, str) else float(new[name])) == (name, then)
