"""Running every kind of model and method on a device and on the CPU, and comparing the results."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import first_line
from ..explain.base import Method
from ..explain.registry import METHODS
from ..models import hardware
from ..models.base import Classifier, ModelKind
from ..models.llm import LLM
from ..models.saving import load_model, save_model
from ..progress import Progress, silent
from .tiny_models import LABELS, examples, model_kinds

TRAINING, PREDICTIONS = "training", "predictions"

TRAINING_TOLERANCE = 0.15
"""For the mean probability of the right class. Random draws and precision differ by device."""
PREDICTION_TOLERANCE = 0.01
"""For any probability from the same weights."""
EXPLANATION_TOLERANCE = 0.05
"""For any word's score from the same weights, as a share of the largest score."""
CHOICE_TOLERANCE = 0.25
"""For the share of selected words or shown examples that differ, since rounding can break a tie."""
LANGUAGE_MODEL_FACTOR = 4
"""A language model runs wholly in 16 bits on a GPU, so its tolerances are this many times wider."""

_TRAIN, _HELD_OUT = examples(40, seed=0), examples(12, seed=1)
_INPUTS = [example.texts for example in _HELD_OUT]
_EXPLAINED = 2
_SEARCHED = 8
"""The training rows for nearest examples. Among more, rounding would break too many near ties."""
_QUICK_SETTINGS = {"samples": 32, "max_steps": 33}


@dataclass(frozen=True)
class DeviceComparison:
    """The outcome of one step with one model."""

    model: str
    step: str
    """`training`, `predictions`, or the name of a method."""
    difference: float | None = None
    """The difference from the CPU, or None if the step failed or only wrote text."""
    tolerance: float | None = None
    failure: str | None = None


def check_device(name: str, progress: Progress = silent) -> list[DeviceComparison]:
    """Compare a device with the CPU. Raise InputError if it cannot be used at all."""
    with _on(name):
        hardware.device()
    results: list[DeviceComparison] = []
    with tempfile.TemporaryDirectory() as scratch:
        kinds = model_kinds(Path(scratch))
        for done, (title, kind) in enumerate(kinds.items()):
            progress(title, done, len(kinds))
            results += _ModelCheck(title, kind, name, Path(scratch, str(done))).comparisons()
    return results


_Measure = tuple[float, float] | None
"""A difference and its tolerance, or None if there is nothing to measure."""


class _ModelCheck:
    """One model, which is built on the device, saved, and loaded both there and on the CPU."""

    def __init__(self, title: str, kind: ModelKind, device: str, folder: Path) -> None:
        self._title, self._kind, self._device, self._folder = title, kind, device, folder
        self._factor = LANGUAGE_MODEL_FACTOR if isinstance(kind, LLM) else 1

    def comparisons(self) -> Iterator[DeviceComparison]:
        basics = [(TRAINING, self._training)] * self._kind.trains
        for step, measure in [*basics, (PREDICTIONS, self._predictions)]:
            yield (result := self._compare(step, measure))
            # After an error, every later step would only repeat it.
            if result.difference is None:
                return
        for name, method in METHODS.items():
            if method.needs in (None, *self._kind.abilities):
                yield self._compare(name, partial(self._explanations, method))

    def _compare(self, step: str, measure: Callable[[], _Measure]) -> DeviceComparison:
        outcome = partial(DeviceComparison, self._title, step)
        try:
            measured = measure()
        # Whatever goes wrong on the device is the finding, and the other models are still tried.
        except Exception as error:
            return outcome(failure=f"{type(error).__name__}: {first_line(error)}")
        if measured is None:
            return outcome()
        difference, tolerance = float(measured[0]), measured[1] * self._factor
        if not np.isfinite(difference):
            return outcome(failure="Some of its numbers are NaN or infinite.")
        failure = f"It differs from the CPU by {difference:.3g}, and {tolerance:g} is allowed."
        return outcome(difference, tolerance, failure if difference > tolerance else None)

    @cached_property
    def _built(self) -> Classifier:
        with _on(self._device):
            return self._kind.build(LABELS, _TRAIN, 0, silent, self._folder / "checkpoints")

    def _training(self) -> _Measure:
        def learned(model: Classifier) -> float:
            return model.predict(_INPUTS)[range(len(_INPUTS)), [e.label for e in _HELD_OUT]].mean()

        with _on(self._device):
            self._kind.evaluate(self._built, _TRAIN, _HELD_OUT)
            found = learned(self._built)
        with _on("cpu"):
            expected = learned(self._kind.build(LABELS, _TRAIN, 0, silent))
        return abs(found - expected), TRAINING_TOLERANCE

    def _predictions(self) -> _Measure:
        save_model(self._built, self._kind, self._folder)
        with _on("cpu"):
            self._reference = load_model(self._folder)
            expected = self._reference.predict(_INPUTS)
        with _on(self._device):
            self._loaded = load_model(self._folder)
            runs = self._built.predict, self._loaded.predict, self._loaded.predict_half_precision
            found = np.array([run(_INPUTS) for run in runs])
        self._targets = expected[:_EXPLAINED].argmax(1).tolist()
        return np.abs(found - expected).max(), PREDICTION_TOLERANCE

    def _explanations(self, method_class: type[Method]) -> _Measure:
        quick = {k: v for k, v in _QUICK_SETTINGS.items() if k in method_class.model_fields}
        method = method_class.model_validate(quick).with_training_rows(_TRAIN[:_SEARCHED])

        def explain(model: Classifier, device: str) -> list[dict[str, Any]]:
            with _on(device):
                return list(method.explain_all(model, _INPUTS[:_EXPLAINED], self._targets))

        found, expected = explain(self._loaded, self._device), explain(self._reference, "cpu")
        # Rounding can change a word that a language model writes, and then all that follow it.
        return None if "exchange" in expected[0] else _difference(found, expected)


def _difference(found: Sequence[dict[str, Any]], expected: Sequence[dict[str, Any]]) -> _Measure:
    if expected[0]["shape"] == "examples":
        ours, theirs = (
            {(i, *shown["texts"]) for i, each in enumerate(side) for shown in each["examples"]}
            for side in (found, expected)
        )
        return len(ours ^ theirs) / max(1, len(ours) + len(theirs)), CHOICE_TOLERANCE
    scores = np.array([[s for each in side for s in each["scores"]] for side in (found, expected)])
    gaps = np.abs(scores[0] - scores[1])
    if expected[0]["shape"] == "spans":
        return gaps.mean(), CHOICE_TOLERANCE
    return gaps.max() / (np.abs(scores[1]).max() or 1), EXPLANATION_TOLERANCE


@contextmanager
def _on(device: str) -> Iterator[None]:
    """Have the models that are built or first run in the block use this device."""
    before = os.environ.get("SECONDGUESS_DEVICE", "")
    os.environ["SECONDGUESS_DEVICE"] = device
    try:
        yield
    finally:
        os.environ["SECONDGUESS_DEVICE"] = before
