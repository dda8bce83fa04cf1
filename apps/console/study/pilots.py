"""The `study pilot` action, in which a language model takes a study."""

import os
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from apps.jobs.waiting import JobCancelled, JobFailed
from apps.pilots.models import Pilot
from apps.pilots.selectors import report_of
from apps.pilots.services import (
    DEFAULT_MODEL,
    failures_reopen,
    pilot_calls,
    pilot_delete,
    pilot_get,
    pilot_run,
    pilot_stop,
)
from apps.studies.models import Study
from ml.errors import InputError
from ml.folders import check_writable
from ml.pilot.report import ANSWERED_BY
from ml.results.files import write_files
from ml.results.plain import terminal

from ..base import CommandResult, ConsoleCommand
from ..endpoint import add_estimate_option, announce, estimate_result
from ..stages import stage


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="DIR_OR_NAME",
        help=f"the language model to use; default: {DEFAULT_MODEL}, or the endpoint's model",
    )
    parser.add_argument(
        "--endpoint", action="store_true", help="use the endpoint at SECONDGUESS_LLM_URL"
    )
    parser.add_argument(
        "--afresh", action="store_true", help="discard the model's earlier replies, and start again"
    )
    add_estimate_option(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write the scores and replies to this folder"
    )


def run_action(command: ConsoleCommand, study: Study, options: dict[str, Any]) -> CommandResult:
    at_endpoint, named, out = options["endpoint"], options["model"], options["out"]
    source = (
        (named or settings.LLM_MODEL) if at_endpoint else _resolve_model(named or DEFAULT_MODEL)
    )
    if options["estimate"]:
        # No pilot has the empty name, so with --afresh every prompt is counted.
        counted = "" if options["afresh"] else source
        return estimate_result(pilot_calls(study, counted) if at_endpoint else None)
    if out:
        check_writable(out)
    if options["afresh"]:
        pilot_delete(pilot_get(study, source, at_endpoint=at_endpoint))
    _run(command, pilot := pilot_get(study, source, at_endpoint=at_endpoint))
    report = report_of(pilot)
    paths, tables = write_files(report.files(), out) if out else [], report.tables()
    data: dict[str, Any] = {
        "slug": study.slug,
        "answered_by": ANSWERED_BY,
        "model": pilot.model,
        "scores": list(map(asdict, report.scores())),
        "unparsed": sum(count for _, count in report.unparsed()),
        "files": list(map(str, paths)),
    }
    return "\n\n".join([terminal(tables), *tables[0].notes, *data["files"]]), data


def _resolve_model(name: str) -> str:
    if (folder := Path(os.path.expanduser(name))).is_dir():
        return str(folder.resolve())
    if name.startswith((".", "/", "~")):
        raise InputError(f"--model: there is no folder {name!r}.")
    return name


def _run(command: ConsoleCommand, pilot: Pilot) -> None:
    failures_reopen(pilot)
    if settings.REDIS_URL and not pilot.is_done:
        from apps.jobs.broker import check_reachable

        check_reachable()
        command.log("REDIS_URL is set, so the work goes to `secondguess worker`.")
    try:
        announce(command, pilot_calls(pilot.study, pilot.source) if pilot.at_endpoint else None)
        with stage(f"Asking {pilot.model}") as progress:
            pilot_run(pilot, progress)
    except (JobFailed, JobCancelled) as error:
        raise CommandError(f"{error} Run the command again to resume.") from None
    finally:
        # Otherwise workers would go on sending paid requests after a failure or Ctrl-C.
        pilot_stop(pilot)
        if not pilot.replies.filter(is_given=True).exists():
            pilot.delete()
