"""The arguments that describe a file of answers, for `score` and for `power --pilot`."""

import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.console.base import add_encoding_option
from ml.data.answers import FIELDS, Format
from ml.data.labels import Labels, label_key
from ml.errors import InputError, quoted, suggestion


def add_format_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("layout of the answer files")
    for field in FIELDS:
        group.add_argument(
            f"--{field.replace('_', '-')}",
            dest=f"{field}_column",
            metavar="COL",
            help=f"the column that holds {field}, if it has another name",
        )
    for name, metavar, help in [
        ("set", "FIELD=VALUE", "a value that applies to every row, such as condition=lime"),
        ("label", "NAME[=NAME]", "a class, and another spelling of it; repeat for each class"),
        ("rating", "COL", "a column of ratings to average"),
    ]:
        group.add_argument(f"--{name}", action="append", default=[], metavar=metavar, help=help)
    group.add_argument(
        "--item-table",
        type=Path,
        metavar="FILE",
        help="a table of each item's model_output or gold, if the answers lack them",
    )
    add_encoding_option(group)


def format_from_options(options: dict[str, Any]) -> Format:
    columns = {field: name for field in FIELDS if (name := options[f"{field}_column"])}
    values = {}
    for setting in options["set"]:
        field, _, value = setting.partition("=")
        if (field := field.replace("-", "_")) not in FIELDS:
            raise InputError(f"--set: {quoted([field])} is unknown. {suggestion(field, FIELDS)}")
        values[field] = value.strip()
    labels, ratings = _parse_labels(options["label"]), options["rating"]
    return Format(
        columns, values, labels, ratings, options.get("encoding"), options.get("item_table")
    )


def _parse_labels(given: list[str]) -> Labels | None:
    # Split at "=", unless it begins the name or follows "<", ">" or "=", as in ">=50K".
    pairs = [[*map(str.strip, re.split(r"(?<=[^<>=])=(?=.)", each, maxsplit=1))] for each in given]
    keys = [key for pair in pairs for key in {label_key(spelling) for spelling in pair}]
    if len(given) == 1 or "" in keys or len(set(keys)) < len(keys):
        raise InputError("--label: give it once for each class, of two or more that differ.")
    return Labels.from_pairs((pair[0], pair[-1]) for pair in pairs) if pairs else None
