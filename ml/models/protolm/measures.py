"""Metrics computed from a Proto-lm's similarities to its prototypes."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import softmax

_VOTERS = 5
_WIDE_GAP = 0.05
_WEAK_VOTE = 0.8
_FEW_UNIQUE = 0.5
PERCENTAGES = (1, 5, 10, 20, 50)


def unique_share(names: Sequence[Hashable]) -> float:
    """Return the share of prototypes whose text is not shared with another prototype."""
    uses = Counter(names)
    return fmean(uses[name] == 1 for name in names)


def vote_agreement(similarities: np.ndarray, classes: Sequence[int], outputs: np.ndarray) -> float:
    """Return how often the majority class of the nearest prototypes is the model's output."""
    nearest = (-similarities).argsort(axis=1, kind="stable")[:, :_VOTERS]
    # In a tie, most_common keeps the class that came first, which is the nearer one.
    votes = [Counter(classes[i] for i in row).most_common(1)[0][0] for row in nearest]
    return float((outputs == votes).mean())


def quality_warnings(figures: Mapping[str, float]) -> list[str]:
    """Return warnings that a model is not worth explaining, each with what to change."""
    found = []
    if (gap := figures["baseline_accuracy"] - figures["accuracy"]) > _WIDE_GAP:
        found.append(
            f"The model is {gap * 100:.1f} points less accurate than its baseline. Add training "
            "rows, raise model.epochs, or set model.finetune."
        )
    if (vote := figures["vote_agreement"]) < _WEAK_VOTE:
        found.append(
            f"The five nearest prototypes agree with only {vote:.0%} of the model's outputs, so "
            "they explain it poorly. Try fewer model.prototypes, or a backbone that suits the task."
        )
    if (unique := figures["unique_prototypes"]) < _FEW_UNIQUE:
        found.append(
            f"Only {unique:.0%} of the prototypes are unique. Lower model.prototypes, model.k or "
            "model.settling_steps."
        )
    return found


def faithfulness(similarities: np.ndarray, weights: np.ndarray) -> Iterator[dict[str, Any]]:
    """Yield comprehensiveness and sufficiency (equations 8 and 9), as means over the rows.

    Each is computed for both the logit and the probability. Leaving a similarity out is the same as
    setting its prototype's weights to 0.
    """
    rows, count = similarities.shape
    if weights.shape[1] > 2:
        # The winning logit could be 0 or negative. Centring changes no probability.
        weights = weights - weights.mean(1, keepdims=True)
    logits = similarities @ weights
    predicted = np.arange(rows), logits.argmax(1)
    ranks = (-similarities).argsort(axis=1, kind="stable").argsort(axis=1)

    def falls(kept: np.ndarray) -> tuple[float, float]:
        after = (similarities * kept) @ weights
        pairs = (logits, after), (softmax(logits, axis=1), softmax(after, axis=1))
        logit, probability = (_relative_fall(a[predicted], b[predicted]) for a, b in pairs)
        return logit, probability

    for end in ("top", "bottom"):
        for percent in PERCENTAGES:
            size = max(1, round(count * percent / 100))
            chosen = ranks < size if end == "top" else ranks >= count - size
            without, alone = falls(~chosen), falls(chosen)
            yield {
                "end": end,
                "percent": percent,
                "prototypes": size,
                "comprehensiveness": without[0],
                "sufficiency": alone[0],
                "comprehensiveness_probability": without[1],
                "sufficiency_probability": alone[1],
            }


def _relative_fall(before: np.ndarray, after: np.ndarray) -> float:
    return float(((before - after) / np.maximum(np.abs(before), 1e-9)).mean())


def planes(
    similarities: np.ndarray, classes: Sequence[int], gold: np.ndarray, outputs: np.ndarray
) -> Iterator[dict[str, Any]]:
    """Yield the 2D prototype space (Figure 3) of each pair of classes, the most confused first.

    A class's axis is its prototype that is on average most similar to the class's rows.
    """
    labels, size = np.array(classes), max(classes) + 1
    confusion = np.zeros((size, size))
    np.add.at(confusion, (gold, outputs), 1)
    pairs = [(across, up) for across in range(size) for up in range(across)]

    def axis(label: int) -> int:
        rows = similarities[gold == label] if (gold == label).any() else similarities
        return int(np.where(labels == label, rows.mean(0), -np.inf).argmax())

    for pair in sorted(pairs, key=lambda pair: -confusion[pair] - confusion[pair[::-1]]):
        if not (rows := np.flatnonzero(np.isin(gold, pair))).size:
            continue
        prototypes = [axis(label) for label in pair]
        points = similarities[:, prototypes]
        points = (points - points.min(0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
        yield {
            "classes": list(pair),
            "prototypes": prototypes,
            "positions": rows.tolist(),
            "points": points[rows].round(4).tolist(),
        }
