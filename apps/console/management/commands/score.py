from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apps.console import base
from apps.console.options.answers import add_format, format_of
from ml.data.answers import read_responses
from ml.data.responses import Response
from ml.errors import InputError
from ml.results.plain import terminal
from ml.results.tables import tables_of
from ml.stats.analysis import Analysis, analyse


class Command(base.ConsoleCommand):
    help = "Score answers that were gathered anywhere, each file on its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
        parser.add_argument("--together", action="store_true", help="take the files as one study")
        parser.add_argument("--out", type=Path, metavar="DIR", help="write tables and figures too")
        base.add_json(parser)
        add_format(parser)

    def handle(
        self, *args: Any, files: list[Path], together: bool, out: Path | None, **options: Any
    ) -> None:
        studies, form = [files] if together else [[file] for file in files], format_of(options)
        if out and len(studies) > 1:
            raise InputError("--out takes one study. Give one file, or add --together.")
        for paths in studies:
            notes: list[str] = []
            responses = read_responses(paths, form, notes)
            self.say_notes(notes)
            analysis, name = analyse(responses), ", ".join(map(str, paths))
            if options["json"]:
                self.emit({"file": name, **asdict(analysis)})
            else:
                self.stdout.write(f"{name}\n\n{terminal(tables_of(analysis))}\n\n")
            if out:
                self._write(out, paths, responses, analysis)

    def _write(
        self, out: Path, read: list[Path], responses: list[Response], analysis: Analysis
    ) -> None:
        from ml.results.files import answer_files, write_files

        made = answer_files(responses, analysis)
        for path in read:
            if any((out / name).exists() and path.samefile(out / name) for name in made):
                raise InputError(f"{path}: --out would overwrite it. Choose another folder.")
        self.say(f"Wrote {len(write_files(made, out))} files to {out}.")
