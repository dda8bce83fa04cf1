"""Where a file's bytes come from."""

import gzip
import io
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from . import hub
from .limits import MOST_BYTES, check_bytes


class NamedFile(NamedTuple):
    """A file that does not lie under its name, such as an upload. Messages give only the name."""

    name: str
    content: Callable[[], bytes]


File = Path | NamedFile
"""A path may also be a Hub data set's name, as `hub.PREFIX` begins it."""


def opened(file: File, most: int = MOST_BYTES) -> tuple[Path, bytes]:
    """A file's name for messages, and its bytes, unpacked if they were compressed with gzip."""
    if isinstance(file, NamedFile):
        path, data = Path(file.name), file.content()
    elif str(file).startswith(hub.PREFIX):
        path, data = file, hub.as_parquet(file.as_posix(), Path())
    else:
        path, data = file, _from_disk(file, most)
    check_bytes(path, len(data), most=most)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path}: is compressed with gzip, but damaged.") from None
        check_bytes(path, len(data), most=most, unpacked=True)
    return path, data


def format_of(path: Path) -> str:
    """The suffix, of `.csv.gz` too."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _from_disk(path: Path, most: int) -> bytes:
    try:
        check_bytes(path, size := path.stat().st_size, most=most)
        with path.open("rb") as file:
            # A pipe or a device has no size, and may have no end.
            return file.read(size or most + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
