"""Seats and answers. Nothing here touches Redis or waits for a worker."""

import secrets

from django.db import IntegrityError, transaction
from django.utils import timezone

from apps.studies.models import Study

from .models import Annotator, Trial
from .signals import seat_finished


def ticket_new() -> str:
    return secrets.token_hex(16)


def seat_is_free(study: Study) -> bool:
    return study.seats.filter(taken_at=None).exists()


def seat_claim(*, study: Study, ticket: str) -> Annotator | None:
    """Seat someone who has consented, or return None if the study is full.

    A ticket that already has a seat gets that one again.
    """
    seated = Annotator.objects.filter(seat__study=study, ticket=ticket)
    try:
        # The last look is for a twin of this request that took the last seat.
        return seated.first() or _take_next_seat(study, ticket) or seated.first()
    except IntegrityError:
        return seated.first() or _take_next_seat(study, ticket_new())


@transaction.atomic
def _take_next_seat(study: Study, ticket: str) -> Annotator | None:
    # Claims queue on the study's row. Skipping locked seats would be quicker, but could turn
    # someone away from a seat whose claim is then rolled back.
    Study.objects.select_for_update(no_key=True).values("pk").get(pk=study.pk)
    if (seat := study.seats.filter(taken_at=None).first()) is None:
        return None
    seat.taken_at = timezone.now()
    seat.save(update_fields=["taken_at"])
    annotator = Annotator.objects.create(seat=seat, ticket=ticket)
    Trial.objects.bulk_create(
        Trial(annotator=annotator, position=position, card_id=card_id)
        for position, card_id in enumerate(seat.card_ids, 1)
    )
    return annotator


def annotator_start(annotator: Annotator) -> None:
    """Note that the instructions have been read."""
    Annotator.objects.filter(pk=annotator.pk, started_at=None).update(started_at=timezone.now())


def trial_show_next(annotator: Annotator) -> Trial | None:
    """The first unanswered trial, with its clock started; None when all are answered."""
    trial = annotator.trials.filter(answer=None).select_related("card").first()
    if trial is None:
        _finish(annotator)
    elif trial.shown_at is None:
        Trial.objects.filter(pk=trial.pk, shown_at=None).update(shown_at=timezone.now())
    return trial


def answer_record(*, annotator: Annotator, position: int, answer: int) -> bool:
    """Store a trial's first answer. False if it has one, or has not been shown yet."""
    # The check and the write are one statement, so of two racing submits only one can win.
    awaited = annotator.trials.filter(position=position, answer=None, shown_at__isnull=False)
    stored = awaited.update(answer=answer, answered_at=timezone.now()) == 1
    if stored and position == len(annotator.seat.card_ids):
        _finish(annotator)
    return stored


def _finish(annotator: Annotator) -> None:
    unfinished = Annotator.objects.filter(pk=annotator.pk, finished_at=None)
    if annotator.finished_at is None and unfinished.update(finished_at=timezone.now()):
        # Whatever goes wrong in a listener, the annotator still gets their code.
        seat_finished.send_robust(Annotator, study_id=annotator.seat.study_id)
