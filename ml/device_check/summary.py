"""The results of a device's check, as a short table."""

from collections.abc import Sequence
from itertools import groupby

from . import comparing
from .comparing import PREDICTIONS, TRAINING, DeviceComparison

_TOLERANCES = f"""\
Each figure is the largest difference from the CPU. The tolerances are:
  Training: {comparing.TRAINING_TOLERANCE} in the mean probability of the right class
  Predictions: {comparing.PREDICTION_TOLERANCE} in any probability
  Explanations: {comparing.EXPLANATION_TOLERANCE} of the largest word score, and \
{comparing.CHOICE_TOLERANCE} of the selected words or shown examples
  The language model: {comparing.LANGUAGE_MODEL_FACTOR} times those, as a GPU runs it in 16 bits"""


def summary(device: str, results: Sequence[DeviceComparison]) -> str:
    rows = [["Model", "Training", "Predictions", "Explanations", "Methods"]]
    for model, group in groupby(results, lambda result: result.model):
        steps = {result.step: [result] for result in group}
        basics = [_cell(steps.pop(step, [])) for step in (TRAINING, PREDICTIONS)]
        methods = [result for (result,) in steps.values()]
        rows.append([model, *basics, _cell(methods), " ".join(steps)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    failures = [f"{each.model}, {each.step}: {each.failure}" for each in results if each.failure]
    verdict = f"The device {device} {'failed' if failures else 'passed'}."
    return "\n".join([*table, "", _TOLERANCES, "", *failures, verdict])


def _cell(results: Sequence[DeviceComparison]) -> str:
    if any(result.failure for result in results):
        return "FAILED"
    differences = [result.difference for result in results if result.difference is not None]
    return f"{max(differences):.2g}" if differences else "-"
