"""Folders that results are written to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Make a folder, and turn a failure to write in it into a message."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot write: {error.strerror}.") from None


def check_writable(folder: Path) -> None:
    """Refuse, before any work, a place where a folder cannot be written."""
    existing = next(path for path in [folder, *folder.resolve().parents] if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"{folder}: cannot be written as a folder.")
