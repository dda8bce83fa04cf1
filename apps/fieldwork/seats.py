"""Adding seats to a study, and taking unused ones back. Each change returns a message."""

from django.db import transaction

from apps.annotate.seating import last_used_seat
from apps.jobs.models import Job
from apps.jobs.services import job_enqueue, orders_withdraw
from apps.recruiting.models import Listing
from apps.results.services import scores_invalidate
from apps.studies.models import Study
from apps.studies.seats import seats_check_raise, seats_each, seats_raise
from ml.errors import InputError
from ml.study.sizes import item_pages_in_a_seat

PAGES_WITHOUT_A_JOB = 20_000
"""The most pages, over all the new seats, that a web process lays out itself."""


def seats_change(study: Study, each: int, *, may_queue: bool = False) -> str:
    """Set the number of seats in each questionnaire, in place of any change still under way."""
    now, cells = seats_each(study), study.questionnaires.count()
    if each > now or each < 1:
        seats_check_raise(study, each)
    total = f"to make {each:,} for each question and condition."
    if each < now:
        _seats_take_back(study, each)
        message = f"Removed {(now - each) * cells:,} unused seat(s), {total}"
        if Listing.objects.filter(study=study).exists():
            message += " Places that were bought on Prolific stay on offer there."
        return message
    was_adding = orders_withdraw(study.seats_owner)
    if each == now and was_adding:
        return f"Stopped adding seats. There are {each:,} for each question and condition."
    added = (each - now) * cells
    if may_queue and added * item_pages_in_a_seat(study.protocol) > PAGES_WITHOUT_A_JOB:
        job_enqueue(
            "seats", title="Adding seats", owner=study.seats_owner, study_id=study.pk, each=each
        )
        message = (
            f"Adding {added:,} seats, {total} They become available together when the job ends."
        )
    else:
        message = f"Added {seats_raise(study, each):,} seat(s), {total}"
    if added and Listing.objects.filter(study=study).exists():
        message += (
            " Buy places for them on the Recruiting tab, or run: secondguess prolific places "
            f"{study.slug}"
        )
    return message


def seats_job(study: Study) -> Job | None:
    """Return the job that is adding seats to a study, or that has failed to."""
    ordered = Job.objects.filter(orders__owner=study.seats_owner)
    return ordered.filter(state__in=[*Job.UNFINISHED, Job.State.FAILED]).first()


@transaction.atomic
def _seats_take_back(study: Study, each: int) -> None:
    # Claims queue on the same row, so none can take a seat between the check and the change.
    same, cells = Study.objects.filter(pk=study.pk), study.questionnaires.count()
    same.select_for_update(no_key=True).values("pk").first()
    if each < (fewest := -(-last_used_seat(study) // cells)):
        raise InputError(
            "Seats that annotators hold or have answered in cannot be removed, so the minimum for "
            f"each question and condition is {fewest:,}. To admit no one else, close the study."
        )
    if not study.opened_at:
        study.analysis.check_looks(each)
    orders_withdraw(study.seats_owner)
    same.filter(last_seat__gt=each * cells).update(last_seat=each * cells)
    scores_invalidate(study.pk)
