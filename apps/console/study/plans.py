"""The actions of `study` that register an analysis plan, and amend it."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from apps.fieldwork.preregistration import preregistration_files, preregistration_warnings
from apps.results.amendments import amendment_reword, analysis_amend
from apps.results.planning import dimensions_of, from_preset
from apps.results.records import outline_of, setup_of
from apps.studies.models import Study
from ml.errors import InputError
from ml.results.departures import AMENDABLE, amendment_sentences
from ml.results.files import write_files
from ml.stats.presets import PRESETS

from ..base import ACTOR, CommandResult, ConsoleCommand
from ..options.aims import add_aim_options, aim_from_options
from ..options.numbers import int_between
from ..options.plans import add_plan_options

ACTIONS = ("prereg", "amend")


def add_actions(add: Callable[[str, str], ArgumentParser]) -> None:
    registering = add("prereg", "write a preregistration, and a pack for an ethics board")
    registering.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_aim_options(registering)
    registering.add_argument("--preset", choices=PRESETS, help="use a published study's variances")
    amending = add("amend", "change an open study's analysis, or record a departure from its plan")
    amending.add_argument(
        "--reason", required=True, help="the reason, which the methods paragraph will quote"
    )
    add_plan_options(amending, is_amendment=True)
    amending.add_argument(
        "--by", action="append", metavar="NAME", help="a question by which to report subgroups"
    )
    amending.add_argument(
        "--correct",
        type=int_between(1, 10**6),
        metavar="N",
        help="only correct the reason of the Nth amendment",
    )
    amending.add_argument(
        "--without",
        action="append",
        default=[],
        choices=("primary", "equivalence", "by"),
        help="a key to remove from the plan",
    )


def run_action(
    command: ConsoleCommand, action: str, study: Study, options: dict[str, Any]
) -> CommandResult:
    if action == "amend":
        return _amend(study, options)
    aim, spread = aim_from_options(options), None
    if options["preset"]:
        spread, notes = from_preset(options["preset"], dimensions_of(setup_of(study)), aim)
        command.log_notes(notes)
    paths = write_files(preregistration_files(study, aim, spread), options["out"])
    command.log_notes(preregistration_warnings(study))
    return "\n".join(map(str, paths)), {"files": list(map(str, paths))}


def _amend(study: Study, options: dict[str, Any]) -> CommandResult:
    changes: dict[str, Any] = {
        key: None if key == "equivalence" else [] for key in options["without"]
    }
    given, number = {key: options[key] for key in AMENDABLE if options[key]}, options["correct"]
    if both := sorted(changes.keys() & given.keys()):
        raise InputError(f"Give --{both[0]} or --without {both[0]}, not both.")
    if number and (changes or given):
        raise InputError("--correct changes only a reason. Make a new amendment for the rest.")
    if number:
        changed = amendment_reword(study, number, reason=options["reason"])
    else:
        changed = analysis_amend(study, changes | given, reason=options["reason"], by=ACTOR)
    stated = amendment_sentences(outline_of(study))[(number or 0) - 1]
    lead = "The methods paragraph now says" if changed else "The methods paragraph already says"
    return f"{lead}: {stated}", {"slug": study.slug, "changed": changed, "amendment": stated}
