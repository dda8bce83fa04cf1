"""How long work says where it is."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished and the steps in all."""


Stage = Callable[[str], AbstractContextManager[Progress]]
"""Opens a named stage of some work, and gives what its progress is reported to."""


def silent(activity: str, done: int, total: int) -> None:
    """Report nothing."""


def unreported(title: str) -> AbstractContextManager[Progress]:
    """A stage that shows nothing."""
    return nullcontext(silent)
