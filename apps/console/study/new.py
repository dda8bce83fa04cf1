"""The action `study new`, which lists the templates or writes one. It needs no database."""

import shlex
from pathlib import Path
from typing import Any

from ml.errors import InputError
from ml.study.templates import STUDY_FILE, get_template, list_templates

from .. import base
from ..base import CommandResult


def add_action(actions: Any) -> None:
    action = actions.add_parser("new", help="list the templates, or write one with sample data")
    action.add_argument(
        "template",
        nargs="?",
        metavar="TEMPLATE",
        help="the template to write; omit it to list the templates",
    )
    action.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="the folder to write to, which also names the study",
    )
    base.add_json_option(action)


def run_action(name: str | None, folder: Path | None) -> CommandResult:
    if name is None:
        return _listing()
    template = get_template(name)
    if folder is None:
        raise InputError(
            f"Name a folder to write the study in, as in: secondguess study new {name} my-study"
        )
    paths = list(map(str, template.write(folder)))
    command = shlex.join(["secondguess", "study", "build", str(folder / STUDY_FILE)])
    lines = [
        *paths,
        "",
        "The sample data is model-written. Replace it before you collect answers to publish.",
        f"To build the study, run: {command}",
    ]
    return "\n".join(lines), {"slug": template.slug_for(folder), "files": paths}


def _listing() -> CommandResult:
    templates = list_templates()
    names = [template.name for template in templates]
    width = max(map(len, names)) + 2
    lines = [f"{template.name:{width}}{template.summary}" for template in templates]
    lines += ["", "To write one, run: secondguess study new TEMPLATE DIR"]
    return "\n".join(lines), {"templates": names}
