"""The explanation methods, by name."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError, suggestion
from ..settings import parse_settings
from .base import Method
from .guided_backprop import GuidedBackprop
from .integrated_gradients import IntegratedGradients
from .lime import Lime
from .plugins import installed, plugin
from .prompted import Reasoning, SelfExplain, SelfHighlight
from .prototypes import NearestPrototypes, RandomPrototypes
from .rationale import Rationale

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        NearestPrototypes,
        RandomPrototypes,
        GuidedBackprop,
        IntegratedGradients,
        Lime,
        Rationale,
        # These came after plug-ins, so a plug-in that has one of their names keeps it.
        *(each for each in (SelfExplain, Reasoning, SelfHighlight) if each.name not in installed()),
    )
}


def method_names() -> list[str]:
    """Return the names of the built-in methods, then those of plug-ins."""
    return list(dict.fromkeys([*METHODS, *sorted(installed())]))


def parse_method(name: str, settings: Mapping[str, Any], *, prefix: str = "") -> Method:
    if name not in method_names():
        where = f"{prefix}: " if prefix else ""
        raise InputError(f"{where}unknown method {name!r}. {suggestion(name, method_names())}")
    return parse_settings(METHODS.get(name) or plugin(name), settings, prefix=prefix)
