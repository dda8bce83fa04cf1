"""Answers. Nothing here touches Redis or waits for a worker."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from .models import Annotator, Trial
from .quality import quality_assess
from .script import Step, script_kept
from .seating import lease_renew
from .signals import seat_finished
from .statements import answer_store, clock_start, trial_awaited


def annotator_start(annotator: Annotator) -> None:
    """Note that the instructions have been read."""
    Annotator.objects.filter(pk=annotator.pk, started_at=None).update(started_at=timezone.now())
    lease_renew(annotator, script_kept(annotator.seat_id).study)


def trial_show_next(annotator: Annotator) -> tuple[int, dict | None] | None:
    """The first unanswered trial's position and card, with its clock started.

    If there is none, `annotator` is brought up to date: finished, screened out or withdrawn.
    """
    if (trial := trial_awaited(annotator)) is None:
        _finish(annotator)
        return None
    if not trial.is_shown:
        clock_start(annotator, trial.position)
    return trial.position, trial.card


def answer_given(annotator: Annotator, position: int) -> int | None:
    return annotator.trials.filter(position=position).values_list("answer", flat=True).first()


def answer_record(
    *, annotator: Annotator, position: int, answer: int, extras: Mapping[str, Any] | None = None
) -> bool:
    """Store a trial's first answer. False if it has one, or has not been shown yet."""
    script = script_kept(annotator.seat_id)
    step = script.steps[position - 1]
    if step.kind == Trial.Kind.COMPREHENSION:
        stored = _store_try(annotator, position, step, answer)
    else:
        stored = answer_store(annotator, position, answer, extras)
    if stored and position == len(script.steps):
        _finish(annotator)
    elif stored:
        lease_renew(annotator, script.study)
    return stored


def comment_record(annotator: Annotator, comment: str) -> None:
    """The first stands, as with answers."""
    Annotator.objects.filter(
        pk=annotator.pk, finished_at__isnull=False, commented_at=None, withdrawn_at=None
    ).update(comment=comment, commented_at=timezone.now())


def redirect_claim(annotator: Annotator) -> bool:
    """True only the first time, so that the last page can be opened again."""
    unsent = Annotator.objects.filter(pk=annotator.pk, redirected_at=None)
    return unsent.update(redirected_at=timezone.now()) == 1


@transaction.atomic
def annotator_withdraw(annotator: Annotator) -> None:
    """Erase their answers and all that was derived from them. Their ids stay, to pay them."""
    Annotator.objects.filter(pk=annotator.pk, withdrawn_at=None).update(
        withdrawn_at=timezone.now(), comment="", median_seconds=None, failed_checks=None, flags=[]
    )
    annotator.trials.all().delete()


@transaction.atomic
def _store_try(annotator: Annotator, position: int, step: Step, answer: int) -> bool:
    # Locked first, in the same order as in withdrawing.
    person = Annotator.objects.filter(pk=annotator.pk)
    person.select_for_update(no_key=True).values("pk").get()
    if not answer_store(annotator, position, answer):
        return False
    later = annotator.trials.filter(position__gt=position)
    if answer == step.expected:
        later.filter(position__lte=position + step.tries_left).delete()
    elif not step.tries_left:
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
            quality_assess(annotator, script_kept(annotator.seat_id).study.checks)
    annotator.refresh_from_db()
    if finished:
        # Whatever goes wrong in a listener, the annotator still gets their code.
        seat_finished.send_robust(Annotator, study_id=annotator.study_id)
