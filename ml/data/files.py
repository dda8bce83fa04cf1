"""Reading a file's bytes from disk, an upload or the Hub."""

import gzip
import io
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from . import hub
from .limits import MAX_BYTES, check_bytes


class NamedFile(NamedTuple):
    """A file that is not on disk under its name, such as an upload. Messages use only the name."""

    name: str
    content: Callable[[], bytes]
    encoding: str | None = None
    """The encoding that was chosen for the file, if any was."""


File = Path | NamedFile
"""A file to read. A path that starts with `hub.PREFIX` names a Hub data set."""


def with_library(path: File, library: Path | None) -> File:
    """Return the file at `path`. If it names a Hub data set, a copy in `library` can stand in."""
    if isinstance(path, NamedFile) or not (name := path.as_posix()).startswith(hub.PREFIX):
        return path
    return NamedFile(name, lambda: hub.as_parquet(name, Path(), library))


def read_file_bytes(file: File, limit: int = MAX_BYTES) -> tuple[Path, bytes]:
    """Return a file's name for messages, and its bytes, decompressed if they are gzipped."""
    if isinstance(file, NamedFile):
        path, data = Path(file.name), file.content()
    elif str(file).startswith(hub.PREFIX):
        path, data = file, hub.as_parquet(file.as_posix(), Path())
    else:
        path, data = file, _from_disk(file, limit)
    check_bytes(path, len(data), limit=limit)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path}: is compressed with gzip, but damaged.") from None
        check_bytes(path, len(data), limit=limit, unpacked=True)
    return path, data


def encoding_of(file: File) -> str | None:
    return file.encoding if isinstance(file, NamedFile) else None


def format_of(path: Path) -> str:
    """Return the file's suffix, ignoring a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _from_disk(path: Path, limit: int) -> bytes:
    try:
        check_bytes(path, size := path.stat().st_size, limit=limit)
        with path.open("rb") as file:
            # A pipe or a device has no size, and may have no end.
            return file.read(size or limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
