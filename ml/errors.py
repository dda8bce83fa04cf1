"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Something the user supplied cannot be used. The message says what, where and why."""


def quoted(values: Iterable[object], limit: int = 12) -> str:
    """List values for a message, shortening long ones and long lists."""
    texts = [str(value) for value in values]
    shown = [repr(text if len(text) <= 40 else text[:39] + "…") for text in texts[:limit]]
    more = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(shown) + more


def suggestion(given: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known value, or all of them if none is near."""
    known = list(known)
    if near := difflib.get_close_matches(given.casefold(), known, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from {quoted(known, limit=20)}."
