import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.classifiers.storage import check_storage
from apps.console import base
from apps.console.options.numbers import int_between
from apps.jobs.models import WORKER_QUEUES, Queue
from apps.jobs.workers import run_celery_worker
from apps.server.database import prepare_database
from apps.server.supervisor import is_supervised, supervise
from ml.errors import InputError, suggestion
from ml.folders import check_writable


class Command(base.ConsoleCommand):
    help = "Run Celery workers: one process for each device."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues",
            default=",".join(WORKER_QUEUES),
            help="the queues to serve: gpu trains and explains, and cpu scores (default: "
            "%(default)s)",
        )
        parser.add_argument(
            "--device",
            metavar="D[,D…]",
            help="the devices to use, such as cuda:1 or cpu,cpu (default: every GPU, or else the "
            "CPU)",
        )
        parser.add_argument(
            "--threads",
            type=int_between(1, 1024),
            metavar="N",
            help="the number of threads for each process (default: an equal share of the cores)",
        )
        parser.add_argument(
            "--heartbeat",
            type=Path,
            metavar="FILE",
            help="a file for health checks, which is touched every second while the database and "
            "Redis respond",
        )

    def handle(
        self, *args: Any, queues: str, threads: int | None, heartbeat: Path | None, **options: Any
    ) -> None:
        if not settings.REDIS_URL:
            raise InputError(
                "REDIS_URL is not set. Without it no worker is needed: `study build` and `serve` "
                "do their own jobs."
            )
        names = _parse_queues(queues)
        if heartbeat:
            heartbeat = heartbeat.resolve()
            check_writable(heartbeat.parent)
            heartbeat.parent.mkdir(parents=True, exist_ok=True)
        if Queue.GPU in names:
            from ml.models import hardware

            check_storage()
            devices = hardware.device_names(options["device"])
            # Only a new process recovers from a GPU's fatal error, so even one GPU is supervised.
            if devices != ["cpu"] and not is_supervised():
                if not threads and set(devices) == {"cpu"}:
                    hardware.share_cores(len(devices))
                threads = threads or max(1, hardware.threads() // len(devices))
                shared = [f"--queues={queues}", f"--threads={threads}"]
                shared += [f"--heartbeat={heartbeat}"] if heartbeat else []
                sys.exit(supervise([[*shared, f"--device={device}"] for device in devices]))
            os.environ["SECONDGUESS_DEVICE"] = devices[0]
            if threads:
                hardware.limit_threads(threads)
            self.log(f"Worker {os.getpid()} will run models on {hardware.device()}.")
        # A worker signs nothing, so it needs no secret key.
        prepare_database(needs_storage=True)
        run_celery_worker(names, heartbeat)


def _parse_queues(listed: str) -> list[str]:
    names = [name.strip() for name in listed.split(",")]
    for name in names:
        if name not in WORKER_QUEUES:
            raise InputError(f"--queues: unknown queue {name!r}. {suggestion(name, WORKER_QUEUES)}")
    return names
