"""The one model that a process keeps loaded between jobs."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Model = TypeVar("_Model")

_kept: dict[Hashable, Any] = {}


def resident_model(key: Hashable, load: Callable[[], _Model]) -> _Model:
    """Return the model that is kept under `key`. Any other is released before this one loads."""
    if key not in _kept:
        release_resident_model()
        _kept[key] = load()
    return _kept[key]


def release_resident_model() -> None:
    """Drop the model that is kept, to make room for one that is about to be trained or loaded."""
    _kept.clear()
