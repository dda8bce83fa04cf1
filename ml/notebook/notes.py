"""Telling the researcher what was guessed or skipped."""

import logging
from collections.abc import Iterable

_LOGGER = logging.getLogger("secondguess")


def log_notes(notes: Iterable[str]) -> None:
    for note in notes:
        _LOGGER.warning("Note: %s", note)
