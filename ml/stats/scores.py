"""The scores of one question in one condition."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .agreement import fleiss_kappa, krippendorff_alpha, vote_counts
from .cells import EDIT_METRICS, METRICS, Cell, Key, is_label
from .intervals import Estimate, estimate_rate


@dataclass(frozen=True)
class Score:
    """One row of scores.csv. A value that cannot be computed is None."""

    question: str
    condition: str
    annotators: int = 0
    answers: int = 0
    replication: float | None = None
    replication_low: float | None = None
    replication_high: float | None = None
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    note: str = ""
    """A remark on what sets this row apart from the others."""
    answers_model_wrong: int | None = None
    replication_model_right: float | None = None
    replication_model_right_low: float | None = None
    replication_model_right_high: float | None = None
    replication_model_wrong: float | None = None
    """The rate at which people gave the model's output where the model was wrong."""
    replication_model_wrong_low: float | None = None
    replication_model_wrong_high: float | None = None
    accuracy_model_right: float | None = None
    accuracy_model_right_low: float | None = None
    accuracy_model_right_high: float | None = None
    accuracy_model_wrong: float | None = None
    accuracy_model_wrong_low: float | None = None
    accuracy_model_wrong_high: float | None = None
    fleiss_kappa: float | None = None
    krippendorff_alpha: float | None = None
    median_seconds: float | None = None
    excluded_annotators: int = 0
    abstentions: int | None = None
    coverage: float | None = None
    """The share of items answered, if people could abstain. Other rates use only those items."""
    coverage_low: float | None = None
    coverage_high: float | None = None
    replication_output_changed: float | None = None
    """The replication among the edited copies on which the model's output changed."""
    replication_output_changed_low: float | None = None
    replication_output_changed_high: float | None = None
    replication_output_unchanged: float | None = None
    replication_output_unchanged_low: float | None = None
    replication_output_unchanged_high: float | None = None
    late_answers: int = 0
    """The number of answers, of either phase, that came after the time limit. They are scored."""
    abstentions_before: int | None = None
    """The number of abstentions in the "before" phase, which coverage leaves out."""
    answers_followed_wrong: int | None = None
    """The number of answers, of `answers_model_wrong`, that were the model's output."""

    def rate(self, name: str) -> Estimate:
        return Estimate(*(getattr(self, column) for column in _with_bounds(name)))


def score_of(key: Key, cell: Cell, note: str = "") -> Score:
    figures: dict[str, Any] = {"note": note, "excluded_annotators": len(cell.excluded)}
    figures["late_answers"] = cell.late_answers
    if cell.coverage:
        figures |= {"abstentions": cell.abstentions, "abstentions_before": cell.abstentions_before}
        figures |= zip(_with_bounds("coverage"), estimate_rate(cell.coverage), strict=True)
    if not cell.responses:
        return Score(*key, **figures)
    rates = {metric: estimate_rate(cell.samples[metric]) for metric in METRICS}
    for metric in EDIT_METRICS if cell.has_edits else ():
        rates[metric] = estimate_rate(cell.known(cell.hits(metric)))
    if cell.golds is not None and cell.outputs is not None:
        is_wrong = cell.outputs != cell.golds
        figures["answers_model_wrong"] = int(is_wrong.sum())
        follows, is_true = cell.answers == cell.outputs, cell.answers == cell.golds
        figures["answers_followed_wrong"] = int(follows[is_wrong].sum())
        # Where the model is right, replication and accuracy are the same.
        where_right = estimate_rate(cell.sample(follows, ~is_wrong))
        rates |= {
            "replication_model_right": where_right,
            "accuracy_model_right": where_right,
            "replication_model_wrong": estimate_rate(cell.sample(follows, is_wrong)),
            "accuracy_model_wrong": estimate_rate(cell.sample(is_true, is_wrong)),
        }
    for name, estimate in rates.items():
        figures |= zip(_with_bounds(name), estimate, strict=True)
    if is_label(cell.responses[0]):
        votes = vote_counts(cell.items, cell.answers)
        figures |= {
            "fleiss_kappa": fleiss_kappa(votes),
            "krippendorff_alpha": krippendorff_alpha(votes),
        }
    seconds = [response.seconds for response in cell.responses if response.seconds is not None]
    return Score(
        *key,
        annotators=len(np.unique(cell.annotators)),
        answers=len(cell.responses),
        median_seconds=round(float(np.median(seconds)), 3) if seconds else None,
        **figures,
    )


def _with_bounds(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"
