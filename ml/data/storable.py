"""Postgres stores neither NUL nor half of a surrogate pair, so no database here is given one."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
UNSTORABLE = "holds a NUL character or half of a surrogate pair."


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def storable(text: str) -> str:
    """Remove the characters that cannot be stored, from a text that must not be refused."""
    return _UNSTORABLE.sub("", text)
