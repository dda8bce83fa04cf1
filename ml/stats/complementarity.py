"""Whether people with a model are more accurate than both people alone and the model alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .cells import Cell
from .comparisons import CANNOT_TELL, difference_test, holm
from .intervals import ALPHA, estimate_rate
from .variance import Sample

BEATS_BOTH = "beats both"
_RIVALS = {"people": "people alone", "model": "the model alone"}


@dataclass(frozen=True)
class Complementarity:
    """One row of complementarity.csv. The rates are accuracies."""

    question: str
    condition: str
    annotators: int = 0
    together: float | None = None
    together_low: float | None = None
    together_high: float | None = None
    people_alone: float | None = None
    model_alone: float | None = None
    """The model's accuracy on the same trials as `together`."""
    over_people: float | None = None
    over_people_low: float | None = None
    over_people_high: float | None = None
    over_people_p: float | None = None
    over_people_p_holm: float | None = None
    over_model: float | None = None
    over_model_low: float | None = None
    over_model_high: float | None = None
    over_model_p: float | None = None
    over_model_p_holm: float | None = None
    verdict: str = CANNOT_TELL


def complementarity_of(
    question: str, cells: Mapping[str, Cell], control: Cell | None = None
) -> list[Complementarity]:
    """Test each condition against people alone and against the model alone.

    People alone are those of `control`, or without it the same people's first answers. The tests
    against each rival are one family for Holm's correction.
    """
    rows = [_row(Complementarity(question, name), cell, control) for name, cell in cells.items()]
    tested = [at for at, row in enumerate(rows) if row.over_people_p is not None]
    for column in (f"over_{rival}_p" for rival in _RIVALS):
        for at, p in zip(tested, holm([getattr(rows[at], column) for at in tested]), strict=True):
            corrected: dict[str, Any] = {f"{column}_holm": p}
            rows[at] = replace(rows[at], **corrected)
    return [replace(r, verdict=_verdict(r)) if at in tested else r for at, r in enumerate(rows)]


def _row(row: Complementarity, cell: Cell, control: Cell | None) -> Complementarity:
    counted = np.full(len(cell.answers), True) if control else cell.earlier >= 0
    together = cell.sample(cell.answers == cell.golds, counted)
    people = (
        control.samples["accuracy"] if control else cell.known(cell.hits("accuracy", before=True))
    )
    model = cell.sample(np.asarray(cell.outputs == cell.golds), counted)
    if together is None or people is None or model is None:
        return row
    rivals: dict[str, Sample] = {"people": people, "model": model}
    figures: dict[str, Any] = {}
    for name, rival in rivals.items():
        figures |= {f"{name}_alone": rival.mean, f"over_{name}": together.mean - rival.mean}
        if together.has_enough_data and people.has_enough_data:
            low, high, p, *_ = difference_test(rival, together)
            figures |= {f"over_{name}_low": low, f"over_{name}_high": high, f"over_{name}_p": p}
    return Complementarity(
        row.question, row.condition, together.people, *estimate_rate(together), **figures
    )


def _verdict(row: Complementarity) -> str:
    clear = {
        title: getattr(row, f"over_{rival}") > 0
        for rival, title in _RIVALS.items()
        if getattr(row, f"over_{rival}_p_holm") < ALPHA
    }
    if len(clear) == len(_RIVALS) and all(clear.values()):
        return BEATS_BOTH
    findings = [f"{'beats' if is_above else 'trails'} {title}" for title, is_above in clear.items()]
    return ", ".join(findings) or "no clear difference from either"
