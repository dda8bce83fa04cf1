"""The calibration of a model's confidence (Guo et al. 2017)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

_BINS = 10


@dataclass(frozen=True)
class CalibrationBin:
    low: float
    high: float
    answers: int
    confidence: float
    accuracy: float


def calibration_bins(answers: Iterable[tuple[float, bool]]) -> list[CalibrationBin]:
    """Group pairs of a confidence and whether the answer was right, in bins of equal width."""
    groups = defaultdict(list)
    for confidence, is_right in answers:
        groups[min(int(confidence * _BINS), _BINS - 1)].append((confidence, is_right))
    return [
        CalibrationBin(
            index / _BINS,
            (index + 1) / _BINS,
            len(own),
            fmean(confidence for confidence, _ in own),
            fmean(is_right for _, is_right in own),
        )
        for index, own in sorted(groups.items())
    ]


def calibration_error(bins: Sequence[CalibrationBin]) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy."""
    gaps = [abs(each.confidence - each.accuracy) for each in bins]
    return fmean(gaps, [each.answers for each in bins])
