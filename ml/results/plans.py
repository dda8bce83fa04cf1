"""Turning a study's record into the plan of its analysis."""

from collections.abc import Sequence
from statistics import median_low
from typing import TYPE_CHECKING

from ..conditions import PREFERENCE
from ..pages.questions.base import Question
from ..pages.questions.choice import SingleChoice
from ..stats.looks import analysis_shares, stopping_look
from ..stats.plan import AnalysisPlan
from ..study.analysis_settings import grouping_questions

if TYPE_CHECKING:
    from .record import Record, Setup


def analysis_plan(record: "Record", by: Sequence[str] | None = None) -> AnalysisPlan:
    """Return the plan of an analysis now. `by` replaces the questions that divide people."""
    setup, design = record.setup, record.setup.file.design
    settings, frozen, schedule = setup.analysis_settings, setup.file.analysis, None
    if sizes := frozen.look_sizes(setup.planned):
        people, is_amended = record.fewest_finished, settings.primary != frozen.primary
        shares = analysis_shares(sizes, record.looks, people, setup.planned, is_amended=is_amended)
        schedule = frozen.schedule(shares)
    tests = settings.primary_tests(setup.file, setup.protocol)
    grouping = {extra.name: extra for extra in grouping_questions(design)}
    return AnalysisPlan(
        cells=setup.cells,
        own_models={name: _own_model_note(setup, name) for name in setup.own_models},
        effect=setup.protocol.effect,
        metrics=setup.metrics,
        can_abstain=design.abstain is not None and design.asks_for_labels,
        weight=settings.weight,
        measures_reliance=setup.protocol.measures_reliance,
        advised=setup.advised,
        side_by_side=setup.conditions if PREFERENCE in design.asked else (),
        primary=settings.primaries(setup.protocol),
        equivalence=settings.equivalence,
        spans={extra.name: extra.span for extra in design.extras if extra.span},
        primary_ratings=[test for test in tests if test.metric in {e.name for e in design.extras}],
        schedule=schedule,
        is_between_looks=bool(schedule) and not _has_ended(record),
        factors=setup.file.factors,
        groups={n: _groups(record, grouping[n]) for n in (settings.by if by is None else by)},
    )


def _has_ended(record: "Record") -> bool:
    has_stopped = record.is_closed or stopping_look(record.looks) is not None
    return has_stopped or record.fewest_finished >= record.setup.planned


def _groups(record: "Record", extra: Question) -> dict[str, set[str]]:
    """Return the annotators who gave each choice. A rating divides them at its median."""
    answers = {page.annotator: page.answers[extra.name] for page in record.counted_answers(extra)}
    if isinstance(extra, SingleChoice):
        return {c: {who for who, given in answers.items() if given == c} for c in extra.choices}
    ratings = {who: extra.rating(answer) for who, answer in answers.items()}
    if len(values := sorted({*ratings.values()})) < 2:
        return {f"{value:g}": set(ratings) for value in values}
    cut = min(median_low(ratings.values()), values[-2])
    lower = {who for who, rating in ratings.items() if rating <= cut}
    return {f"up to {cut:g}": lower, f"over {cut:g}": ratings.keys() - lower}


def _own_model_note(setup: "Setup", condition: str) -> str:
    if setup.shows_reasoning(condition):
        return "Scored against the answers that the model reached by reasoning."
    note, accuracy = "Scored against the outputs of its own model", setup.own_models[condition]
    if accuracy is None or setup.model_accuracy is None:
        return f"{note}."
    return (
        f"{note}, which is right on {accuracy:.1%} of the rows; the study's model is on "
        f"{setup.model_accuracy:.1%}."
    )
