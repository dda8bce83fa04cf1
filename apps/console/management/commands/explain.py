import json
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.console import base
from apps.console.endpoint import add_estimate_option, announce, estimate_result
from apps.console.stages import stage
from apps.server.database import prepare_database
from ml.data.decoding import Encoding
from ml.data.entries import Entry, read_entries
from ml.data.examples import Example, make_examples
from ml.data.files import with_library
from ml.data.words import text_key
from ml.errors import InputError
from ml.explain.base import Method
from ml.explain.registry import method_names, parse_method
from ml.models.llm import LLM, PromptInputs
from ml.models.llm.classifier import PromptedClassifier
from ml.models.saving import load_model, saved_kind
from ml.study.endpoint_calls import answer_calls, explanation_calls


class Command(base.ConsoleCommand):
    help = "Explain every row of a file, as JSON Lines, without building a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--model",
            required=True,
            metavar="DIR_OR_NAME",
            help="a folder from `model train`, or a Hugging Face classifier",
        )
        parser.add_argument("--revision", help="a branch, tag or commit of a model on the Hub")
        parser.add_argument("--method", required=True, metavar="M", help=", ".join(method_names()))
        base.add_text_option(parser)
        base.add_encoding_option(parser)
        parser.add_argument(
            "--train",
            type=Path,
            metavar="FILE",
            help="the labelled examples for the method `nearest`, with the same text columns",
        )
        parser.add_argument("--label", metavar="COL", help="the label column of --train")
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            type=_setting,
            metavar="KEY=VALUE",
            help="set one of the method's settings, or the seed",
        )
        parser.add_argument(
            "--faithfulness",
            action="store_true",
            help="also measure comprehensiveness and sufficiency, for the word scores and for a "
            "random ranking",
        )
        add_estimate_option(parser)
        base.add_json_option(parser)

    def handle(self, *args: Any, file: Path, text: list[str], **options: Any) -> None:
        method = parse_method(options["method"], dict(options["set"]))
        _check_training_options(method, options["train"], options["label"])
        notes: list[str] = []
        source = with_library(file, settings.LIBRARY)
        encoding = Encoding(options["encoding"], "--encoding")
        kind = saved_kind(options["model"])
        shape = kind.inputs if isinstance(kind, LLM) else PromptInputs()
        if (shape.texts > 2 or shape.options) and len(text) != shape.texts + shape.options:
            named = [
                *(shape.headings or ["the text"] * shape.texts),
                *["an option"] * shape.options,
            ]
            raise InputError(
                f"--text: name a column for each of these, in order: {', '.join(named)}."
            )
        columns: dict[str, Any] = {"fields" if shape.texts > 2 or shape.options else "text": text}
        entries = read_entries(source, **columns, encoding=encoding, notes=notes)
        model = load_model(options["model"], options["revision"])
        if options["train"]:
            train = read_entries(
                with_library(options["train"], settings.LIBRARY),
                **columns,
                label=options["label"],
                find_label=True,
                labels=model.labels,
                encoding=encoding,
                notes=notes,
            )
            method = method.with_training_rows(
                _without_items(make_examples(train, model.labels), entries, notes)
            )
        self.log_notes(notes)
        inputs, calls = [entry.texts for entry in entries], None
        if isinstance(model, PromptedClassifier) and model.kind.endpoint:
            # The database keeps the replies that were paid for, and counts the calls.
            prepare_database()
            calls = explanation_calls(model, inputs, method)
            calls += answer_calls(model, [] if method.has_own_outputs else inputs)
        if options["estimate"]:
            return self.print_json(estimate_result(calls)[1])
        announce(self, calls)
        results = method.explain_all(model, inputs, faithfulness=options["faithfulness"])
        outcomes = Counter[str]()
        with stage(f"Explaining with {method.name}") as progress:
            progress("", 0, len(entries))
            for done, result in enumerate(results, 1):
                outcomes[result.get("status", "answered")] += 1
                self.print_json(result)
                # A batch's rows finish at once, so progress is reported only after its last.
                if done % method.items_per_batch == 0:
                    progress("", done, len(entries))
        if failed := [f"{n:,} {status}" for status, n in outcomes.items() if status != "answered"]:
            self.log_warnings(
                [f"Some rows have no explanation: {', '.join(failed)}. See `status`."]
            )
        return None


def _check_training_options(method: Method, train: Path | None, label: str | None) -> None:
    if method.reads_training_rows and not train:
        raise InputError(f"--train: the method {method.name!r} needs a file of labelled examples.")
    if (train or label) and not method.reads_training_rows:
        raise InputError(f"--train and --label are not for the method {method.name!r}.")


def _without_items(train: list[Example], items: list[Entry], notes: list[str]) -> list[Example]:
    """Leave out the rows that are explained, whose gold labels a study would otherwise show."""
    keys = {text_key(item.texts) for item in items}
    if not (others := [example for example in train if text_key(example.texts) not in keys]):
        raise InputError("--train: every row is also among those to explain. Name other rows.")
    if shared := len(train) - len(others):
        notes.append(f"--train: {shared:,} row(s) are among those to explain, and are never shown.")
    return others


def _setting(argument: str) -> tuple[str, Any]:
    key, equals, value = argument.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{argument!r} is not KEY=VALUE")
    try:
        return key.strip(), json.loads(value)
    except ValueError:
        return key.strip(), value.strip()
