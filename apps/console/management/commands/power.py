from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import tomli_w
from django.conf import settings

from apps.console import base
from apps.console.options.aims import add_aim_options, aim_from_options, money_amount
from apps.console.options.answers import add_format_options, format_from_options
from apps.console.options.numbers import int_between, proportion
from apps.results.planning import dimensions_of, from_pilot, from_preset, space_of
from apps.results.records import record_of, setup_of, source_get
from apps.server.database import prepare_database
from ml.data.answers import read_responses
from ml.data.limits import MAX_ANNOTATORS, MAX_CONDITIONS
from ml.errors import InputError, errors_about
from ml.results.cheapest import DesignSpace, Proposal, cheapest_designs, no_design_reason
from ml.results.forecast import Aim, Dimensions, Forecast, forecast
from ml.results.wording import join_words, points_of
from ml.stats.power import StandardDeviations
from ml.stats.presets import PRESETS
from ml.study.loading import load_study
from ml.study.plan import make_plan
from ml.study.workload import planned_lengths

_COUNT_OPTIONS = {
    "annotators": (MAX_ANNOTATORS, "the number of annotators in each condition"),
    "items": (100_000, "the number of items for each annotator"),
    "conditions": (MAX_CONDITIONS, "the number of conditions, of which every pair is compared"),
    "questions": (2, "questionnaires"),
}
_VARIANCE_COMPONENTS = ("annotator", "annotator_by_condition", "item_by_condition", "residual")


class Command(base.ConsoleCommand):
    help = "Compute a design's statistical power, required sample size and cost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", nargs="?", metavar="STUDY", help="a study file, or a slug")
        for name, (maximum, help) in _COUNT_OPTIONS.items():
            help = f"{help}; default: the study's, or {getattr(Dimensions, name)}"
            parser.add_argument(f"--{name}", type=int_between(1, maximum), metavar="N", help=help)
        parser.add_argument(
            "--minutes", type=money_amount, help="the minutes that each annotator takes"
        )
        parser.add_argument(
            "--within",
            action="store_true",
            help="use a within-subjects design, in which each annotator sees every condition",
        )
        add_aim_options(parser)
        parser.add_argument(
            "--cheapest",
            action="store_true",
            help="search for the cheapest design that reaches the target power",
        )
        source = parser.add_mutually_exclusive_group()
        source.add_argument(
            "--pilot", metavar="FILE_OR_SLUG", help="estimate the variances from this pilot study"
        )
        source.add_argument("--preset", choices=PRESETS, help="use a published study's variances")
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

    def handle(self, *args: Any, study: str | None, cheapest: bool, **options: Any) -> None:
        fixed = [name for name in (*_COUNT_OPTIONS, "within") if options[name]]
        if cheapest and not study:
            raise InputError("--cheapest needs STUDY, which is a study file or a slug.")
        if cheapest and fixed:
            raise InputError(
                f"--cheapest keeps the study's conditions and questions, and chooses the rest. "
                f"Leave --{fixed[0]} out."
            )
        space, design = _study(study) if study else (None, Dimensions())
        pace = (options["minutes"] or design.minutes) / design.minutes
        design, aim = _with_options(design, options), aim_from_options(options)
        found = forecast(design, aim, self._spread(design, aim, options))
        lines, values = found.sentences(), _values(found)
        if space and cheapest:
            proposals = cheapest_designs(replace(space, pace=pace), aim, found.spread)
            lines += (
                _proposal_lines(proposals, aim) if proposals else [no_design_reason(space, aim)]
            )
            designs = list(map(_proposal_values, proposals))
            values |= {"cheapest": next(iter(designs), None), "alternatives": designs[1:]}
        self.print_result("\n".join(lines), values, as_json=options["json"])

    def _spread(self, design: Dimensions, aim: Aim, options: dict[str, Any]) -> StandardDeviations:
        spread = design.typical_deviations
        overrides = {
            component: sd
            for component in _VARIANCE_COMPONENTS
            if (sd := options[f"sd_{component}"]) is not None
        }
        if options["pilot"]:
            spread = self._pilot_components(options["pilot"], options, design)
        elif options["preset"]:
            spread, notes = from_preset(options["preset"], design, aim)
            self.log_notes(notes)
        elif not overrides:
            self.log_notes(
                [
                    "these figures assume typical variances. To use those of a pilot study, add "
                    "--pilot."
                ]
            )
        return replace(spread, **overrides)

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


def _with_options(design: Dimensions, options: dict[str, Any]) -> Dimensions:
    if options["items"]:
        scale = options["items"] / design.items
        design = replace(design, minutes=design.minutes * scale, bonus=design.bonus * scale)
    if options["conditions"]:
        design = replace(design, primary=0)
    given = [name for name in [*_COUNT_OPTIONS, "minutes", "within"] if options[name]]
    return replace(design, **{name: options[name] for name in given})


def _values(found: Forecast) -> dict[str, Any]:
    design, sds = found.design, {name: getattr(found.spread, name) for name in _VARIANCE_COMPONENTS}
    return (
        asdict(design)
        | {"seats": design.seats, "cost": found.cost, "gain": found.aim.gain}
        | asdict(found.alone)
        | {"corrected": asdict(found.corrected), "score": found.spread.score, "sd": sds}
    )


def _is_file(name: str) -> bool:
    """Return whether an argument names a file rather than a slug, which has no dot or slash."""
    return "." in name or "/" in name or Path(name).is_file()


def _study(name: str) -> tuple[DesignSpace, Dimensions]:
    if not _is_file(name):
        prepare_database()
        setup = setup_of(source_get(name))
        return space_of(setup), dimensions_of(setup)
    plan = make_plan(load_study(Path(name), settings.LIBRARY))
    lengths, rows = planned_lengths(plan), len(plan.study.items)
    space = DesignSpace(plan.study.file, list(plan.conditions), lengths, rows)
    return space, space.dimensions()


def _proposal_values(proposal: Proposal) -> dict[str, Any]:
    values, size = asdict(proposal), proposal.dimensions
    del values["dimensions"]
    return values | {"seats": size.seats, "minutes": size.minutes}


def _proposal_lines(proposals: list[Proposal], aim: Aim) -> Iterator[str]:
    yield f"\nThe cheapest designs with {aim.power:.0%} power for a gain of {points_of(aim.gain)}:"
    for number, each in enumerate(proposals, 1):
        yield f"\n{number}. {each.summary} Cost: {each.cost:,.2f}. Power: {each.power:.0%}."
        yield from (f"   - {loss}" for loss in each.gives_up)
        yield "   In [design], set:"
        yield from (f"     {line}" for line in tomli_w.dumps(each.design).splitlines())
        if each.dropped:
            yield f"   Remove {join_words(each.dropped)}, if the file has such a key."
