"""Measures of which words were selected."""

from collections.abc import Sequence
from typing import NamedTuple

_Selection = Sequence[float | None]

_NEARLY_NONE = 0.02
_NEARLY_ALL = 0.95
_EXCESS = 1.5
_SLACK = 0.05
_MIN_CHANGED_SHARE = 0.02


class Overlap(NamedTuple):
    precision: float
    recall: float
    f1: float


def selected_share(selections: Sequence[_Selection]) -> float:
    """Return the share of selected words among those that the model read."""
    read = [chosen for selection in selections for chosen in selection if chosen is not None]
    return sum(read) / max(1, len(read))


def overlap(
    selections: Sequence[_Selection], rationales: Sequence[Sequence[bool] | None]
) -> Overlap | None:
    """Return word-level precision, recall and F1 over all texts that have a rationale.

    A word that the model did not read counts as not selected.
    """
    pairs = [
        (bool(chosen), known)
        for selection, rationale in zip(selections, rationales, strict=True)
        if rationale is not None
        for chosen, known in zip(selection, rationale, strict=True)
    ]
    if not pairs:
        return None
    both = sum(chosen and known for chosen, known in pairs)
    selected, marked = (sum(column) for column in zip(*pairs, strict=True))
    return Overlap(
        both / max(1, selected), both / max(1, marked), 2 * both / max(1, selected + marked)
    )


def collapse_warnings(selections: Sequence[_Selection], sparsity: float) -> list[str]:
    """Return a warning with advice if the selector has stopped telling words apart."""
    share, unmarked = selected_share(selections), sum(not any(s) for s in selections)
    about = f"it selects {share:.1%} of the words, and the target sparsity is {sparsity:.0%}"
    if share <= min(_NEARLY_NONE, sparsity / 4):
        return [
            f"The selector has collapsed to an empty selection: {about}. Lower the sparsity "
            "weight and the contiguity weight, train for more epochs, or try another seed."
        ]
    if share >= max(_NEARLY_ALL, (1 + sparsity) / 2):
        return [
            f"The selector has collapsed to the full text: {about}. Raise the sparsity weight, or "
            "try another seed."
        ]
    if share > _EXCESS * sparsity + _SLACK:
        return [
            f"The selector has not converged: {about}. Train for more epochs, or raise the "
            "sparsity weight."
        ]
    if unmarked > len(selections) / 2:
        return [
            f"The selector picks nothing in {unmarked} of {len(selections)} texts. Raise the "
            "target sparsity, train for more epochs, or lower the contiguity weight."
        ]
    return []


def no_effect_warnings(outputs: Sequence[int], from_complement: Sequence[int]) -> list[str]:
    """Return a warning if removing the selected words hardly changes the predictions."""
    changed = sum(full != rest for full, rest in zip(outputs, from_complement, strict=True))
    if changed >= _MIN_CHANGED_SHARE * len(outputs):
        return []
    return [
        f"Removing the selected words changes only {changed} of {len(outputs)} predictions, so "
        "they may not be the cause. Use more warm-up steps and epochs, or raise the target "
        "sparsity."
    ]
