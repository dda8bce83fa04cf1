"""How well word scores agree with the words that people marked as an item's rationale."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from .faithfulness import mean_with_interval

AGREEMENT_MEASURES = ("average_precision", "f1")


@dataclass(frozen=True)
class RationaleAgreement:
    """One row of rationale_agreement.csv: a mean over items, with its 95% t interval."""

    condition: str
    measure: str
    items: int
    score: float
    score_low: float | None
    score_high: float | None
    chance: float
    """The expected score of a random ranking, or of as many words selected at random."""
    difference: float
    difference_low: float | None
    difference_high: float | None


def item_agreement(
    scores: Sequence[float | None], rationale: Sequence[bool], *, is_selection: bool
) -> dict[str, float] | None:
    """Return one item's measures and their chance levels. An unread word ranks last.

    The result is None if the rationale has no word or every word, since all rankings then agree.
    """
    words, marked = len(rationale), sum(rationale)
    if not 0 < marked < words:
        return None
    ranking = [-math.inf if score is None else score for score in scores]
    if is_selection:
        ranking = [float(score > 0) for score in ranking]
    measures = {
        "average_precision": average_precision(ranking, rationale),
        "chance_average_precision": average_precision([0] * words, rationale),
    }
    if is_selection:
        selected = sum(ranking)
        shared = sum(flag for flag, is_marked in zip(ranking, rationale, strict=True) if is_marked)
        measures["f1"] = 2 * shared / (selected + marked)
        measures["chance_f1"] = 2 * (selected * marked / words) / (selected + marked)
    return measures


def average_precision(scores: Sequence[float], relevant: Sequence[bool]) -> float:
    """Return average precision, as its mean over all orders of the tied scores.

    Equal scores throughout therefore give the chance level.
    """
    total, ranked_above, found_above = 0.0, 0, 0
    ranked = sorted(zip(scores, relevant, strict=True), reverse=True)
    for _, group in groupby(ranked, lambda pair: pair[0]):
        flags = [flag for _, flag in group]
        tied, found = len(flags), sum(flags)
        others_share = (found - 1) / max(tied - 1, 1)
        precisions = (
            (found_above + 1 + place * others_share) / (ranked_above + 1 + place)
            for place in range(tied)
        )
        total += found / tied * sum(precisions)
        ranked_above, found_above = ranked_above + tied, found_above + found
    return total / found_above


def summarise_agreement(
    measured: Iterable[tuple[str, Mapping[str, float] | None]],
) -> list[RationaleAgreement]:
    """Summarise pairs of a condition and one item's `item_agreement`, skipping any None."""
    pairs = defaultdict(list)
    for condition, its in measured:
        for measure in AGREEMENT_MEASURES:
            if its and measure in its:
                pairs[condition, measure].append((its[measure], its[f"chance_{measure}"]))
    rows = []
    for (condition, measure), items in pairs.items():
        own, chance = np.transpose(items)
        score, low, high = mean_with_interval(own)
        figures = score, low and max(low, 0.0), high and min(high, 1.0), float(chance.mean())
        difference = mean_with_interval(own - chance)
        rows.append(RationaleAgreement(condition, measure, len(items), *figures, *difference))
    return rows
