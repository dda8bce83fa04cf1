"""From answers to every statistic of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..data.responses import Response
from ..study.conditions import cell_order
from .cells import METRICS, Cell, Key, cells_of
from .comparisons import Comparison, compare
from .scores import Rating, Score, ratings_of, score_of


@dataclass(frozen=True)
class Exclusion:
    """Someone's answers in one cell that are left out for one reason."""

    annotator: str
    question: str
    condition: str
    reason: str
    answers: int


@dataclass(frozen=True)
class Analysis:
    scores: list[Score]
    comparisons: list[Comparison]
    ratings: list[Rating]
    excluded: list[Exclusion]


def analyse(
    responses: Sequence[Response],
    planned: Sequence[Key] = (),
    own_models: Mapping[str, str] | None = None,
) -> Analysis:
    """`own_models` has a note for each condition that is scored against another model."""
    cells, notes = cells_of(responses, planned), own_models or {}
    left_out = Counter(
        (r.annotator, r.question, r.condition, r.exclusion) for r in responses if r.excluded
    )
    return Analysis(
        scores=[score_of(key, cell, notes.get(key[1], "")) for key, cell in cells.items()],
        comparisons=[
            replace(row, note=f"{row.note} The two explain different models.".strip())
            if row.a in notes or row.b in notes
            else row
            for row in _comparisons(cells)
        ],
        ratings=[rating for key, cell in cells.items() for rating in ratings_of(key, cell)],
        excluded=[Exclusion(*who, answers) for who, answers in left_out.items()],
    )


def _comparisons(cells: Mapping[Key, Cell]) -> list[Comparison]:
    # In a fixed order, so that a difference has one sign however the answers were listed.
    keys, rows = sorted(cells, key=cell_order), []
    has_gold = all(cell.golds is not None for cell in cells.values())
    for question in dict.fromkeys(asked for asked, _ in keys):
        for metric in METRICS if has_gold else METRICS[:1]:
            samples = {c: cells[q, c].samples[metric] for q, c in keys if q == question}
            rows += compare(question, metric, samples)
    return rows
