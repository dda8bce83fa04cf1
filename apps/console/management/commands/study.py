import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.console import base
from apps.console.base import CommandResult
from apps.console.endpoint import add_estimate_option
from apps.console.options.aims import add_aim_options
from apps.console.study import (
    fieldwork,
    follow_ups,
    links,
    new,
    pilots,
    plans,
    previews,
    rehearsals,
    results,
)
from apps.console.study.building import build, estimate, summary
from apps.jobs.services import jobs_cancel
from apps.recruiting.links import entry_link
from apps.server.database import prepare_database
from apps.studies.models import Study
from apps.studies.services import study_get, study_open
from ml.pages.phrases import PHRASES


class Command(base.ConsoleCommand):
    help = "Start a study from a template, build it, run it, or export its results."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def add(name: str, help: str) -> ArgumentParser:
            action = actions.add_parser(name, help=help)
            action.add_argument("slug", metavar="SLUG")
            base.add_json_option(action)
            return action

        new.add_action(actions)
        previews.add_action(actions)
        building = actions.add_parser("build", help="train, explain and write the questionnaires")
        building.add_argument("file", type=Path, metavar="FILE")
        building.add_argument("--open", action="store_true", help="let annotators in when done")
        add_estimate_option(building, "only check the file, and estimate the time and the calls")
        base.add_project_option(building)
        add_aim_options(building)
        base.add_json_option(building)
        add("cancel", "stop a build, and keep its finished work")
        add("edits", "list the follow-ups that a language model wrote")
        add("open", "let annotators in, and freeze the study")
        pilots.add_options(add("pilot", "have a language model take the questionnaires"))
        rehearsals.add_options(add("rehearse", "have scripts answer a copy, marked as simulated"))
        plans.add_actions(add)
        fieldwork.add_actions(add)
        links.add_options(add("links", "issue personal links, or write earlier ones again"))
        results.add_actions(actions, add)
        base.add_json_option(
            actions.add_parser("phrases", help="print all that annotators read, as TOML")
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        self.print_result(*self._run_action(action, options), as_json=options["json"])

    def _run_action(self, action: str, options: dict[str, Any]) -> CommandResult:
        if action == "new":
            return new.run_action(options["template"], options["folder"])
        if action == "preview":
            return previews.run_action(options)
        if action == "phrases":
            lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in PHRASES.items())
            return "\n".join(["[phrases]", *lines]), PHRASES
        if action == "build" and options["estimate"]:
            return estimate(options["file"])
        if action == "build":
            study = build(self, options["file"], options["project"])
            self.log(f"\n{results.audit(study.slug, options)[0]}\n\n")
            return _describe(study, opening=options["open"])
        prepare_database(needs_key=action == "links")
        if action in results.ACTIONS:
            return results.run_action(self, action, options)
        slug = options["slug"]
        if action == "cancel":
            cancelled = jobs_cancel(slug)
            message = f"{slug}: {cancelled} job(s) cancelled. Building again resumes."
            return message, {"slug": slug, "cancelled": cancelled}
        study = study_get(slug)
        if action == "open":
            return _describe(study, opening=True)
        if action == "edits":
            return follow_ups.run_action(study)
        if action == "links":
            return links.run_action(self, study, options)
        if action == "pilot":
            return pilots.run_action(self, study, options)
        if action == "rehearse":
            return rehearsals.run_action(study, options)
        if action in plans.ACTIONS:
            return plans.run_action(self, action, study, options)
        return fieldwork.run_action(action, study, options)


def _describe(study: Study, *, opening: bool) -> CommandResult:
    if opening:
        study_open(study)
    data, slug, link = summary(study), study.slug, entry_link(study, base.origin())
    states = {
        "open": "It is open. `secondguess serve` serves it.",
        "unopened": f"It is not open yet. To open it, run: secondguess study open {slug}",
    }
    accuracy = ""
    if study.model_accuracy is not None:
        accuracy = (
            f" The model is right on {study.model_accuracy:.1%} of {study.evaluated_rows:,} rows."
        )
    lines = [
        f"{slug}: {data['seats']} seats.{accuracy}",
        f"Annotator link: {link}"
        if link
        else f"For its links, run: secondguess study links {slug}",
        states.get(
            study.state, f"It is {study.state}. To undo that: secondguess study resume {slug}"
        ),
    ]
    return "\n".join(lines), data
