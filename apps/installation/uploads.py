"""Receiving uploads without filling the disk."""

import io
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any, NoReturn

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

from ml.errors import InputError

from .disk import check_room, sqlite_folder, write_error

# An upload is copied to the storage or, if it is a bundle, to the database and to its log.
_LATER_COPIES = 2


class RefusedContent(io.RawIOBase):
    """The content of an upload that was discarded. Reading it raises the reason.

    So the reason appears wherever a page or the API reports any other fault in that file.
    """

    def __init__(self, reason: InputError) -> None:
        self.reason = reason

    def read(self, size: int = -1) -> NoReturn:
        raise self.reason

    def seek(self, offset: int, whence: int = 0) -> NoReturn:
        raise self.reason


class ReserveKeepingUploadHandler(FileUploadHandler):
    """Receives a file in memory or, if it is large, in a temporary file in the home.

    That file has no name, so even a process that is killed leaves nothing behind.
    """

    def handle_raw_input(
        self, input_data: Any, META: Any, content_length: int, *args: Any, **kwargs: Any
    ) -> None:
        self.bytes_to_write = content_length * (1 + _LATER_COPIES)

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.refusal: InputError | None = None
        # Django closes this file when the request ends.
        self.file = SpooledTemporaryFile(  # noqa: SIM115
            settings.FILE_UPLOAD_MAX_MEMORY_SIZE, dir=str(settings.HOME)
        )

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        if self.refusal:
            return
        try:
            # Every chunk is checked, because other uploads may be arriving at the same time.
            for folder in {settings.HOME, sqlite_folder() or settings.HOME}:
                check_room(folder, self.bytes_to_write)
            self.file.write(raw_data)
            self.file.flush()
            self.bytes_to_write -= len(raw_data)
        except (InputError, OSError) as error:
            self.refusal = write_error(error) if isinstance(error, OSError) else error
            with suppress(OSError):
                self.file.close()

    def file_complete(self, file_size: int) -> UploadedFile:
        content: Any = self.file
        if self.refusal:
            content = RefusedContent(self.refusal)
        else:
            content.seek(0)
        return UploadedFile(content, self.file_name, self.content_type, file_size, self.charset)
