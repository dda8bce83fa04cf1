from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.backups import backup
from apps.console import base
from apps.console.stages import stage
from apps.server.database import prepare_database


class Command(base.ConsoleCommand):
    help = "Write the database, the stored files and the secret key to one file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        base.add_json_option(parser)

    def handle(self, *args: Any, file: Path, json: bool, **options: Any) -> None:
        prepare_database(needs_key=True, needs_storage=True)
        with stage("Backing up") as progress:
            counts = backup(file, progress)
        self.log("The backup contains participant ids and the secret key, so keep it private.")
        message = f"{file}: {counts['rows']:,} rows and {counts['files']:,} files."
        self.print_result(message, {"file": str(file), **counts}, as_json=json)
