"""The explanation methods, by name."""

from collections.abc import Mapping
from typing import Any

from ..conditions import LATER_CONDITIONS
from ..errors import InputError, suggestion
from ..settings import parse_settings
from .base import Method
from .guided_backprop import GuidedBackprop
from .integrated_gradients import IntegratedGradients
from .lime import Lime
from .nearest import NearestExamples
from .occlusion import Occlusion
from .plugins import installed, plugin
from .prompted import Reasoning, SelfExplain, SelfHighlight
from .prototypes import NearestPrototypes, RandomPrototypes
from .random_words import RandomWords
from .rationale import Rationale
from .shapley import KernelShap

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        NearestPrototypes,
        RandomPrototypes,
        GuidedBackprop,
        IntegratedGradients,
        Lime,
        Rationale,
        SelfExplain,
        Reasoning,
        SelfHighlight,
        KernelShap,
        Occlusion,
        RandomWords,
        NearestExamples,
    )
}


def built_in_methods() -> dict[str, type[Method]]:
    """Return our methods, without those that came after plug-ins and whose name a plug-in has."""
    taken = LATER_CONDITIONS.keys() & installed().keys()
    return {name: method for name, method in METHODS.items() if name not in taken}


def method_names() -> list[str]:
    """Return the names of the built-in methods, then those of plug-ins."""
    return list(dict.fromkeys([*built_in_methods(), *sorted(installed())]))


def parse_method(name: str, settings: Mapping[str, Any], *, prefix: str = "") -> Method:
    if name not in method_names():
        where = f"{prefix}: " if prefix else ""
        raise InputError(f"{where}unknown method {name!r}. {suggestion(name, method_names())}")
    return parse_settings(built_in_methods().get(name) or plugin(name), settings, prefix=prefix)
