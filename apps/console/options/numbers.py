"""Types for the commands' numeric arguments."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress

from ml.errors import quoted


def comma_separated(parse: Callable[[str], float]) -> Callable[[str], list[float]]:
    """Return an argparse type for a comma-separated list. Duplicates are dropped."""
    return lambda text: list(dict.fromkeys(parse(part.strip()) for part in text.split(",")))


def int_between(minimum: int, maximum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or len(text) > 20 or not minimum <= int(text) <= maximum:
            raise ArgumentTypeError(
                f"{quoted([text])} is not a whole number from {minimum} to {maximum:,}"
            )
        return int(text)

    return parse


def proportion(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"{quoted([text])} is not a number from 0 to 1")
