"""What the commands share: results on stdout, everything else on stderr."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

DEFAULT_PORT = 8000


class ConsoleCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def say_notes(self, notes: Iterable[str]) -> None:
        for note in notes:
            self.say(f"Note: {note}")

    def say_warnings(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.say(f"Warning: {warning}")

    def report(self, words: str, facts: Any, *, as_json: bool) -> None:
        if as_json:
            self.emit(facts)
        else:
            self.stdout.write(words)

    def emit(self, result: Any) -> None:
        """Write one line of JSON."""
        self.stdout.write(json.dumps(result))
        self.stdout.flush()


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_text_columns(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--text",
        action="append",
        default=[],
        metavar="COL",
        help="the text column, by name or by number from 1; twice for pairs",
    )


def add_project(parser: ArgumentParser) -> None:
    parser.add_argument("--project", metavar="SLUG", help="as in its address; default: lab")


def add_port(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=_port, default=DEFAULT_PORT, help="default: %(default)s")


def origin(port: int = DEFAULT_PORT) -> str:
    """Where people reach the server."""
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def _port(value: str) -> int:
    if not value.isdecimal() or not 1 <= int(value) <= 65535:
        raise ArgumentTypeError(f"{value!r} is not a port from 1 to 65535")
    return int(value)


Outcome = tuple[str, dict[str, Any]]
"""In words, and for `--json`."""
