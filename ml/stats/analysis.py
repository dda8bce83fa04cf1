"""The analysis of a study: every statistic that is computed from its answers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..conditions import ALL_CONDITIONS, RATINGS, cell_order
from ..data.responses import Effect, Response, Weight
from .associations import Association, associations_of
from .cells import (
    EDIT_METRICS,
    METRICS,
    Cell,
    Key,
    cells_of,
    metric_of,
    with_abstentions_as_answers,
)
from .changes import Change, changes_of, rating_changes_of
from .comparisons import Comparison, compare
from .complementarity import Complementarity, complementarity_of
from .preferences import Preference, preferences_of
from .ratings import (
    QuestionSummary,
    RatedAnswer,
    Rating,
    compare_item_ratings,
    compare_other_ratings,
    item_ratings,
    other_ratings_of,
    ratings_repeated_across_conditions,
)
from .reliance import Reliance, reliance_of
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
    metrics: list[str] = field(default_factory=lambda: list(METRICS))
    """The rates that the answers can have. There are none where no answer is right or wrong."""
    weight: Weight = "people"
    reliance: list[Reliance] = field(default_factory=list)
    complementarity: list[Complementarity] = field(default_factory=list)
    preferences: list[Preference] = field(default_factory=list)
    rating_comparisons: list[Comparison] = field(default_factory=list)
    """The differences in ratings. Without a main question, `comparisons` has them too."""
    rating_changes: list[Change] = field(default_factory=list)
    edit_comparisons: list[Comparison] = field(default_factory=list)
    """The differences among the edits that did, and did not, change the model's output."""


@dataclass(frozen=True)
class AnalysisPlan:
    """What a study's design says about its analysis. By default, that follows from the answers."""

    cells: Sequence[Key] = ()
    """The questions and conditions that get a row, even with no answers."""
    own_models: Mapping[str, str] = field(default_factory=dict)
    """A note for each condition that is scored against another model."""
    effect: Effect | None = None
    """By default it is the change, if any answer is from the "before" phase."""
    metrics: Sequence[str] = METRICS
    can_abstain: bool = False
    weight: Weight = "people"
    measures_reliance: bool = True
    """Whether answers from before and after are a first answer and one that follows advice."""
    advised: Collection[str] = ()
    """The conditions whose only answer follows the model's advice, to set against NE."""
    side_by_side: Sequence[str] = ()
    """The conditions between which people chose."""


def analyse(
    responses: Sequence[Response],
    plan: AnalysisPlan | None = None,
    *,
    other_ratings: Sequence[RatedAnswer] | None = None,
    summaries: Sequence[QuestionSummary] = (),
) -> Analysis:
    """Compute every statistic of these responses.

    `other_ratings` are the ratings that belong to no scored answer. By default they are extracted
    from `responses`.
    """
    plan = plan or AnalysisPlan()
    has_phases = any(response.phase == "before" for response in responses)
    plan = replace(
        plan,
        effect=plan.effect or ("change" if has_phases else "score"),
        can_abstain=plan.can_abstain or any(r.abstained and not r.left for r in responses),
    )
    cells = cells_of(responses, plan.cells, can_abstain=plan.can_abstain, weight=plan.weight)
    if other_ratings is None:
        other_ratings = ratings_repeated_across_conditions(responses)
    not_of_items = {rating.name for rating in other_ratings}
    of_no_condition = {r.name for r in other_ratings if r.condition == ALL_CONDITIONS}
    left_out = Counter(
        (r.annotator, r.question, r.condition, r.exclusion) for r in responses if r.excluded
    )
    known = [m for m in plan.metrics if all(c.targets(m) is not None for c in cells.values())]
    analysis = Analysis(
        scores=[score_of(key, c, plan.own_models.get(key[1], "")) for key, c in cells.items()],
        comparisons=[],
        ratings=[
            *(row for key, cell in cells.items() for row in item_ratings(key, cell, not_of_items)),
            *other_ratings_of(other_ratings, plan.weight),
        ],
        excluded=[Exclusion(*who, answers) for who, answers in left_out.items()],
        simulated=any(response.simulated for response in responses),
        summaries=list(summaries),
        metrics=list(plan.metrics) if "replication" in known else known,
        weight=plan.weight,
        preferences=preferences_of(responses, plan.side_by_side, plan.weight),
    )
    every_trial = cells
    if plan.can_abstain:
        # Otherwise the trials on which people most need advice would go uncounted.
        every_trial = cells_of(
            with_abstentions_as_answers(responses), plan.cells, weight=plan.weight
        )
    for question, own in _by_question(cells).items():
        _add_scored(analysis, question, own, known, plan)
        if known == list(METRICS) and not (has_phases and any(c.has_edits for c in own.values())):
            _add_reliance(analysis, question, _by_question(every_trial).get(question, {}), plan)
        analysis.rating_comparisons.extend(compare_item_ratings(question, own, not_of_items))
        analysis.rating_changes.extend(rating_changes_of(question, own) if has_phases else ())
        if metric_of(question) in known:
            rows = associations_of(question, own, plan.effect or "score", besides=of_no_condition)
            analysis.associations.extend(rows)
    analysis.rating_comparisons.extend(compare_other_ratings(other_ratings, plan.weight))
    analysis.comparisons.extend(
        row for row in analysis.rating_comparisons if row.question == RATINGS
    )
    return analysis


def _add_scored(
    analysis: Analysis,
    question: str,
    cells: Mapping[str, Cell],
    metrics: Sequence[str],
    plan: AnalysisPlan,
) -> None:
    """Add the tests of one main question's answers. `cells` is keyed by condition."""
    effect, comparisons = plan.effect or "score", list[Comparison]()
    has_edits = "replication" in metrics and any(cell.has_edits for cell in cells.values())
    for metric in [*metrics, *(EDIT_METRICS if has_edits else ())]:
        samples = {name: _sample(cell, metric, effect) for name, cell in cells.items()}
        rows = analysis.edit_comparisons if metric in EDIT_METRICS else comparisons
        rows += compare(question, metric, samples, effect)
        analysis.changes.extend(changes_of(question, metric, cells) if effect == "change" else ())
    if plan.can_abstain:
        comparisons += compare(question, "coverage", {n: c.coverage for n, c in cells.items()})
    analysis.comparisons.extend(_with_model_notes(comparisons, plan))


def _add_reliance(
    analysis: Analysis, question: str, cells: Mapping[str, Cell], plan: AnalysisPlan
) -> None:
    """Add how people used the model's advice. In `cells`, an abstention is an answer."""
    is_control = {name: name.casefold() == "ne" for name in cells}
    control = None
    if plan.effect == "change" and plan.measures_reliance:
        reliance, differences = reliance_of(question, cells)
        analysis.reliance.extend(reliance)
        analysis.comparisons.extend(_with_model_notes(differences, plan))
        advised = {name: cell for name, cell in cells.items() if not is_control[name]}
    elif control := next((cell for name, cell in cells.items() if is_control[name]), None):
        advised = {name: cell for name, cell in cells.items() if name in plan.advised}
    else:
        return
    if question == "accuracy":
        analysis.complementarity.extend(complementarity_of(question, advised, control))


def _with_model_notes(rows: Iterable[Comparison], plan: AnalysisPlan) -> Iterator[Comparison]:
    for row in rows:
        differ = row.a in plan.own_models or row.b in plan.own_models
        note = f"{row.note} The two explain different models.".strip()
        yield replace(row, note=note) if differ else row


def _sample(cell: Cell, metric: str, effect: Effect) -> Sample | None:
    if effect == "change":
        return cell.known(cell.changes(metric))
    return cell.samples[metric] if metric in METRICS else cell.known(cell.hits(metric))


def _by_question(cells: Mapping[Key, Cell]) -> dict[str, dict[str, Cell]]:
    """Group cells by question in a fixed order, so that row order never flips a difference."""
    found: dict[str, dict[str, Cell]] = {}
    for question, condition in sorted(cells, key=cell_order):
        found.setdefault(question, {})[condition] = cells[question, condition]
    return found
