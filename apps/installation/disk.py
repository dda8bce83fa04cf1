"""The reserve of free disk space, which is kept for annotators' answers."""

import math
import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from ml.errors import InputError

MEGABYTE = 2**20
_FLOOR_BYTES = 50 * MEGABYTE
"""The part of the reserve that not even an export may use."""


class DiskError(InputError):
    """The disk has no room for a file, or failed to write it."""


def free_bytes(folder: Path) -> int:
    """Return the free space on the disk that holds a folder, or will hold it once it is made."""
    existing = next(path for path in [folder, *folder.resolve().parents] if path.exists())
    return shutil.disk_usage(existing).free


def sqlite_folder() -> Path | None:
    """Return the folder that holds the database, or None on Postgres."""
    return Path(connection.settings_dict["NAME"]).parent if connection.vendor == "sqlite" else None


def check_room(folder: Path, size: int = 0) -> None:
    """Refuse to write `size` bytes in a folder, if that would leave less than the reserve free."""
    shortfall = size + settings.DISK_RESERVE_MB * MEGABYTE - free_bytes(folder)
    if shortfall > 0:
        raise DiskError(
            f"There is not enough room on the server's disk, where {settings.DISK_RESERVE_MB:,} MB "
            f"are kept free for annotators' answers. Free {math.ceil(shortfall / MEGABYTE):,} MB "
            "or more, such as by deleting uploads, and try again."
        )


def check_room_within_reserve(folder: Path, size: int) -> None:
    """Refuse a file in a folder that may use part of the reserve.

    The folder's files may together take half of the room that there would be without them, so
    long as the floor stays free.
    """
    free, used = free_bytes(folder), 0
    for path in folder.glob("*"):
        with suppress(FileNotFoundError):
            used += path.stat().st_size
    kept = min(settings.DISK_RESERVE_MB * MEGABYTE, max(_FLOOR_BYTES, (free + used) // 2))
    if size + kept > free:
        raise DiskError(
            f"There is not enough room on the server's disk. The file needs "
            f"{math.ceil(size / MEGABYTE):,} MB, {free // MEGABYTE:,} MB are free, and "
            f"{kept // MEGABYTE:,} MB of room are kept for annotators' answers. Free some, such as "
            "by deleting uploads, and try again."
        )


def write_error(error: OSError) -> DiskError:
    return DiskError(f"The server could not store the file: {error.strerror or error}.")
