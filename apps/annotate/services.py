"""Showing pages and storing answers. Nothing here touches Redis or waits for a worker."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from ml.pages.questions.label import ANSWER
from ml.study.signals import PageCounts

from .bonuses import bonus_record
from .models import Annotator
from .quality import quality_assess
from .queries import answers_store, clock_start, first_unanswered
from .seat_pages import PlacedPage, cached_pages
from .seating import lease_renew
from .signals import answers_withdrawn, seat_finished


def needs_instructions(annotator: Annotator) -> bool:
    """Return whether the instructions are the annotator's next page."""
    if annotator.started_at or annotator.withdrawn_at:
        return False
    if not (earlier := cached_pages(annotator.seat_id).before_instructions):
        return True
    return not annotator.trials.filter(position__lte=earlier, answers__isnull=True).exists()


def annotator_start(annotator: Annotator) -> None:
    """Note that the instructions have been read. Only an answer renews the seat's lease."""
    if needs_instructions(annotator):
        Annotator.objects.filter(pk=annotator.pk, started_at=None).update(started_at=timezone.now())


def trial_show_next(annotator: Annotator) -> int | None:
    """Return the first unanswered trial's position, and start its clock.

    If there is none, `annotator` is brought up to date: finished, screened out or withdrawn.
    """
    if (trial := first_unanswered(annotator)) is None:
        _finish(annotator)
        return None
    if not trial.is_shown:
        clock_start(annotator, trial.position)
    return trial.position


def can_revisit(annotator: Annotator, position: int) -> bool:
    """Only the page just before the current one can be seen again, and never beside a test item."""
    seat = cached_pages(annotator.seat_id)
    earlier, current = seat.at(position), seat.at(position + 1)
    if not (earlier and current and earlier.content.can_revisit) or current.content.main_question:
        return False
    return is_current(annotator, position + 1)


def answers_given(annotator: Annotator, position: int) -> dict[str, Any] | None:
    return annotator.trials.filter(position=position).values_list("answers", flat=True).first()


def seconds_since_shown(annotator: Annotator, position: int) -> float:
    """Return how long a page's clock has run. Loading the page again does not restart it."""
    shown_at = annotator.trials.filter(position=position).values_list("shown_at", flat=True).first()
    return (timezone.now() - shown_at).total_seconds() if shown_at else 0.0


def is_current(annotator: Annotator, position: int) -> bool:
    trial = first_unanswered(annotator)
    return trial is not None and trial.position == position


def answers_record(
    *,
    annotator: Annotator,
    position: int,
    answers: Mapping[str, Any],
    signals: PageCounts | None = None,
) -> bool:
    """Store a page's first answers together. Return False if it has some, or was never shown."""
    seat = cached_pages(annotator.seat_id)
    placed = seat.pages[position - 1]
    if placed.page.parsed.tries_left is None:
        stored = answers_store(annotator, position, answers, signals)
    else:
        stored = _store_try(annotator, position, placed, answers, signals)
    if stored and position == len(seat.pages):
        _finish(annotator)
    elif stored:
        lease_renew(annotator, seat.study)
    return stored


def comment_record(annotator: Annotator, comment: str) -> None:
    """Store a comment. The first one stands, as with answers."""
    Annotator.objects.filter(
        pk=annotator.pk, finished_at__isnull=False, commented_at=None, withdrawn_at=None
    ).update(comment=comment, commented_at=timezone.now())


def debrief_record(annotator: Annotator) -> None:
    finished = Annotator.objects.filter(pk=annotator.pk, finished_at__isnull=False)
    finished.filter(debriefed_at=None).update(debriefed_at=timezone.now())


def redirect_claim(annotator: Annotator) -> bool:
    """Return True only the first time, so that the last page can be opened again."""
    unsent = Annotator.objects.filter(pk=annotator.pk, redirected_at=None)
    return unsent.update(redirected_at=timezone.now()) == 1


@transaction.atomic
def annotator_withdraw(annotator: Annotator) -> None:
    """Erase their answers and all that was derived from them. Their ids stay, to pay them."""
    Annotator.objects.filter(pk=annotator.pk, withdrawn_at=None).update(
        withdrawn_at=timezone.now(), comment="", median_seconds=None, failed_checks=None, flags=[]
    )
    had_answers = annotator.trials.filter(answers__isnull=False).exists()
    annotator.trials.all().delete()
    if had_answers:
        answers_withdrawn.send(Annotator, study_id=annotator.study_id)


@transaction.atomic
def _store_try(
    annotator: Annotator,
    position: int,
    placed: PlacedPage,
    answers: Mapping[str, Any],
    signals: PageCounts | None,
) -> bool:
    """Store a try at a comprehension check. Skip the other tries if right, or screen out."""
    # Locked first, in the same order as in withdrawing.
    person = Annotator.objects.filter(pk=annotator.pk)
    person.select_for_update(no_key=True).values("pk").get()
    if not answers_store(annotator, position, answers, signals):
        return False
    later, tries_left = annotator.trials.filter(position__gt=position), placed.content.tries_left
    if answers[ANSWER] == placed.page.expected:
        later.filter(position__lte=position + (tries_left or 0)).delete()
    elif not tries_left:
        person.update(screened_at=timezone.now())
        later.delete()
    return True


def _finish(annotator: Annotator) -> None:
    if annotator.finished_at:
        return
    with transaction.atomic():
        finished = Annotator.objects.filter(
            pk=annotator.pk, finished_at=None, screened_at=None, withdrawn_at=None
        ).update(finished_at=timezone.now())
        if finished:
            study = cached_pages(annotator.seat_id).study
            quality_assess(annotator, study.checks)
            bonus_record(annotator, study.design)
    annotator.refresh_from_db()
    if finished:
        # Whatever goes wrong in a listener, the annotator still gets their code.
        seat_finished.send_robust(Annotator, study_id=annotator.study_id)
