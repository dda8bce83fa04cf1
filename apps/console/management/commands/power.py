from argparse import ArgumentParser
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.console import base
from apps.console.options.aims import add_aim_options, aim_from_options, money_amount
from apps.console.options.answers import add_format_options, format_from_options
from apps.console.options.numbers import int_between, proportion
from apps.results.planning import dimensions_of, from_pilot
from apps.results.records import record_of, setup_of, source_get
from apps.server.database import prepare_database
from ml.data.answers import read_responses
from ml.data.limits import MAX_ANNOTATORS, MAX_CONDITIONS
from ml.errors import errors_about
from ml.results.forecast import Dimensions, forecast
from ml.stats.power import StandardDeviations
from ml.study.loading import load_study
from ml.study.plan import make_plan
from ml.study.workload import planned_workload

_COUNT_OPTIONS = {
    "annotators": (MAX_ANNOTATORS, "people in each condition"),
    "items": (100_000, "items for each person"),
    "conditions": (MAX_CONDITIONS, "conditions, of which every pair is compared"),
    "questions": (2, "questionnaires"),
}
_VARIANCE_COMPONENTS = ("annotator", "annotator_by_condition", "item_by_condition", "residual")


class Command(base.ConsoleCommand):
    help = "Show what a design can detect, how many people a gain needs, and what they cost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", nargs="?", metavar="STUDY", help="a study file, or a slug")
        for name, (maximum, help) in _COUNT_OPTIONS.items():
            help = f"{help}; default: the study's, or {getattr(Dimensions, name)}"
            parser.add_argument(f"--{name}", type=int_between(1, maximum), metavar="N", help=help)
        parser.add_argument("--minutes", type=money_amount, help="that each person takes")
        parser.add_argument("--within", action="store_true", help="each person has every condition")
        add_aim_options(parser)
        parser.add_argument("--pilot", metavar="FILE_OR_SLUG", help="take the variances from it")
        for component in _VARIANCE_COMPONENTS:
            flag = f"--sd-{component.replace('_', '-')}"
            parser.add_argument(
                flag,
                type=proportion,
                metavar="SD",
                help=f"default: {getattr(StandardDeviations, component)}",
            )
        base.add_json_option(parser)
        add_format_options(parser)

    def handle(self, *args: Any, study: str | None, pilot: str | None, **options: Any) -> None:
        design = _design(study) if study else Dimensions()
        if options["items"]:
            scale = options["items"] / design.items
            design = replace(design, minutes=design.minutes * scale, bonus=design.bonus * scale)
        given = {
            name: options[name] for name in [*_COUNT_OPTIONS, "minutes", "within"] if options[name]
        }
        design = replace(design, **given)
        spread = self._pilot_components(pilot, options, design) if pilot else None
        overrides = {
            component: sd
            for component in _VARIANCE_COMPONENTS
            if (sd := options[f"sd_{component}"]) is not None
        }
        if not pilot and not overrides:
            self.log("Note: this assumes typical variances. To use a pilot's, add --pilot.")
        found = forecast(
            design,
            aim_from_options(options),
            replace(spread or design.typical_deviations, **overrides),
        )
        if not options["json"]:
            self.stdout.write("\n".join(found.sentences()))
            return
        self.print_json(
            asdict(design)
            | {"seats": design.seats, "cost": found.aim.cost(design), "gain": found.aim.gain}
            | asdict(found.alone)
            | {"corrected": asdict(found.corrected), "score": found.spread.score}
            | {
                "sd": {
                    component: getattr(found.spread, component)
                    for component in _VARIANCE_COMPONENTS
                }
            }
        )

    def _pilot_components(
        self, pilot: str, options: dict[str, Any], design: Dimensions
    ) -> StandardDeviations:
        notes: list[str] = []
        if _is_file(pilot):
            answer_format = format_from_options(options)
            responses = read_responses([Path(pilot)], answer_format, notes, settings.LIBRARY)
        else:
            prepare_database()
            responses = record_of(source_get(pilot)).responses
        with errors_about(Path(pilot)):
            spread, caveats = from_pilot(responses, within=design.within or design.change)
        self.log_notes(notes + caveats)
        return spread


def _is_file(name: str) -> bool:
    """Return whether an argument names a file rather than a slug, which has no dot or slash."""
    return "." in name or "/" in name or Path(name).is_file()


def _design(study: str) -> Dimensions:
    if not _is_file(study):
        prepare_database()
        return dimensions_of(setup_of(source_get(study)))
    plan = make_plan(load_study(Path(study), settings.LIBRARY))
    return Dimensions.of(
        plan.protocol, planned_workload(plan).minutes, has_outcome=plan.study.file.has_outcome
    )
