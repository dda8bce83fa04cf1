"""All that is public, read from the code, and the page that lists it.

python -m tests.release.surface    # rewrites docs/reference.md
"""

import argparse
import inspect
import os
import re
import tempfile
from collections import defaultdict
from dataclasses import fields
from pathlib import Path
from typing import get_args

import django
from django.core.management import BaseCommand, load_command_class
from django.urls import reverse

from apps.console.overview import GROUPS
from ml import api, notebook
from ml.conditions import CONDITIONS, QUESTIONS
from ml.explain.plugins import GROUP
from ml.explain.registry import METHODS
from ml.models.base import Classifier
from ml.models.protolm.sweep import Result
from ml.models.registry import KINDS
from ml.models.reports.elements import ReportTable
from ml.models.reports.overview import model_report
from ml.models.runs import read_runs, with_rival
from ml.pages.phrases import PHRASES
from ml.pages.questions import QUESTION_KINDS
from ml.pages.questions.base import MOMENTS, Question
from ml.pilot.report import ModelAnswer, ModelScore
from ml.progress import unreported
from ml.results.bundle import bundle_record
from ml.results.combining import combined_files
from ml.results.files import record_files
from ml.results.language_models import reply_rows
from ml.results.sheets import LEARNING_COLUMNS, look_rows
from ml.settings import Settings
from ml.stats.effects import FactorEffect
from ml.stats.rationale_agreement import RationaleAgreement
from ml.stats.subgroups import SubgroupDifference, SubgroupMean
from ml.study.conditions import nameable_blocks
from ml.study.extras import DEMOGRAPHICS, READY_MADE
from ml.study.protocols import PROTOCOLS
from ml.study.schema import StudyFile
from ml.study.signals import SignalCounts
from tests.release.stored import RELEASES, unpacked

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/reference.md"

_EXTRA_KINDS = {name: kind for name, kind in QUESTION_KINDS.items() if kind.is_extra}
_CONSTRUCTED = {"Study", "LabServer", "LocalStudy"}
"""The classes that researchers call. They get the others from methods."""
_OPENING = """# What is public

Everything on this page keeps working in later releases, as do the `--json` output of the
[commands](commands.md) and the [lines of explanations](your-own.md#write-a-file-of-explanations).
Later releases may add names and correct wrong results. Everything else is private: other Python
names, the database's tables, the researchers' pages and the wording of messages.

A database, backup, saved model or bundle opens whole in every later release. Backups and saved
models are at format 1, and bundles at format 2.
"""
_SECTIONS = {
    "Commands": ("[Commands](commands.md) describes each command.", "Command", "Arguments"),
    "Environment": ("See [Deploying](deploying.md#environment-variables).", "Of", "Variables"),
    "Study file": ("See [The study file](study-file.md).", "Table or key", "Keys or values"),
    "Routes": ("See [The HTTP API](api.md).", "Route", "Fields that it takes or gives"),
    "Exports": (
        "See [Exports](exports.md) and [Reports](training.md#reports). Outside `responses.csv`, "
        "only [a simulated study](exports.md#simulated-answers) has the column `simulated`. "
        "Exports also lists the columns that only a study with the key behind them has.",
        "File",
        "Columns",
    ),
    "Python": (
        "Names that start with `sg.` are those of `import secondguess as sg`, and the others are "
        "in `secondguess.ml.api`. See [Python](python.md).",
        "Name",
        "Parameters",
    ),
}


def surface(release):
    """By section and row, a list of names. Exports are made afresh from the release's bundles."""
    parts = [_commands(), _environment(), _study_file(), _routes(), _exports(release), _python()]
    return {title: dict(rows) for title, rows in zip(_SECTIONS, parts, strict=True)}


def page(found):
    lines = [_OPENING]
    for title, (lead, *header) in _SECTIONS.items():
        lines += [f"## {title}", "", lead, "", f"| {' | '.join(header)} |", "|---|---|"]
        for row, names in found[title].items():
            lines.append(f"| `{row}` | {' '.join(f'`{name}`' for name in names)} |")
        lines.append("")
    return "\n".join(lines)


def _commands():
    djangos = {action.dest for action in BaseCommand().create_parser("", "")._actions}

    def rows(name, parser):
        own = [action for action in parser._actions if action.dest not in djangos]
        if own and isinstance(own[0], argparse._SubParsersAction):
            for action, its in own[0].choices.items():
                yield from rows(f"{name} {action}", its)
        else:
            own.sort(key=lambda action: (bool(action.option_strings), action.dest == "json"))
            yield name, [each for a in own for each in a.option_strings or [a.metavar]]

    for name in (name for names in GROUPS.values() for name in names):
        yield from rows(name, load_command_class("apps.console", name).create_parser("", name))


def _environment():
    sources = [*ROOT.glob("config/*.py"), ROOT / "ml/models/hardware.py"]
    read = r'(?:environ\.get|url_variable|seconds_variable|count_variable)\(\s*"([A-Z_]+)"'
    names = {name for path in sources for name in re.findall(read, path.read_text())}
    yield "secondguess", sorted(names)


def _study_file():
    def tables_in(annotation):
        if isinstance(annotation, type) and issubclass(annotation, Settings):
            return [annotation]
        return [table for part in get_args(annotation) for table in tables_in(part)]

    def rows(name, schema):
        kinds = _EXTRA_KINDS.values() if schema is Question else [schema]
        keys = dict.fromkeys(key for kind in kinds for key in kind.model_fields)
        yield f"[{name}]" if name else "(top level)", list(keys)
        for key, field in schema.model_fields.items():
            for table in tables_in(field.annotation):
                yield from rows(
                    f"{name}.{key}".lstrip(".") + ".NAME" * (key == "conditions"), table
                )

    yield from rows("", StudyFile)
    for name, kind in KINDS.items():
        yield f'[model], kind = "{name}"', [key for key in kind.model_fields if key != "inputs"]
    for name, method in METHODS.items():
        yield f"[explain.{name}]", list(method.model_fields)
    named = {"protocol": PROTOCOLS, "questions": QUESTIONS, "conditions": CONDITIONS}
    for key, values in (named | {"extras": [*READY_MADE, *DEMOGRAPHICS, "demographics"]}).items():
        yield f"design.{key}", list(values)
    yield "design.extras.kind", list(_EXTRA_KINDS)
    yield "design.extras.when", list(MOMENTS)
    yield "conditions.NAME.show.block", nameable_blocks()
    yield "[phrases]", list(PHRASES)


def _routes():
    from apps.api.urls import api as http

    yield "GET /health", []
    yield f"GET {reverse('annotate:join', args=['CODE'])}", []
    yield f"GET {reverse('annotate:current', args=['TOKEN'])}", []
    document = http.get_openapi_schema()
    known = document["components"]["schemas"]

    def names_in(part):
        if isinstance(part, list):
            return [name for each in part for name in names_in(each)]
        if not isinstance(part, dict):
            return []
        if "$ref" in part:
            return list(known[part["$ref"].rpartition("/")[2]].get("properties", ()))
        return list(part.get("properties", ())) or names_in(list(part.values()))

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            asked = [p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"]
            bodies = names_in([operation.get("requestBody"), operation["responses"]])
            yield f"{method.upper()} {path}", list(dict.fromkeys(asked + bodies))


def _header(name, make):
    line = make().decode().splitlines()[0] if name.endswith(".csv") else ""
    return re.findall("[^,]+", re.sub(r"votes_\w+", "votes_LABEL", line))


def _exports(release):
    from apps.annotate.selectors import WrittenAnswer
    from apps.recruiting.links import LINK_COLUMNS
    from apps.recruiting.payments import PAYMENT_COLUMNS
    from apps.results.people import COMMENT_COLUMNS

    records = [bundle_record(path.read_bytes()) for path in sorted(release.glob("bundles/*"))]
    columns = defaultdict(dict)
    for record in records:
        # The columns of extra questions are named by the researcher.
        own = tuple(extra.name for extra in record.setup.file.design.extras)
        for name, make in record_files(record).items():
            columns[name] |= {c: None for c in _header(name, make) if not c.startswith(own)}
    scored = [record for record in records if record.setup.metrics]
    columns |= {name: _header(name, make) for name, make in combined_files(scored).items()}
    yield from ((name, list(columns[name])) for name in sorted(columns))
    yield "learning.csv", list(LEARNING_COLUMNS)
    yield "model_replies.csv", list(reply_rows([])[0])
    yield "looks.csv", list(look_rows(records[0])[0])
    yield "signals.csv", list(SignalCounts._fields)
    yield "bundle.zip", []
    yield "model_pilot.md", []
    yield "comments.csv", list(COMMENT_COLUMNS)
    yield "free_text.csv", list(WrittenAnswer._fields)
    yield "links.csv", list(LINK_COLUMNS)
    yield "payments.csv", list(PAYMENT_COLUMNS)
    for name, kind in [
        ("rationale_agreement.csv", RationaleAgreement),
        ("effects.csv", FactorEffect),
        ("subgroups.csv", SubgroupMean),
        ("subgroup_comparisons.csv", SubgroupDifference),
        ("model_pilot_scores.csv", ModelScore),
        ("model_pilot_replies.csv", ModelAnswer),
        ("sweep/runs.csv", Result),
    ]:
        yield name, [field.name for field in fields(kind)]
    yield from _reports(release)


def _reports(release):
    columns = defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch:
        for folder in sorted(unpacked(release / "models.zip", Path(scratch)).iterdir()):
            runs = [with_rival(run, unreported) for run in read_runs(folder)]
            for element in model_report(runs).elements():
                if isinstance(element, ReportTable) and element.name:
                    columns[element.name] |= dict.fromkeys(column.key for column in element.columns)
    for name, keys in sorted(columns.items()):
        # The others are named for a class or a prototype.
        yield f"report/{name}.csv", [key for key in keys if re.fullmatch("[a-z_]+", key)]


def _python():
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        marks = {inspect.Parameter.KEYWORD_ONLY: "{}=", inspect.Parameter.VAR_KEYWORD: "**{}"}
        return [marks.get(p.kind, "{}").format(p.name) for p in found]

    for name in api.__all__:
        yield name, parameters(each) if inspect.isfunction(each := getattr(api, name)) else []
    yield "model.predict", parameters(Classifier.predict)[1:2]
    for name in sorted({"hash", "labels"} & {*dir(Classifier), *Classifier.__annotations__}):
        yield f"model.{name}" + ".names" * (name == "labels"), []
    yield f"entry point {GROUP}", []
    for name in notebook.__all__:
        found = getattr(notebook, name)
        is_called = name in _CONSTRUCTED or inspect.isfunction(found)
        yield f"sg.{name}", parameters(found) if is_called else []
        if inspect.isclass(found):
            for member in _own_members(found):
                is_method = inspect.isfunction(each := getattr(found, member, None))
                yield f"sg.{name}.{member}", parameters(each)[1:] if is_method else []


def _own_members(kind):
    """A class's public attributes and methods, without those that it inherits."""
    inherited = {name for base in kind.__bases__ for name in dir(base)}
    names = {*vars(kind), *inspect.get_annotations(kind)} - inherited
    return sorted(name for name in names if not name.startswith("_"))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    PAGE.write_text(page(surface(RELEASES[-1])))
