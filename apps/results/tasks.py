from typing import Any

from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from apps.annotate.signals import answers_withdrawn, seat_finished
from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import jobs_forget, task
from apps.studies.models import ImportedStudy, Study

from . import indexes, makers  # noqa: F401 - Importing them registers their makers.
from .exporting import export_make
from .importing import import_run
from .records import record_of
from .selectors import answer_count, study_revision
from .services import scores_are_current, scores_follow_a_seat, scores_invalidate, scores_store
from .stored_exports import Export, exports_erase, exports_erase_orphans


@task("export", Queue.EXPORT)
def export(lease: Lease, *, wanted: dict[str, Any], fingerprint: str, edits: str) -> None:
    """Make an export. The two digests only keep a later state from sharing this job."""
    jobs_forget("export")
    export_make(lease, Export(**wanted))


@task("import", Queue.EXPORT)
def import_bundle(lease: Lease, *, import_id: str, name: str, slug: str) -> None:
    import_run(lease, import_id, name=name, slug=slug)


@task("score", Queue.CPU)
def score(lease: Lease, *, study_id: int, answers: int, revision: int = 0) -> None:
    """Score all the answers there are now, which may be more than were asked about."""
    # The revision is read first, so that a concurrent change makes the table look older than it is,
    # not newer.
    revision = study_revision(study_id)
    if scores_are_current(study_id, revision, answer_count(study_id)):
        lease.finish(lambda: None)
        return
    study = Study.objects.get(pk=study_id)
    record = record_of(study)
    analysis, answers = record.analysis, len(record.responses)
    lease.finish(
        lambda: scores_store(study=study, analysis=analysis, revision=revision, answers=answers)
    )


@receiver(seat_finished)
def score_when_a_seat_finishes(*, study_id: int, **signal: Any) -> None:
    scores_follow_a_seat(study_id)


@receiver(post_save, sender=Study)
def score_again_when_admission_changes(*, instance: Study, created: bool, **signal: Any) -> None:
    """Closing a sequential study makes its analysis final."""
    if not created and instance.analysis.looks:
        scores_invalidate(instance.pk)


@receiver(answers_withdrawn)
def erase_exports_on_a_withdrawal(*, study_id: int, **signal: Any) -> None:
    slug = Study.objects.values_list("slug", flat=True).get(pk=study_id)
    exports_erase(slug, only_answers=True)


@receiver(post_delete, sender=Study)
@receiver(post_delete, sender=ImportedStudy)
def erase_exports_with_their_study(**signal: Any) -> None:
    exports_erase_orphans()
