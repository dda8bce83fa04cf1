"""Testing how a classifier's outputs were read against the gold labels."""

import json
from collections.abc import Sequence

import numpy as np

from ...data.labels import Labels
from ...errors import InputError, quoted
from .classes import match_classes

_SIGNIFICANCE = 0.03
_PERMUTATIONS = 5000
_LEAST_RATIO = 1.5
"""How many times as often another order must be right, on the rows where the two orders differ."""
_LEAST_ROWS_OF_A_CLASS = 10
_SHARE_ABOVE_ZERO = 0.95


def check_single_logit(
    labels: Labels, order: Sequence[int], outputs: Sequence[int | None], gold: Sequence[int | None]
) -> None:
    """Raise InputError if a single output is above 0 whatever the label, as a rating would be.

    Many regression models do not say in their configuration that they are.
    """
    above = order.index(1)
    groups = [[o for o, g in zip(outputs, gold, strict=True) if g == c] for c in (1 - above, above)]
    if len(groups[0]) >= _LEAST_ROWS_OF_A_CLASS and all(
        group.count(above) >= _SHARE_ABOVE_ZERO * len(group) for group in groups
    ):
        raise InputError(
            f"The model's one output is above 0, which is read as {labels.values[above]!r}, for "
            f"{groups[0].count(above):,} of the {len(groups[0]):,} rows that are labelled "
            f"{labels.values[1 - above]!r}. So it looks like a regression score, and not the "
            "log-odds of a class. Name a classifier, or turn its scores into classes yourself and "
            "bring them with kind = 'external'."
        )


def check_guessed_order(
    head: Sequence[str], labels: Labels, outputs: Sequence[int | None], gold: Sequence[int | None]
) -> None:
    """Raise InputError if the gold labels speak against the order that `match_classes` guessed.

    `head` has the model's names for its outputs, and `outputs` are classes in the guessed order.
    """
    order = match_classes(head, labels, None)
    confusion = np.zeros((len(labels), len(labels)), dtype=int)
    for output, label in zip(outputs, gold, strict=True):
        if output is not None and label is not None:
            confusion[output, label] += 1
    classes = np.arange(len(labels))
    guessed = [c for c in classes if len(head) == 1 or labels.find(head[order[c]]) != c]
    if (better := _better_order(confusion[np.ix_(guessed, guessed)])) is None:
        return
    meant = classes.copy()
    meant[guessed] = meant[guessed][better]
    now, suggested = (
        json.dumps([labels.values[each[c]] for c in np.argsort(order)], ensure_ascii=False)
        for each in (classes, meant)
    )
    rows, right = confusion.sum(), confusion.trace()
    names = "below 0, then above 0" if len(head) == 1 else quoted(head)
    raise InputError(
        f"The names of the model's outputs ({names}) do not say which label each means. Read as "
        f"{now}, they are right on {right:,} of {rows:,} rows ({right / rows:.0%}), but read as "
        f"{suggested} on {confusion[classes, meant].sum() / rows:.0%}. If that is what they mean, "
        f"set model.classes = {suggested}. To keep the first order, set model.classes = {now}."
    )


def _better_order(confusion: np.ndarray) -> np.ndarray | None:
    """Return the gold class of each output if another order fits far better, beyond chance.

    The permutation test holds the counts of outputs and of labels fixed. So a model that nearly
    always gives one output is no evidence, however common the other label is.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.stats import random_table

    if confusion.trace() == confusion.sum():
        return None
    by_output, by_label = confusion.sum(1), confusion.sum(0)
    expected = np.outer(by_output, by_label) / confusion.sum()
    classes = np.arange(len(confusion))
    # Among orders that fit equally, the one that moves the fewest classes wins.
    expected -= 1e-6 * np.eye(len(classes))

    def best_order(table: np.ndarray) -> tuple[np.ndarray, float]:
        excess = table - expected
        order = linear_sum_assignment(excess, maximize=True)[1]
        return order, excess[classes, order].sum() - excess.trace()

    order, gain = best_order(confusion)
    moved = classes[order != classes]
    right, right_if_moved = confusion[moved, moved].sum(), confusion[moved, order[moved]].sum()
    if not right_if_moved or right_if_moved < _LEAST_RATIO * right:
        return None
    # Few rows, or few of one class, make the permutation test too weak to see a plain reversal.
    if len(classes) == 2 and by_output.all() and right_if_moved >= max(6, 9 * right):
        return order
    by_chance = random_table(by_output, by_label, seed=0)
    # The tables are drawn one at a time, since a model may have hundreds of classes.
    as_great = sum(best_order(by_chance.rvs())[1] >= gain - 1e-3 for _ in range(_PERMUTATIONS))
    return order if as_great / _PERMUTATIONS < _SIGNIFICANCE else None
