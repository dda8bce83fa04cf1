"""The arguments that say what a study is meant to detect, and what people are paid."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from typing import Any

from ml.errors import quoted
from ml.results.forecast import Aim


def add_aim_options(parser: ArgumentParser) -> None:
    for name, kind, help in [
        ("gain", positive_proportion, "the gain to detect, as 0.1 or as 10 percentage points"),
        (
            "power",
            positive_proportion,
            "the target power, which is the probability of detecting that gain",
        ),
        ("rate", money_amount, "the hourly pay, in any currency"),
        ("fee", _proportion, "the platform fee, as a share of the pay"),
    ]:
        default = getattr(Aim, name)
        parser.add_argument(
            f"--{name}", type=kind, default=default, help=f"{help}; default: {default}"
        )


def aim_from_options(options: dict[str, Any]) -> Aim:
    return Aim(*(options[name] for name in ("gain", "power", "rate", "fee")))


def money_amount(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text.strip("£$€ "))) and 0 <= value <= 1e9:
            return value
    raise ArgumentTypeError(f"{quoted([text])} is not a number such as 12.50")


def _proportion(text: str) -> float:
    """Parse a proportion below 1. A number of 1 or more is read as a percentage."""
    value = money_amount(text.removesuffix("%"))
    if (value := value / 100 if value >= 1 or text.endswith("%") else value) >= 1:
        raise ArgumentTypeError(f"{quoted([text])} is not under 100%")
    return value


def positive_proportion(text: str) -> float:
    if not (value := _proportion(text)):
        raise ArgumentTypeError(f"{quoted([text])} is not above 0")
    return value
