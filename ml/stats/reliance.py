"""How far people relied on a model's advice, and whether they did when they should have.

Relative AI reliance and relative self-reliance are those of Schemmer et al. (2023),
https://doi.org/10.1145/3581641.3584066.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .cells import Cell
from .comparisons import Comparison, compare
from .intervals import Estimate, estimate_rate
from .variance import Sample

MEASURES = ("agreement", "switch", "rair", "rsr")


@dataclass(frozen=True)
class Reliance:
    """One row of reliance.csv. A measure is None if no one had a trial that counts towards it.

    Each measure has the numbers of people and of trials that it rests on.
    """

    question: str
    condition: str
    agreement: float | None = None
    """The share of all final answers that equal the model's output."""
    agreement_low: float | None = None
    agreement_high: float | None = None
    switch: float | None = None
    """The same, among the trials whose first answer differed from the output."""
    switch_low: float | None = None
    switch_high: float | None = None
    rair: float | None = None
    """The share of right final answers, where the first answer was wrong and the model right."""
    rair_low: float | None = None
    rair_high: float | None = None
    rsr: float | None = None
    """The share of right final answers, where the first answer was right and the model wrong."""
    rsr_low: float | None = None
    rsr_high: float | None = None
    agreement_annotators: int = 0
    agreement_trials: int = 0
    switch_annotators: int = 0
    switch_trials: int = 0
    rair_annotators: int = 0
    rair_trials: int = 0
    rsr_annotators: int = 0
    rsr_trials: int = 0

    def rate(self, measure: str) -> Estimate:
        return Estimate(*(getattr(self, measure + end) for end in ("", "_low", "_high")))


def reliance_of(
    question: str, cells: Mapping[str, Cell]
) -> tuple[list[Reliance], list[Comparison]]:
    """Return each condition's measures, and their differences. `cells` is keyed by condition."""
    samples = {condition: _samples(cell) for condition, cell in cells.items()}
    rows = []
    for condition, own in samples.items():
        figures: dict[str, Any] = {}
        for measure, sample in ((name, each) for name, each in own.items() if each):
            ends = ("", "_low", "_high", "_annotators", "_trials")
            values = (*estimate_rate(sample), sample.people, sample.answers)
            figures |= {measure + end: value for end, value in zip(ends, values, strict=True)}
        rows.append(Reliance(question, condition, **figures))
    return rows, [
        row
        for measure in MEASURES
        for row in compare(question, measure, {c: own[measure] for c, own in samples.items()})
    ]


def _samples(cell: Cell) -> dict[str, Sample | None]:
    first, outputs, golds = cell.earlier, cell.outputs, cell.golds
    follows, is_right = cell.answers == outputs, cell.answers == golds
    has_first, is_model_right = first >= 0, outputs == golds
    return {
        "agreement": cell.sample(follows),
        "switch": cell.sample(follows, has_first & (first != outputs)),
        "rair": cell.sample(is_right, has_first & (first != golds) & is_model_right),
        "rsr": cell.sample(is_right, (first == golds) & (outputs != golds)),
    }
