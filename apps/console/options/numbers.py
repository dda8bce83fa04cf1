"""Types for the commands' numeric arguments."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress

from ml.errors import quoted


def listed(parse: Callable[[str], float]) -> Callable[[str], list[float]]:
    """Values between commas, without repeats."""
    return lambda text: list(dict.fromkeys(parse(part.strip()) for part in text.split(",")))


def whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or len(text) > 20 or not least <= int(text) <= most:
            raise ArgumentTypeError(
                f"{quoted([text])} is not a whole number from {least} to {most:,}"
            )
        return int(text)

    return parse


def share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"{quoted([text])} is not a number from 0 to 1")
