"""Keeping each study's table of scores up to date.

Withdrawing lowers the number of answers, so tables are ordered by revision first.
"""

from dataclasses import asdict

from django.db.models import Q
from pydantic import TypeAdapter

from apps.jobs.models import Job
from apps.jobs.services import job_enqueue
from apps.studies.models import Study
from ml.results.record import Record, Setup
from ml.stats.analysis import Analysis

from .models import ScoreTable
from .selectors import answer_count, study_revision

_ANALYSIS = TypeAdapter(Analysis)
MAX_ANSWERS_SCORED_UNASKED = 10_000
"""Above this, scoring after every seat would keep a core busy, so only the results page asks."""


def scores_are_current(study_id: int, revision: int, answers: int) -> bool:
    tables = ScoreTable.objects.filter(study=study_id).values_list("revision", "answers")
    return (tables.first() or (0, 0)) >= (revision, answers)


def scores_request(study_id: int) -> bool:
    """Queue a scoring job if the scores are out of date. Return whether they were."""
    revision, answers = study_revision(study_id), answer_count(study_id)
    if scores_are_current(study_id, revision, answers):
        return False
    scores_enqueue(study_id, revision, answers)
    return True


def scores_follow_a_seat(study_id: int) -> None:
    """Queue a scoring job after someone has finished, unless the study is large."""
    tables = ScoreTable.objects.filter(study=study_id)
    if not tables.filter(answers__gt=MAX_ANSWERS_SCORED_UNASKED).exists():
        scores_enqueue(study_id, study_revision(study_id))


def scores_enqueue(study_id: int, revision: int, answers: int = 0) -> None:
    """Queue a scoring job, unless one is queued already: that will score whatever it finds."""
    if Job.objects.filter(
        kind="score", state=Job.State.QUEUED, payload__study_id=study_id
    ).exists():
        return
    # The revision and count are in the payload, so that a job already running is not reused for
    # this one.
    job_enqueue("score", title="Scoring", study_id=study_id, revision=revision, answers=answers)


def scores_store(*, study: Study, analysis: Analysis, revision: int, answers: int) -> None:
    """Store these scores, unless a job with newer data has already stored its own."""
    fields = {"analysis": asdict(analysis), "revision": revision, "answers": answers}
    table, created = ScoreTable.objects.get_or_create(study=study, defaults=fields)
    if not created:
        older = Q(revision__lt=revision) | Q(revision=revision, answers__lte=answers)
        ScoreTable.objects.filter(older, pk=table.pk).update(**fields)


def scores_invalidate(study_id: int) -> None:
    """Have the scores made again, after a change that does not raise the study's revision."""
    ScoreTable.objects.filter(study=study_id).update(revision=0, answers=0)


def scores_latest(study: Study, setup: Setup) -> Analysis:
    if table := ScoreTable.objects.filter(study=study).first():
        return _ANALYSIS.validate_python(table.analysis)
    return Record(setup).analysis
