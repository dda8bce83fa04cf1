"""Why an export was not made. A job keeps only its error's message, which opens with the kind."""

from ml.errors import InputError


class NoSuchExport(InputError):
    """The study has no file of that name."""

    OPENING = "There is no export"

    def __init__(self, name: str) -> None:
        super().__init__(f"{self.OPENING} {name!r}.")


class ExportNotStored(InputError):
    """The export was made, but the disk could not take it."""

    OPENING = "The export could not be stored."

    def __init__(self, cause: Exception) -> None:
        super().__init__(f"{self.OPENING} {cause}")
