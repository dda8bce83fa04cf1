from argparse import ArgumentParser
from typing import Any

from apps.console import base
from apps.console.database import prepare_database
from apps.console.serving import serve


class Command(base.Command):
    help = "Serve the annotators' and researchers' pages on this machine's loopback address."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_port(parser)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        prepare_database()
        serve(port, lambda: self.say(f"Serving on http://127.0.0.1:{port}/ (Ctrl-C stops it)."))
