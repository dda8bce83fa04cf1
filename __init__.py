"""Run human studies of a model's explanations from Python. docs/python.md describes these names.

They are imported on first use, so that a command does not wait for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "BuiltStudy",
    "InlinePreview",
    "InputError",
    "LabServer",
    "LocalServer",
    "LocalStudy",
    "PowerReport",
    "RemoteStudy",
    "Results",
    "ServerError",
    "Study",
    "read_bundle",
    "score",
]

if TYPE_CHECKING:
    from .ml.notebook import (
        BuiltStudy,
        InlinePreview,
        InputError,
        LabServer,
        LocalServer,
        LocalStudy,
        PowerReport,
        RemoteStudy,
        Results,
        ServerError,
        Study,
        read_bundle,
        score,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(".ml.notebook", __name__), name)

    def __dir__() -> list[str]:
        return __all__
