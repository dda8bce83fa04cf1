import logging
from typing import Any

from django.dispatch import receiver

from apps.annotate.signals import seat_finished
from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import job_enqueue, task
from apps.recruiting.prolific.admission import admission_sync
from apps.results.looks import look_due, looks_take
from apps.studies.models import Study
from apps.studies.seats import seats_offer, seats_write
from ml.errors import InputError

from . import preregistration  # noqa: F401 - Importing it registers its maker.

logger = logging.getLogger(__name__)


@task("look", Queue.CPU)
def look(lease: Lease, *, study_id: int, size: int) -> None:
    """Take the interim looks that are due, and pause the study's listing if the study is paused."""
    looks_take(study := Study.objects.get(pk=study_id))
    try:
        if study.state == "paused":
            admission_sync(study)
    except InputError as error:
        # The study admits no one, so newcomers are asked to return their places.
        logger.warning("%s is paused, but Prolific could not be updated. %s", study.slug, error)
    lease.finish(lambda: None)


@task("seats", Queue.CPU)
def seats(lease: Lease, *, study_id: int, each: int) -> None:
    """Write a study's new seats. They go on offer only if the job has not been cancelled."""
    if (study := Study.objects.filter(pk=study_id).first()) is None:
        raise InputError("The study was rebuilt or deleted, so no seats were added.")
    seats_write(study, planned := study.protocol.seats(each), lease.progress)
    lease.finish(lambda: seats_offer(study, len(planned)))


@receiver(seat_finished)
def look_when_due(*, study_id: int, **signal: Any) -> None:
    study = Study.objects.only("document", "planned_each").get(pk=study_id)
    if size := look_due(study):
        job_enqueue("look", title="Interim look", study_id=study_id, size=size)
