from argparse import ArgumentParser
from typing import Any

from django.conf import settings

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
            help="the number of web processes; default: on Linux, one for each core, up to 4",
        )
        parser.add_argument(
            "--annotators-only",
            action="store_true",
            help="serve only annotators' pages, without researchers' pages or the API, for use "
            "behind a tunnel",
        )

    def handle(self, *args: Any, port: int, host: str, processes: int, **options: Any) -> None:
        prepare_database(needs_key=True, needs_storage=True)
        ready = f"Serving on http://{host}:{port}/ (Ctrl-C stops it)."
        if annotators_only := options["annotators_only"]:
            ready += " Only annotators' pages are served."
            if not settings.PUBLIC_URL:
                ready += (
                    " To admit people from elsewhere, set SECONDGUESS_URL to the public address."
                )
        serve(port, host, processes, lambda: self.log(ready), annotators_only=annotators_only)
