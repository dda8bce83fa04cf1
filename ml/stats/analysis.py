"""The analysis of a study: every statistic that is computed from its answers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..conditions import ALL_CONDITIONS, RATINGS
from ..data.responses import Response, Weight
from .associations import Association, associations_of
from .cautions import Caution, cautions_of
from .cells import (
    EDIT_METRICS,
    METRICS,
    Cell,
    by_question,
    cells_of,
    main_metric,
    metric_of,
    with_abstentions_as_answers,
)
from .changes import Change, changes_of, rating_changes_of
from .comparisons import Comparison, compare
from .complementarity import Complementarity, complementarity_of
from .effects import FactorEffect, effects_of
from .outcomes import OutcomeReader
from .plan import AnalysisPlan, Primary
from .preferences import Preference, preferences_of
from .primary import PRIMARY, apply_plan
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
from .subgroups import SubgroupDifference, SubgroupMean, subgroups_of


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
    effects: list[FactorEffect] = field(default_factory=list)
    subgroups: list[SubgroupMean] = field(default_factory=list)
    subgroup_comparisons: list[SubgroupDifference] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    primary: list[Primary] = field(default_factory=list)
    equivalence: float | None = None
    is_sequential: bool = False
    unflagged: "Analysis | None" = None
    """The same analysis without the people who were flagged, if any were."""

    @property
    def primary_tests(self) -> list[Comparison | Preference]:
        ratings = [row for row in self.rating_comparisons if row.question != RATINGS]
        rows: list[Comparison | Preference] = [*self.comparisons, *self.preferences, *ratings]
        return [row for row in rows if row.role == PRIMARY]

    @property
    def untested_primaries(self) -> list[Primary]:
        """The primary comparisons that the answers cannot test."""
        return [
            primary
            for primary in self.primary
            if not any(
                (row.a, row.b) == primary[:2] and primary.outcome in ("", row.question, row.metric)
                for row in self.primary_tests
            )
        ]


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
        preferences=preferences_of(responses, plan.side_by_side, plan.weight, plan.equivalence),
        primary=list(plan.primary),
        equivalence=plan.equivalence,
        is_sequential=plan.schedule is not None,
    )
    every_trial = cells
    if plan.can_abstain:
        # Otherwise the trials on which people most need advice would go uncounted.
        every_trial = cells_of(
            with_abstentions_as_answers(responses), plan.cells, weight=plan.weight
        )
    for question, own in by_question(cells).items():
        _add_scored(analysis, question, own, known, plan)
        if known == list(METRICS) and not (has_phases and any(c.has_edits for c in own.values())):
            _add_reliance(analysis, question, by_question(every_trial).get(question, {}), plan)
        analysis.rating_comparisons.extend(compare_item_ratings(question, own, not_of_items))
        analysis.rating_changes.extend(rating_changes_of(question, own) if has_phases else ())
        if metric_of(question) in known:
            rows = associations_of(question, own, plan.effect or "score", besides=of_no_condition)
            analysis.associations.extend(rows)
        if metric := main_metric(question, known):
            analysis.cautions.extend(cautions_of(question, metric, own))
    analysis.rating_comparisons.extend(compare_other_ratings(other_ratings, plan.weight))
    apply_plan(
        plan,
        known,
        rates=[analysis.comparisons, analysis.edit_comparisons],
        ratings=analysis.rating_comparisons,
        preferences=analysis.preferences,
    )
    analysis.comparisons.extend(
        row for row in analysis.rating_comparisons if row.question == RATINGS
    )
    _add_effects_and_subgroups(analysis, responses, other_ratings, known, plan)
    return analysis


def _add_effects_and_subgroups(
    analysis: Analysis,
    responses: Sequence[Response],
    other_ratings: Sequence[RatedAnswer],
    metrics: Sequence[str],
    plan: AnalysisPlan,
) -> None:
    reader = OutcomeReader(plan, metrics)
    for outcome in reader.outcomes(responses, other_ratings) if plan.factors else ():
        analysis.effects.extend(effects_of(outcome, plan.factors))
    for by, groups in plan.groups.items():
        means, rows = subgroups_of(by, groups, responses, other_ratings, reader, plan.primary)
        analysis.subgroups.extend(means)
        analysis.subgroup_comparisons.extend(rows)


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
        samples = {name: cell.outcome(metric, effect) for name, cell in cells.items()}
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
