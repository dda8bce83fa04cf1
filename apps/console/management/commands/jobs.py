from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from apps.console import base
from apps.jobs.selectors import JobGroupStatus, job_group_statuses
from apps.server.database import prepare_database
from ml.progress import duration


class Command(base.ConsoleCommand):
    help = "Show the work that is waiting or running, and why any has failed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_json_option(parser)

    def handle(self, *args: Any, json: bool, **options: Any) -> None:
        prepare_database()
        if not (found := job_group_statuses()):
            self.log("No job is waiting, running or failed.")
        for status in found:
            message = "\n  ".join([_summary_line(status), *status.errors])
            self.print_result(message, asdict(status), as_json=json)


def _summary_line(status: JobGroupStatus) -> str:
    total = status.queued + status.running + status.done + status.failed
    details = [f"{status.done} of {total} jobs done"]
    if status.failed:
        details.append(f"{status.failed} failed")
    if status.running:
        details.append(f"running on {' and '.join(status.workers)}")
    if status.seconds_left is not None:
        details.append(f"about {duration(status.seconds_left)} left")
    return ": ".join(filter(None, [status.study, status.title, ", ".join(details)]))
