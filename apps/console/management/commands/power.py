from argparse import ArgumentParser
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from apps.console import base
from apps.console.options.aims import add_aim, aim_of, amount
from apps.console.options.answers import add_format, format_of
from apps.console.options.numbers import share, whole
from apps.results.advice import dimensions_of, from_pilot
from apps.results.records import record_of, setup_of, source_get
from apps.server.database import prepare_database
from ml.data.answers import read_responses
from ml.data.limits import MOST_ANNOTATORS, MOST_CONDITIONS
from ml.errors import about
from ml.results.forecast import Dimensions, forecast
from ml.stats.power import Spread
from ml.study.loading import load_study
from ml.study.plan import make_plan

_COUNTS = {
    "annotators": (MOST_ANNOTATORS, "people in each condition"),
    "items": (100_000, "items for each person"),
    "conditions": (MOST_CONDITIONS, "conditions, of which every pair is compared"),
    "questions": (2, "questionnaires"),
}
_PARTS = ("annotator", "annotator_by_condition", "item_by_condition", "residual")


class Command(base.ConsoleCommand):
    help = "Show what a design can detect, how many people a gain needs, and what they cost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", nargs="?", metavar="STUDY", help="a study file, or a slug")
        for name, (most, help) in _COUNTS.items():
            help = f"{help}; default: the study's, or {getattr(Dimensions, name)}"
            parser.add_argument(f"--{name}", type=whole(1, most), metavar="N", help=help)
        parser.add_argument("--minutes", type=amount, help="that each person takes")
        parser.add_argument("--within", action="store_true", help="each person has every condition")
        add_aim(parser)
        parser.add_argument("--pilot", metavar="FILE_OR_SLUG", help="take the variances from it")
        for part in _PARTS:
            flag = f"--sd-{part.replace('_', '-')}"
            parser.add_argument(
                flag, type=share, metavar="SD", help=f"default: {getattr(Spread, part)}"
            )
        base.add_json(parser)
        add_format(parser)

    def handle(self, *args: Any, study: str | None, pilot: str | None, **options: Any) -> None:
        design = _design(study) if study else Dimensions()
        if options["items"]:
            design = replace(design, minutes=design.minutes * options["items"] / design.items)
        given = {name: options[name] for name in [*_COUNTS, "minutes", "within"] if options[name]}
        design = replace(design, **given)
        spread = self._spread(pilot, options, design) if pilot else Spread()
        parts = {part: sd for part in _PARTS if (sd := options[f"sd_{part}"]) is not None}
        if not pilot and not parts:
            self.say("Note: this assumes typical variances. To use a pilot's, add --pilot.")
        found = forecast(design, aim_of(options), replace(spread, **parts))
        if not options["json"]:
            self.stdout.write("\n".join(found.sentences()))
            return
        self.emit(
            asdict(design)
            | {"seats": design.seats, "cost": found.aim.cost(design), "gain": found.aim.gain}
            | asdict(found.alone)
            | {"corrected": asdict(found.corrected), "score": found.spread.score}
            | {"sd": {part: getattr(found.spread, part) for part in _PARTS}}
        )

    def _spread(self, pilot: str, options: dict[str, Any], design: Dimensions) -> Spread:
        notes: list[str] = []
        if _is_file(pilot):
            responses = read_responses([Path(pilot)], format_of(options), notes)
        else:
            prepare_database()
            responses = record_of(source_get(pilot)).responses
        with about(Path(pilot)):
            spread, caveats = from_pilot(responses, within=design.within or design.change)
        self.say_notes(notes + caveats)
        return spread


def _is_file(name: str) -> bool:
    """A slug has no dot or slash."""
    return "." in name or "/" in name or Path(name).is_file()


def _design(study: str) -> Dimensions:
    if not _is_file(study):
        prepare_database()
        return dimensions_of(setup_of(source_get(study)))
    plan = make_plan(load_study(Path(study)))
    return Dimensions.of(plan.protocol, plan.workload.minutes)
