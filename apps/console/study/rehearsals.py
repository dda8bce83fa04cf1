"""`study rehearse`, which has scripts answer a copy of a study."""

from argparse import ArgumentParser
from typing import Any

from django.urls import reverse

from apps.rehearsals.services import MAX_SEED, rehearsal_create
from apps.studies.models import Study
from ml.data.limits import MAX_ANNOTATORS
from ml.rehearsal.gains import parse_gains

from ..base import CommandResult, origin
from ..options.numbers import int_between
from .building import summary


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--gain",
        action="append",
        default=[],
        metavar="CONDITION=X",
        help="a gain to simulate, as 0.1 or as 10 percentage points; repeat for each condition "
        "that has one",
    )
    parser.add_argument(
        "--seed", type=int_between(0, MAX_SEED), default=0, metavar="N", help="default: 0"
    )
    parser.add_argument(
        "--annotators",
        type=int_between(1, MAX_ANNOTATORS),
        metavar="N",
        help="the number of simulated annotators in each questionnaire; default: the study's seats",
    )


def run_action(study: Study, options: dict[str, Any]) -> CommandResult:
    rehearsal = rehearsal_create(
        study,
        gains=parse_gains(options["gain"], study.protocol.conditions),
        seed=options["seed"],
        annotators=options["annotators"],
    )
    slug, data = rehearsal.study.slug, summary(rehearsal.study)
    lines = [
        f"{slug}: {data['seats']:,} simulated annotator(s) answered a copy of {study.slug}, with "
        f"{rehearsal.gains_phrase}.",
        "The answers are simulated, and are not evidence about people.",
        f"Results: {origin()}{reverse('results:study', args=[slug])}",
        f"For its tables, run: secondguess study export {slug} --out DIR",
    ]
    return "\n".join(lines), data
