from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.console import base
from apps.console.options.answers import add_format_options, format_from_options
from apps.console.options.plans import add_plan_options
from ml.conditions import abbreviations_spelt_out
from ml.data.answers import read_responses
from ml.data.responses import Response, Weight
from ml.errors import InputError
from ml.results.columns import analysis_values
from ml.results.plain import terminal
from ml.results.tables import tables_of
from ml.stats.analysis import Analysis, analyse
from ml.stats.plan import AnalysisPlan, parse_primaries

_RELIANCE_NOTE = (
    "reliance has a meaning only if people were asked what is correct, first alone and then after "
    "the model's advice. If they were, add --set question=accuracy, which also tests them against "
    "the model alone. If not, disregard it."
)
_EQUIVALENCE_NOTE = (
    "the ratings get no equivalence test, since the range of their scales is unknown."
)


class Command(base.ConsoleCommand):
    help = "Score answers collected with any tool, treating each file as one study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
        parser.add_argument(
            "--together", action="store_true", help="score all the files together as one study"
        )
        parser.add_argument(
            "--out",
            type=Path,
            metavar="DIR",
            help="also write the tables and figures to this folder",
        )
        add_plan_options(parser)
        base.add_json_option(parser)
        add_format_options(parser)

    def handle(
        self, *args: Any, files: list[Path], together: bool, out: Path | None, **options: Any
    ) -> None:
        studies, answer_format = (
            [files] if together else [[file] for file in files],
            format_from_options(options),
        )
        if out and len(studies) > 1:
            raise InputError("--out takes one study. Give one file, or add --together.")
        for paths in studies:
            notes: list[str] = []
            responses = read_responses(paths, answer_format, notes, settings.LIBRARY)
            self.log_notes(notes)
            name = ", ".join(map(str, paths))
            analysis = analyse(responses, _plan(name, responses, options))
            _check_tested(name, analysis)
            if analysis.equivalence and analysis.rating_comparisons:
                self.log_notes([f"{name}: {_EQUIVALENCE_NOTE}"])
            self.log_notes(dict.fromkeys(f"{name}: {each.text}" for each in analysis.cautions))
            if any(row.question != "accuracy" for row in analysis.reliance):
                self.log_notes([f"{name}: {_RELIANCE_NOTE}"])
            if options["json"]:
                self.print_json({"file": name, **analysis_values(analysis)})
            else:
                key = abbreviations_spelt_out(response.condition for response in responses)
                parts = filter(None, [name, terminal(tables_of(analysis)), key])
                self.stdout.write("\n\n".join(parts) + "\n\n")
            if out:
                sources = [*paths, *filter(None, [options["item_table"]])]
                self._write(out, sources, responses, analysis)

    def _write(
        self, out: Path, sources: list[Path], responses: list[Response], analysis: Analysis
    ) -> None:
        from ml.results.files import answer_files, write_files

        outputs = answer_files(responses, analysis, sources[0].stem)
        for path in sources:
            if any((out / name).exists() and path.samefile(out / name) for name in outputs):
                raise InputError(f"{path}: --out would overwrite it. Choose another folder.")
        self.log(f"Wrote {len(write_files(outputs, out))} files to {out}.")


def _plan(name: str, responses: list[Response], options: dict[str, Any]) -> AnalysisPlan:
    conditions = dict.fromkeys(response.condition for response in responses)
    outcomes = dict.fromkeys(each for r in responses for each in (r.question, *r.ratings))
    try:
        primary = parse_primaries(options["primary"] or (), conditions, outcomes)
    except ValueError as error:
        raise InputError(f"{name}: --primary: {error}") from None
    weight: Weight = options["weight"] or "people"
    return AnalysisPlan(weight=weight, primary=primary, equivalence=options["equivalence"])


def _check_tested(name: str, analysis: Analysis) -> None:
    if untested := analysis.untested_primaries:
        raise InputError(f"{name}: --primary: the answers cannot test {untested[0]}.")
