"""What each release stored. Every later one must open all of it. None of it is ever rewritten."""

import json
import zipfile
from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
PASSWORD = "a long password"


def expected_of(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


def unpacked(archive, folder):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    return folder
