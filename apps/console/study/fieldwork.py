"""The actions of `study` that run an open study."""

from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

from apps.annotate.quality import annotator_exclude, annotator_include
from apps.annotate.selectors import QuestionnaireProgress, annotator_get, progress_of
from apps.annotate.silent_arrivals import silent_arrivals_clear
from apps.fieldwork.checklist import checklist_text
from apps.fieldwork.seats import seats_change
from apps.fieldwork.services import admission_change, reason_change
from apps.recruiting.links import entry_link
from apps.recruiting.payments import payments_csv
from apps.results.looks import look_notice
from apps.studies.models import Study
from ml.conditions import abbreviations_spelt_out
from ml.data.limits import MAX_ANNOTATORS
from ml.folders import writing_to

from ..base import ACTOR, CommandResult, origin
from ..options.numbers import int_between


def add_actions(add: Callable[[str, str], ArgumentParser]) -> None:
    add("status", "show the progress of each questionnaire")
    add("pause", "stop admitting new annotators for now")
    add("resume", "admit new annotators again")
    add("close", "end recruiting; annotators who have started can finish")
    add("clear", "free the seats of annotators who have joined but not answered")
    add("seats", "add seats, or remove unused ones").add_argument(
        "--each",
        type=int_between(1, MAX_ANNOTATORS),
        required=True,
        metavar="N",
        help="the new total for each question and condition",
    )
    excluding = add("exclude", "exclude an annotator from the scores, and free their seat")
    rewording = add("reason", "change the reason of an exclusion, which reviewers will read")
    for action in (excluding, rewording, add("include", "undo an exclusion")):
        action.add_argument("annotator", metavar="ANNOTATOR", help="a pseudonym or platform id")
    for action in (excluding, rewording):
        action.add_argument("--reason", required=True)
    paying = add("payments", "write the file of participant ids, for paying annotators")
    paying.add_argument("--out", type=Path, required=True, metavar="FILE")


def run_action(action: str, study: Study, options: dict[str, Any]) -> CommandResult:
    match action:
        case "status":
            return _status_table(study) + checklist_text(study), _status(study)
        case "seats":
            return seats_change(study, options["each"]), _status(study)
        case "clear":
            return silent_arrivals_clear(study), _status(study)
        case "exclude" | "include":
            return _set_exclusion(study, options["annotator"], options.get("reason"))
        case "reason":
            annotator = annotator_get(study, options["annotator"])
            return reason_change(annotator, options["reason"]), {"annotator": annotator.pseudonym}
        case "payments":
            return _write(options["out"], payments_csv(study))
    return admission_change(study, action), _status(study)


def _status(study: Study) -> dict[str, Any]:
    cells = [asdict(cell) for cell in progress_of(study)]
    link = entry_link(study, origin())
    return {"slug": study.slug, "state": study.state, "cells": cells, "link": link}


def _status_table(study: Study) -> str:
    rows = [
        [field.name for field in fields(QuestionnaireProgress)],
        *map(astuple, progress_of(study)),
    ]
    width = max(len(row[1]) for row in rows)
    lines = (f"{a:16}{b:{width}}" + "".join(f"{n:>10}" for n in counts) for a, b, *counts in rows)
    heading = f"{study.slug} is {study.state}. {look_notice(study)}".strip()
    key = abbreviations_spelt_out(row[1] for row in rows[1:])
    return "\n".join(filter(None, [heading, *lines, key]))


def _set_exclusion(study: Study, name: str, reason: str | None) -> CommandResult:
    annotator = annotator_get(study, name)
    if reason is None:
        changed, state = annotator_include(annotator, by=ACTOR), "included"
    else:
        changed, state = annotator_exclude(annotator, reason=reason, by=ACTOR), "excluded"
    data = {"annotator": annotator.pseudonym, "excluded": reason is not None, "changed": changed}
    return f"{annotator} is {'now' if changed else 'already'} {state}.", data


def _write(path: Path, content: bytes) -> CommandResult:
    with writing_to(path.parent):
        path.touch(mode=0o600)
        path.write_bytes(content)
    return str(path), {"files": [str(path)]}
