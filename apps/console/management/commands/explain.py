import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.console import base
from apps.console.stages import stage
from ml.data.decoding import Encoding
from ml.data.entries import read_entries
from ml.data.files import with_library
from ml.explain.registry import method_names, parse_method
from ml.models.saving import load_model


class Command(base.ConsoleCommand):
    help = "Explain every row of a file, as JSON Lines, without a database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--model",
            required=True,
            metavar="DIR_OR_NAME",
            help="a folder from `model train`, or a Hugging Face classifier",
        )
        parser.add_argument("--method", required=True, metavar="M", help=", ".join(method_names()))
        base.add_text_option(parser)
        base.add_encoding_option(parser)
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            type=_setting,
            metavar="KEY=VALUE",
            help="one of the method's settings, or seed",
        )
        parser.add_argument(
            "--faithfulness",
            action="store_true",
            help="add word scores' comprehensiveness and sufficiency, beside a random ranking's",
        )
        base.add_json_option(parser)

    def handle(self, *args: Any, file: Path, text: list[str], **options: Any) -> None:
        method = parse_method(options["method"], dict(options["set"]))
        notes: list[str] = []
        source = with_library(file, settings.LIBRARY)
        encoding = Encoding(options["encoding"], "--encoding")
        entries = read_entries(source, text=text, encoding=encoding, notes=notes)
        model = load_model(options["model"])
        self.log_notes(notes)
        inputs = (entry.texts for entry in entries)
        results = method.explain_all(model, inputs, faithfulness=options["faithfulness"])
        with stage(f"Explaining with {method.name}") as progress:
            progress("", 0, len(entries))
            for done, result in enumerate(results, 1):
                self.print_json(result)
                # A batch's rows finish at once, so progress is reported only after its last.
                if done % method.items_per_batch == 0:
                    progress("", done, len(entries))


def _setting(argument: str) -> tuple[str, Any]:
    key, equals, value = argument.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{argument!r} is not KEY=VALUE")
    try:
        return key.strip(), json.loads(value)
    except ValueError:
        return key.strip(), value.strip()
