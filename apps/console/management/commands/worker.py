import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.console import base
from apps.console.database import prepare_database
from apps.jobs.models import Queue
from apps.jobs.workers import run_celery_worker
from ml.errors import InputError, suggestion


class Command(base.Command):
    help = "Run a Celery worker. Start one for each GPU."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues",
            default=",".join(Queue.values),
            help="gpu trains and explains, cpu scores (default: %(default)s)",
        )
        parser.add_argument(
            "--device", help="such as cpu or cuda:1 (default: a GPU if there is one)"
        )

    def handle(self, *args: Any, queues: str, device: str | None, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise InputError(
                "REDIS_URL is not set. Without it no worker is needed: `study build` and `serve` "
                "do their own jobs."
            )
        names = [name.strip() for name in queues.split(",")]
        for name in names:
            if name not in Queue.values:
                raise InputError(
                    f"--queues: unknown queue {name!r}. {suggestion(name, Queue.values)}"
                )
        if device:
            os.environ["SECONDGUESS_DEVICE"] = device
        if Queue.GPU in names:
            from ml.models import hardware

            self.say(f"Models will run on {hardware.device()}.")
        prepare_database()
        run_celery_worker(names)
