"""`study preview`: annotators' pages of a study that is not built, as HTML files."""

from argparse import _SubParsersAction
from pathlib import Path
from typing import Any

from apps.builder.preview import StudyPreview
from apps.console import base
from apps.console.base import CommandResult
from ml.errors import InputError
from ml.folders import writing_to


def add_action(actions: _SubParsersAction) -> None:
    parser = actions.add_parser("preview", help="write an annotator's page without building")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write CONDITION.html files here")
    parser.add_argument("--condition", action="append", metavar="NAME", help="default: every one")
    parser.add_argument("--question", metavar="NAME", help="the main question; default: the first")
    parser.add_argument("--page", metavar="NAME", help="such as consent; default: an item")
    base.add_json_option(parser)


def run_action(options: dict[str, Any]) -> CommandResult:
    if not ((folder := options["out"]) or options["json"]):
        raise InputError("Give --out DIR to write the pages as files, or --json to print them.")
    preview, previews = StudyPreview.of_file(options["file"]), list[dict[str, Any]]()
    for name in options["condition"] or preview.conditions:
        questionnaire = preview.questionnaire(name, options["question"], same_items=True)
        page = options["page"] or questionnaire.default_page
        previews.append(
            {
                "condition": name,
                "title": preview.conditions[name],
                "question": questionnaire.question,
                "page": page,
                "pages": questionnaire.pages,
                "html": questionnaire.html(page, standalone=True),
            }
        )
    if not folder:
        return "", {"previews": previews}
    paths = [folder / f"{each['condition']}.html" for each in previews]
    with writing_to(folder):
        for path, each in zip(paths, previews, strict=True):
            path.write_text(each["html"], "utf-8")
    lines = [*map(str, paths), f"--page can be: {', '.join(previews[0]['pages'])}."]
    return "\n".join(lines), {"files": list(map(str, paths))}
