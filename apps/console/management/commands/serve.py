from argparse import ArgumentParser
from typing import Any

from apps.console import base
from apps.console.options.numbers import int_between
from apps.server.database import prepare_database
from apps.server.web import LOOPBACK, default_process_count, serve


class Command(base.ConsoleCommand):
    help = "Serve the annotators' and researchers' pages."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_port_option(parser)
        parser.add_argument(
            "--host",
            default=LOOPBACK,
            help="the IPv4 address to listen on; 0.0.0.0 in a container (default: %(default)s)",
        )
        parser.add_argument(
            "--processes",
            type=int_between(1, 64),
            default=default_process_count(),
            metavar="N",
            help="default: on Linux, one for each core, up to 4",
        )

    def handle(self, *args: Any, port: int, host: str, processes: int, **options: Any) -> None:
        prepare_database()
        ready = f"Serving on http://{host}:{port}/ (Ctrl-C stops it)."
        serve(port, host, processes, lambda: self.log(ready))
