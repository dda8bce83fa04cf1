"""The kinds of model, by their name in the study file."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError, quoted, suggestion
from ..settings import parse_settings
from .base import ModelKind
from .external import External, NoModel
from .huggingface import HuggingFace
from .llm import LLM
from .mrd import MRD
from .protolm import ProtoLM

KINDS: dict[str, type[ModelKind]] = {
    "protolm": ProtoLM,
    "mrd": MRD,
    "huggingface": HuggingFace,
    "llm": LLM,
    "external": External,
    "none": NoModel,
}


def parse_model(table: Mapping[str, Any]) -> ModelKind:
    if "kind" not in table:
        raise InputError(f"the key 'model.kind' is missing. Choose from {quoted(KINDS)}.")
    if (kind := str(table["kind"])) not in KINDS:
        raise InputError(f"model.kind: unknown kind {kind!r}. {suggestion(kind, KINDS)}")
    return parse_settings(KINDS[kind], table, prefix="model")
