"""The analysis of a study: every statistic that is computed from its answers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..conditions import ALL_CONDITIONS, cell_order
from ..data.responses import Effect, Response
from .associations import Association, associations_of
from .cells import METRICS, Cell, Key, cells_of
from .changes import Change, changes_of
from .comparisons import Comparison, compare
from .ratings import (
    QuestionSummary,
    RatedAnswer,
    Rating,
    item_ratings,
    other_ratings_of,
    ratings_repeated_across_conditions,
)
from .scores import Score, score_of
from .variance import Sample


@dataclass(frozen=True)
class Exclusion:
    """One annotator's answers in one cell that are excluded for one reason."""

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
    changes: list[Change] = field(default_factory=list)
    associations: list[Association] = field(default_factory=list)
    simulated: bool = False
    summaries: list[QuestionSummary] = field(default_factory=list)


def analyse(
    responses: Sequence[Response],
    planned: Sequence[Key] = (),
    own_models: Mapping[str, str] | None = None,
    effect: Effect | None = None,
    *,
    can_abstain: bool = False,
    other_ratings: Sequence[RatedAnswer] | None = None,
    summaries: Sequence[QuestionSummary] = (),
) -> Analysis:
    """Compute every statistic of these responses.

    `own_models` has a note for each condition that is scored against another model. `effect`
    defaults to the change if any answer is from the "before" phase. `other_ratings` are the ratings
    that belong to no scored answer. By default they are extracted from `responses`.
    """
    can_abstain = can_abstain or any(response.abstained for response in responses)
    cells, notes = cells_of(responses, planned, can_abstain=can_abstain), own_models or {}
    if other_ratings is None:
        other_ratings = ratings_repeated_across_conditions(responses)
    not_of_items = {rating.name for rating in other_ratings}
    of_no_condition = {r.name for r in other_ratings if r.condition == ALL_CONDITIONS}
    effect = effect or ("change" if any(r.phase == "before" for r in responses) else "score")
    left_out = Counter(
        (r.annotator, r.question, r.condition, r.exclusion) for r in responses if r.excluded
    )
    has_gold = all(cell.golds is not None for cell in cells.values())
    comparisons, changes, associations = [], [], []
    for question, own in _by_question(cells).items():
        for metric in METRICS if has_gold else METRICS[:1]:
            samples = {name: _sample(cell, metric, effect) for name, cell in own.items()}
            comparisons += compare(question, metric, samples, effect)
            changes += changes_of(question, metric, own) if effect == "change" else []
        if can_abstain:
            comparisons += compare(question, "coverage", {n: c.coverage for n, c in own.items()})
        associations += associations_of(question, own, effect, besides=of_no_condition)
    return Analysis(
        scores=[score_of(key, cell, notes.get(key[1], "")) for key, cell in cells.items()],
        comparisons=[
            replace(row, note=f"{row.note} The two explain different models.".strip())
            if row.a in notes or row.b in notes
            else row
            for row in comparisons
        ],
        ratings=[
            *(row for key, cell in cells.items() for row in item_ratings(key, cell, not_of_items)),
            *other_ratings_of(other_ratings),
        ],
        excluded=[Exclusion(*who, answers) for who, answers in left_out.items()],
        changes=changes,
        associations=associations,
        simulated=any(response.simulated for response in responses),
        summaries=list(summaries),
    )


def _sample(cell: Cell, metric: str, effect: Effect) -> Sample | None:
    return cell.known(cell.changes(metric)) if effect == "change" else cell.samples[metric]


def _by_question(cells: Mapping[Key, Cell]) -> dict[str, dict[str, Cell]]:
    """Group cells by question in a fixed order, so that row order never flips a difference."""
    found: dict[str, dict[str, Cell]] = {}
    for question, condition in sorted(cells, key=cell_order):
        found.setdefault(question, {})[condition] = cells[question, condition]
    return found
