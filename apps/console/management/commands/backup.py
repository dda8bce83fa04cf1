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
        base.add_json(parser)

    def handle(self, *args: Any, file: Path, json: bool, **options: Any) -> None:
        prepare_database()
        with stage("Backing up") as progress:
            counts = backup(file, progress)
        self.say("It holds people's ids and the secret key, so keep it private.")
        words = f"{file}: {counts['rows']:,} rows and {counts['files']:,} files."
        self.report(words, {"file": str(file), **counts}, as_json=json)
