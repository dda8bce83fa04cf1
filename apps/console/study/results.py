"""The actions of `study` that audit, export, import and combine results."""

from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apps.accounts.models import Project
from apps.accounts.projects import project_get
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from apps.results.planning import review_design
from apps.results.records import record_of, setup_of, source_get
from apps.results.selectors import scoring_notes
from apps.studies.models import Study
from ml.conditions import abbreviations_spelt_out
from ml.errors import InputError, errors_about
from ml.results.combining import combined_files
from ml.results.files import write_files

from .. import base
from ..base import CommandResult
from ..options.aims import add_aim_options, aim_from_options

ACTIONS = ("audit", "export", "bundle", "import", "combine")


def add_actions(actions: Any, add: Callable[[str, str], ArgumentParser]) -> None:
    add_aim_options(
        add(
            "audit",
            "show the study's power and cost, and check for ceiling effects, leakage and "
            "unfaithful explanations",
        )
    )
    exporting = add("export", "write the answers, the tables and the figures")
    add("bundle", "write the study and its answers as one ZIP file for reviewers").add_argument(
        "--out", type=Path, required=True, metavar="FILE"
    )
    importing = actions.add_parser("import", help="import a bundle, and recompute its tables")
    importing.add_argument("file", type=Path, metavar="FILE")
    importing.add_argument("--slug", help="a new short name for the imported study")
    base.add_project_option(importing)
    combining = actions.add_parser(
        "combine", help="write one table that compares conditions across studies"
    )
    combining.add_argument("slugs", nargs="+", metavar="SLUG")
    for action in (exporting, combining):
        action.add_argument("--out", type=Path, required=True, metavar="DIR")
    for action in (importing, combining):
        base.add_json_option(action)


def run_action(command: base.ConsoleCommand, action: str, options: dict[str, Any]) -> CommandResult:
    if action == "import":
        return _import(options["file"], options["slug"], project_get(options["project"]))
    if action == "audit":
        return audit(options["slug"], options)
    out = options["out"]
    if action == "combine":
        records = [record_of(source_get(slug)) for slug in dict.fromkeys(options["slugs"])]
        paths = write_files(combined_files(records), out)
    else:
        files = files_of(source := source_get(options["slug"]))
        if action == "bundle":
            files, out = {out.name: files["bundle.zip"]}, out.parent
        paths = write_files(files, out)
        command.log_notes(scoring_notes(source) if isinstance(source, Study) else [])
    return "\n".join(map(str, paths)), {"files": list(map(str, paths))}


def audit(slug: str, options: dict[str, Any]) -> CommandResult:
    setup = setup_of(source_get(slug))
    review = review_design(setup, aim_from_options(options))
    findings = review.findings()
    paragraphs = ["Warning: " * each.is_warning + each.words for each in findings]
    message = "\n\n".join(filter(None, [*paragraphs, abbreviations_spelt_out(setup.conditions)]))
    warnings = [each.words for each in findings if each.is_warning]
    return message, {
        "slug": slug,
        "audits": list(map(asdict, review.audits)),
        "warnings": warnings,
        "faithfulness": list(map(asdict, review.faithfulness_audits)),
        "rationale_agreement": list(map(asdict, setup.rationale_agreement)),
    }


def _import(path: Path, slug: str | None, project: Project) -> CommandResult:
    with errors_about(path):
        try:
            with path.open("rb") as file:
                study, outcome = bundle_import(file, project=project, slug=slug)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}.") from None
    data = {"slug": study.slug, "reproduced": outcome.is_same}
    return f"{study.slug} is imported. {outcome}", data
