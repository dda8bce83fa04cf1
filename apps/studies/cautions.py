"""Signs, once the model has run, that a study is not what its researcher meant."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ml.data.examples import Example

_SUSPICIOUS_GAIN = 0.2
_COMPARABLE_GAP = 0.05


def class_cautions(outputs: Mapping[int, int], items: Sequence[Example], classes: int) -> list[str]:
    """Whether the model's outputs would fit the gold labels far better in another order."""
    from scipy.optimize import linear_sum_assignment

    confusion = np.zeros((classes, classes))
    for item in items:
        confusion[outputs[item.row], item.label] += 1 / len(items)
    best = confusion[linear_sum_assignment(confusion, maximize=True)].sum()
    if best - confusion.trace() < _SUSPICIOUS_GAIN:
        return []
    return [
        f"The model is right on {confusion.trace():.0%} of the rows, but would be on {best:.0%} "
        "with its classes in another order. Check [labels], and model.classes if it has them."
    ]


def own_model_cautions(condition: str, accuracy: float, studys: float) -> list[str]:
    """Whether a condition's own model is too unlike the study's for their scores to compare."""
    if abs(accuracy - studys) <= _COMPARABLE_GAP:
        return []
    return [
        f"The condition {condition!r} explains a model of its own, which is right on "
        f"{accuracy:.0%} of the rows where the study's is on {studys:.0%}. That alone can move its "
        f"score. To bring them closer, change {condition}.backbone or {condition}.finetune."
    ]


def explanation_cautions(explanations: Iterable[Mapping[str, Any]]) -> list[str]:
    """What the methods recorded about falling short, each said once."""
    cautions = []
    for explanation in explanations:
        settings = explanation["settings"]
        if settings.get("available", np.inf) <= settings.get("count", 0):
            cautions.append(
                "The model has so few distinct prototypes that every item shows all of them, so "
                "PE and Random differ only in order. Raise model.prototypes, or add training rows "
                "to the smallest class."
            )
        if settings.get("completeness_error", 0) > settings.get("tolerance", 0):
            cautions.append(
                "Integrated Gradients did not reach its tolerance on every item. Raise "
                "explain.ig.max_steps."
            )
    return list(dict.fromkeys(cautions))
