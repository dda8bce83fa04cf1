"""The reserve of free disk space, which no file may take from annotators' answers."""

import math
import shutil
from pathlib import Path

from django.conf import settings
from django.db import connection

from ml.errors import InputError

MEGABYTE = 2**20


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
        raise InputError(
            f"There is not enough room on the server's disk, where {settings.DISK_RESERVE_MB:,} MB "
            f"are kept free for annotators' answers. Free {math.ceil(shortfall / MEGABYTE):,} MB "
            "or more, such as by deleting uploads, and try again."
        )


def write_error(error: OSError) -> InputError:
    return InputError(f"The server could not store the file: {error.strerror or error}.")
