from typing import Any

from django.dispatch import receiver

from apps.annotate.signals import seat_finished
from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import task
from apps.studies.models import Study
from ml.results.record import Record

from .people import study_answers
from .selectors import study_revision
from .services import scores_are_current, scores_enqueue, scores_store
from .setups import study_setup


@task("score", Queue.CPU)
def score(lease: Lease, *, study_id: int, answers: int, revision: int = 0) -> None:
    """Score all the answers there are now, which may be more than were asked about."""
    if scores_are_current(study_id, revision, answers):
        lease.finish(lambda: None)
        return
    study = Study.objects.get(pk=study_id)
    # The revision is read first, so that a concurrent change makes the table look older than it is,
    # not newer.
    revision = study_revision(study_id)
    responses, extra_answers = study_answers(study)
    analysis = Record(study_setup(study), responses, extra_answers=extra_answers).analysis
    lease.finish(
        lambda: scores_store(
            study=study, analysis=analysis, revision=revision, answers=len(responses)
        )
    )


@receiver(seat_finished)
def score_when_a_seat_finishes(*, study_id: int, **signal: Any) -> None:
    scores_enqueue(study_id, study_revision(study_id))
