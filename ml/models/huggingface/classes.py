"""Matching a model's outputs to the study's classes."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...data.labels import Labels, label_key
from ...errors import InputError, quoted

_ABOVE_ZERO = {"1", "true", "yes", "positive", "pos", "entailment"}


def output_names(id2label: Mapping[Any, Any] | None) -> list[str]:
    """Return a model's names for its outputs. A saved configuration omits the two default ones."""
    if not id2label:
        return ["LABEL_0", "LABEL_1"]
    return [str(id2label[index]) for index in sorted(id2label, key=int)]


def match_classes(
    head: Sequence[str], labels: Labels, stated: Sequence[str] | None, *, by_order: bool = True
) -> list[int]:
    """Return the index of the model's output for each class.

    A single logit counts as two outputs: below 0, then above. `head` has the model's names for its
    outputs, and `stated` is the study's `model.classes`. `by_order` allows the last resort of
    assuming that outputs and classes are in the same order.
    """
    if (size := max(len(head), 2)) != len(labels):
        raise InputError(
            f"The model tells {size} classes apart, but the study has {len(labels)}: "
            f"{quoted(labels.values)}."
        )
    everything = set(range(size))
    named = [labels.find(name) for name in (head if stated is None else stated)]
    if len(named) == size and set(named) == everything:
        return [named.index(index) for index in range(size)]
    if stated is not None:
        raise InputError(f"model.classes: should list each of {quoted(labels.values)} once.")
    keys = [label_key(value) for value in labels.values]
    if set(keys) == {str(index) for index in everything}:
        order = [int(key) for key in keys]
    elif len(head) == 1:
        order = [int(key in _ABOVE_ZERO) for key in keys]
    else:
        order = list(range(size)) if by_order else [0] * size
    contradicted = len(head) > 1 and any(
        index is not None and order[index] != output for output, index in enumerate(named)
    )
    if contradicted or set(order) != everything:
        outputs = "below 0, then above 0" if len(head) == 1 else quoted(head)
        raise InputError(
            f"Cannot tell which of the labels {quoted(labels.values)} each output of the model "
            f"means. List them as model.classes, in its order: {outputs}."
        )
    return order
