"""The commands' base class and shared options. Results go to stdout, and all else to stderr."""

import json
from argparse import ArgumentParser, ArgumentTypeError, _ArgumentGroup
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from ml.data.decoding import checked_encoding

DEFAULT_PORT = 8000
ACTOR = "the command line"
"""The name under which a decision that was made by a command is recorded."""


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

    def log(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def log_notes(self, notes: Iterable[str]) -> None:
        for note in notes:
            self.log(f"Note: {note}")

    def log_warnings(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.log(f"Warning: {warning}")

    def print_result(self, text: str, data: Any, *, as_json: bool) -> None:
        if as_json:
            self.print_json(data)
        else:
            self.stdout.write(text)

    def print_json(self, result: Any) -> None:
        """Write one line of JSON."""
        self.stdout.write(json.dumps(result))
        self.stdout.flush()


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_text_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--text",
        action="append",
        default=[],
        metavar="COL",
        help="the text column, by name or by number from 1; twice for pairs",
    )


def add_encoding_option(parser: ArgumentParser | _ArgumentGroup) -> None:
    def encoding(name: str) -> str:
        try:
            return checked_encoding(name)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    parser.add_argument(
        "--encoding",
        type=encoding,
        metavar="NAME",
        help="the file's encoding, such as windows-1250; default: detect it",
    )


def add_project_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--project", metavar="SLUG", help="the project's short name, as in its URL; default: lab"
    )


def add_port_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=_port,
        default=DEFAULT_PORT,
        help="the port to serve on; default: %(default)s",
    )


def origin(port: int = DEFAULT_PORT) -> str:
    """Return the server's public scheme and host, for building absolute links."""
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def _port(value: str) -> int:
    if not value.isdecimal() or not 1 <= int(value) <= 65535:
        raise ArgumentTypeError(f"{value!r} is not a port from 1 to 65535")
    return int(value)


CommandResult = tuple[str, dict[str, Any]]
"""A command's result, as text for people and as data for `--json`."""
