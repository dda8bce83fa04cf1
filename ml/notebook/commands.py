"""Running the `secondguess` command in another process.

Django's database calls refuse to run inside a notebook's event loop, and its apps need the names
`config` and `apps`, which may be the researcher's own.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from ..errors import InputError
from .built import ServerError
from .memory import STUDY_FILE, StudyFiles

PROGRAM = [sys.executable, str(Path(__file__).resolve().parents[2] / "manage.py")]

_ERROR = re.compile(r"^(?:Error|CommandError|.*: error): ", re.MULTILINE)


def environment(home: Path | None) -> dict[str, str]:
    own = {"SECONDGUESS_HOME": str(home)} if home else {}
    return os.environ | own | {"PYTHONIOENCODING": "utf-8"}


def run_command(
    home: Path | None, *arguments: object, scratch: str = "", quiet: bool = False
) -> Any:
    """Run a command, show its messages as they come unless `quiet`, and return its JSON.

    `scratch` is a temporary folder, which is left out of the paths in those messages.
    """
    log = ""
    with TemporaryFile() as output:
        with subprocess.Popen(
            [*PROGRAM, *map(str, arguments[:2]), "--json", *map(str, arguments[2:])],
            env=environment(home),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            for line in process.stderr or ():
                log += (line := line.replace(scratch + os.sep, "") if scratch else line)
                if not (quiet or _ERROR.search(log) or log.startswith("usage: ")):
                    print(line, end="", file=sys.stderr)
        if process.returncode:
            raise command_error(process.returncode, log)
        output.seek(0)
        return json.load(output)


def run_on_study(
    home: Path | None, action: str, files: StudyFiles, *options: str, quiet: bool = False
) -> Any:
    """Run `secondguess study ACTION` on a temporary copy of the study's files."""
    with TemporaryDirectory() as folder:
        for name, content in files.contents().items():
            Path(folder, name).write_bytes(content)
        path = Path(folder, STUDY_FILE)
        return run_command(home, "study", action, path, *options, scratch=folder, quiet=quiet)


def command_error(status: int, log: str) -> Exception:
    """Return the exception for a command that ended with this exit status."""
    message = _ERROR.split(log, maxsplit=1)[-1].strip()
    return InputError(message) if status == 2 else ServerError(message or f"Exit status {status}.")
