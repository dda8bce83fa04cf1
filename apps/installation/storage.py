"""The storage for a folder. Uploads, saved models and kept exports all go through it."""

from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage

from .disk import check_room, check_room_within_reserve, write_error

# A file of one disk block is exempt, so that the probes at start-up work on a nearly full disk.
_EXEMPT_BYTES = 4096


class EssentialFile(ContentFile):
    """A file that may use part of the reserve, so that researchers can get their data out."""


class ReserveKeepingStorage(FileSystemStorage):
    """A folder that keeps the disk's reserve free, and never keeps part of a file."""

    def _save(self, name: str, content: File) -> str:
        if content.size > _EXEMPT_BYTES:
            check = check_room_within_reserve if isinstance(content, EssentialFile) else check_room
            check(Path(self.path(name)).parent, content.size)
        try:
            return super()._save(name, content)  # type: ignore[misc]
        except BaseException as error:
            with suppress(OSError):
                self.delete(name)
            if isinstance(error, OSError):
                raise write_error(error) from None
            raise
