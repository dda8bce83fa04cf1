"""The paper's three experiments: λ0, N and K, each varied with the others held fixed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ...settings import parse_settings
from ..runs import Task
from . import ProtoLM

EXPERIMENTS = ("lambda0", "prototypes", "k")
_PER_CLASS = (1, 5, 10, 25, 50, 100, 250, 500)
_K = (1, 2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Variant:
    experiment: str
    value: float
    settings: ProtoLM


@dataclass(frozen=True)
class Result:
    experiment: str
    value: float
    seed: int
    validation_accuracy: float | None
    accuracy: float
    unique_prototypes: float
    vote_agreement: float


def plan_sweep(task: Task, asked: Mapping[str, Sequence[float] | None]) -> list[Variant]:
    """Return the settings to try. An experiment without values gets defaults that fit the data."""
    if not isinstance(base := task.kind, ProtoLM):
        raise InputError(f"`model sweep` is for kind 'protolm', and this model is {base.kind!r}.")
    classes, per_class = len(task.labels), base.per_class(task.labels, task.train)
    most = max(base.max_per_class(task.labels, task.train) // 2, per_class)
    defaults: dict[str, Sequence[float]] = {
        "lambda0": [tenths / 10 for tenths in range(11)],
        "prototypes": [
            classes * n for n in sorted({*_PER_CLASS, per_class}) if base.k <= n <= most
        ],
        "k": [k for k in _K if k <= per_class],
    }
    variants = []
    for experiment, values in asked.items():
        for value in sorted(set(values or defaults[experiment])):
            change: dict[str, Any] = {experiment: value}
            if experiment == "lambda0":
                rest = round((1 - value) / 2, 12)
                change = {"lambdas": [value, rest, rest]}
            try:
                table = base.model_dump() | {"prototypes": classes * per_class} | change
                settings = parse_settings(ProtoLM, table, prefix="model")
                settings.check(task.labels, task.train)
            except InputError as error:
                raise InputError(f"--{experiment} {value:g}: {error}") from None
            variants.append(Variant(experiment, value, settings))
    return variants
