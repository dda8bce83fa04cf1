"""The exceptions that users are meant to see, and helpers for their messages."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

MAX_REPORTED_ROWS = 10
_MAX_COUNTED_ROWS = 10_000

_Row = TypeVar("_Row")
_Result = TypeVar("_Result")


class InputError(Exception):
    """Something the user supplied cannot be used. The message says what, where and why."""


class DeviceLost(Exception):
    """This process can no longer use its device, so it must end before it takes more work."""


def bad_rows_error(messages: Sequence[str], count: int | None = None) -> InputError:
    """Return one error that has the first messages, one on each line, and counts the rest."""
    more = (len(messages) if count is None else count) - MAX_REPORTED_ROWS
    at_least = "at least " * (count is None and len(messages) >= _MAX_COUNTED_ROWS)
    rest = [f"There are {at_least}{more:,} more bad row(s)."] * (more > 0)
    return InputError("\n".join([*messages[:MAX_REPORTED_ROWS], *rest]))


def map_rows(convert: Callable[[_Row], _Result], rows: Iterable[_Row]) -> list[_Result]:
    """Convert every row. If some raise InputError, raise one error that reports them together."""
    results, messages = [], []
    for row in rows:
        try:
            results.append(convert(row))
        except InputError as error:
            messages.append(str(error))
            if len(messages) == _MAX_COUNTED_ROWS:
                break
    if messages:
        raise bad_rows_error(messages)
    return results


def quoted(values: Iterable[object], limit: int = 12) -> str:
    """List values for a message, shortening long ones and long lists."""
    texts = [str(value) for value in values]
    shown = [repr(text if len(text) <= 40 else text[:39] + "…") for text in texts[:limit]]
    more = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(shown) + more


def suggestion(given: str, known: Iterable[str]) -> str:
    """Return a sentence naming the nearest known value, or all of them if none is near."""
    known = list(known)
    if near := difflib.get_close_matches(given.casefold(), known, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from {quoted(known, limit=20)}."


def first_line(error: Exception) -> str:
    """Return the first line of a library's error, as a sentence."""
    return str(error).strip().partition("\n")[0].rstrip(".")[:300] + "."


@contextmanager
def errors_about(path: Path) -> Iterator[None]:
    """Prefix the path to any InputError raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def errors_in_table(table: str) -> Iterator[None]:
    """Rewrite `model.KEY` to `TABLE.KEY` in any InputError raised in the block.

    A model's errors name keys of `[model]`, even if its settings came from another table.
    """
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"(?<![\w/'-])model\.(?=[a-z])", f"{table}.", str(error))) from None
