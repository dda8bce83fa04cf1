from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from apps.annotate.signals import seat_finished
from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import task
from apps.studies.models import Study

from .records import record_of
from .selectors import study_revision
from .services import scores_are_current, scores_enqueue, scores_invalidate, scores_store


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
    record = record_of(study)
    analysis, answers = record.analysis, len(record.responses)
    lease.finish(
        lambda: scores_store(study=study, analysis=analysis, revision=revision, answers=answers)
    )


@receiver(seat_finished)
def score_when_a_seat_finishes(*, study_id: int, **signal: Any) -> None:
    scores_enqueue(study_id, study_revision(study_id))


@receiver(post_save, sender=Study)
def score_again_when_admission_changes(*, instance: Study, created: bool, **signal: Any) -> None:
    """Closing a sequential study makes its analysis final."""
    if not created and instance.analysis.looks:
        scores_invalidate(instance.pk)
