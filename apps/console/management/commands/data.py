from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.console import base
from ml.data.decoding import Encoding
from ml.data.entries import read_entries
from ml.data.files import with_library
from ml.data.labels import Labels, missing_label_markers


class Command(base.ConsoleCommand):
    help = "Show how a data file is parsed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        reading = actions.add_parser("read", help="print each row's texts and label as JSON Lines")
        reading.add_argument("file", type=Path, metavar="FILE")
        base.add_text_option(reading)
        reading.add_argument("--label", metavar="COL", help="the label column")
        reading.add_argument(
            "--skip-label",
            action="append",
            default=[],
            metavar="VALUE",
            help="leave out the rows with this label, such as -",
        )
        base.add_encoding_option(reading)
        base.add_json_option(reading)

    def handle(
        self, *args: Any, file: Path, text: list[str], label: str | None, **options: Any
    ) -> None:
        notes: list[str] = []
        source = with_library(file, settings.LIBRARY)
        entries = read_entries(
            source,
            text=text,
            label=label,
            find_label=True,
            skip_labels=options["skip_label"],
            encoding=Encoding(options["encoding"], "--encoding"),
            notes=notes,
        )
        entries = [entry for entry in entries if not entry.is_skipped]
        labels = Labels.found_in(entry.label for entry in entries if entry.label)
        for marker in missing_label_markers(labels.values):
            notes.append(
                f"{file}: the label {marker!r} usually means that a row has none. A study must "
                "list it in skip_labels, or as a class in [labels]."
            )
        self.log_notes(notes)
        for entry in entries:
            index = labels.find(entry.label) if entry.label else None
            self.print_json(
                {"texts": entry.texts, "label": None if index is None else labels.values[index]}
            )
