from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from apps.console import base
from apps.jobs.selectors import Standing, standings
from apps.server.database import prepare_database
from ml.progress import duration


class Command(base.Command):
    help = "Show the work that is waiting or running, and why any has failed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_json(parser)

    def handle(self, *args: Any, json: bool, **options: Any) -> None:
        prepare_database()
        if not (found := standings()):
            self.say("No job is waiting, running or failed.")
        for standing in found:
            words = "\n  ".join([_line(standing), *standing.errors])
            self.report(words, asdict(standing), as_json=json)


def _line(standing: Standing) -> str:
    total = standing.queued + standing.running + standing.done + standing.failed
    facts = [f"{standing.done} of {total} jobs done"]
    if standing.failed:
        facts.append(f"{standing.failed} failed")
    if standing.running:
        facts.append(f"running on {' and '.join(standing.workers)}")
    if standing.seconds_left is not None:
        facts.append(f"about {duration(standing.seconds_left)} left")
    return ": ".join(filter(None, [standing.study, standing.title, ", ".join(facts)]))
