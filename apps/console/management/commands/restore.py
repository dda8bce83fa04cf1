from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.backups import restore
from apps.console import base
from apps.console.stages import stage


class Command(base.ConsoleCommand):
    help = "Fill an empty installation from a backup, on either kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        base.add_json_option(parser)

    def handle(self, *args: Any, file: Path, json: bool, **options: Any) -> None:
        with stage("Restoring") as progress:
            counts = restore(file, progress)
        self.log("If a server or a worker is running on this installation, restart it.")
        message = f"Restored {counts['rows']:,} rows and {counts['files']:,} files."
        self.print_result(message, {"file": str(file), **counts}, as_json=json)
