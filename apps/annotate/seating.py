"""Who gets a seat, and which."""

import secrets
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Subquery
from django.utils import timezone

from apps.studies.models import Seat, Study, new_code
from apps.studies.seats import seats_each
from apps.studies.services import studies_exclusive_of

from .arrivals import ANONYMOUS, Refused, Visitor
from .models import Annotator, AnnotatorQuerySet, Trial
from .seat_pages import cached_pages
from .signals import found_full


def ticket_new() -> str:
    return secrets.token_hex(16)


def annotator_known(study: Study, visitor: Visitor, ticket: str = "") -> Annotator | None:
    """Find someone by their platform id, or else by the consent form that they sent before."""
    if visitor.key:
        return study.annotators.filter(person_key=visitor.key).first()
    return study.annotators.filter(ticket=ticket, person_key="").first() if ticket else None


def admission_check(study: Study, visitor: Visitor) -> None:
    """Refuse a newcomer who could not be seated now. This takes nothing."""
    _check_allowed(study, visitor, studies_exclusive_of(study) if visitor.key else [])
    if not _emptiest(study)[0]:
        found_full.send_robust(Study, study=study)
        if not _emptiest(study)[0]:
            raise Refused("full")


def seat_claim(*, study: Study, ticket: str, visitor: Visitor = ANONYMOUS) -> Annotator:
    """Seat someone who has consented, in a least-filled questionnaire, unless they have a seat."""
    # A newcomer who must be refused takes no lock, so a flood at a full study holds up no answer.
    if known := annotator_known(study, visitor, ticket):
        return known
    try:
        admission_check(study, visitor)
    except Refused:
        # A copy of this same consent may have taken the last seat a moment ago.
        if known := annotator_known(study, visitor, ticket):
            return known
        raise
    rivals = studies_exclusive_of(study) if visitor.key else []
    with transaction.atomic():
        # Claims queue on the rows of the study and of those exclusive of it. Skipping locked seats
        # would be quicker, but could turn someone away from a seat whose claim is rolled back.
        locked = Study.objects.select_for_update(no_key=True).filter(pk__in=[study.pk, *rivals])
        study.admission = dict(locked.order_by("pk").values_list("pk", "admission")).get(
            study.pk, Study.Admission.CLOSED
        )
        if known := annotator_known(study, visitor, ticket):
            return known
        _check_allowed(study, visitor, rivals)
        if (seat := _first_free_seat(study)) is None:
            raise Refused("full")
        return _seat(seat, ticket_new() if visitor.key else ticket, visitor)


def vacancies(study: Study) -> dict[int, tuple[int, int]]:
    """Return, by questionnaire, the number of people who fill its seats and the number of seats.

    Someone who comes back after their lease fills one again, so the first may be the greater.
    But where seats differ in their items or order, two people in one cannot make up for another,
    and nor can someone who came back to a seat that had been taken back.
    """
    cells, each = list(study.questionnaires.values_list("pk", flat=True)), seats_each(study)
    seats, are_alike = Seat.all_objects.filter(pk=OuterRef("seat")), study.protocol.seats_are_alike
    if not are_alike:
        seats = seats.filter(number__lte=each * len(cells))
    # With a join in place of this subquery, Postgres may choose to read every seat.
    cell = Subquery(seats.order_by().values("questionnaire"))
    people = Count("seat", distinct=not are_alike)
    filled = dict(_seated(study).annotate(cell=cell).values_list("cell").annotate(people))
    return {pk: (filled.get(pk, 0), each) for pk in cells}


def last_used_seat(study: Study) -> int:
    """Return the highest number of a seat that someone holds, or has sent a page in."""
    people = Annotator.objects.filter(study=study)
    sent = Trial.objects.filter(annotator=OuterRef("pk"), answers__isnull=False)
    users = people.seated() | people.filter(Exists(sent))
    return users.aggregate(last=Max("seat__number"))["last"] or 0


def lease_renew(annotator: Annotator, study: Study) -> None:
    """A lease is granted with a little to spare, so that most answers need not renew it."""
    if annotator.lease_ends_at < timezone.now() + _lease(study):
        Annotator.objects.filter(pk=annotator.pk).update(lease_ends_at=_lease_end(study))


def _lease(study: Study) -> timedelta:
    return timedelta(minutes=study.recruiting.lease_minutes)


def _lease_end(study: Study) -> datetime:
    return timezone.now() + _lease(study) + min(_lease(study) / 10, timedelta(minutes=1))


def _seated(study: Study) -> AnnotatorQuerySet:
    return Annotator.objects.filter(study=study).seated()


def _emptiest(study: Study) -> tuple[list[int], int]:
    """Return the least-filled questionnaires that have room, and the last seat worth looking at.

    Seats come in blocks with one for each questionnaire, so one that n people fill has a free seat
    in the first n + 1 blocks, however many seats follow.
    """
    cells = vacancies(study)
    with_room = {pk: filled for pk, (filled, seats) in cells.items() if filled < seats}
    fewest = min(with_room.values(), default=0)
    return [pk for pk, filled in with_room.items() if filled == fewest], (fewest + 1) * len(cells)


def _first_free_seat(study: Study) -> Seat | None:
    emptiest, last = _emptiest(study)
    seats = Seat.all_objects.filter(study=study, number__lte=last, questionnaire__in=emptiest)
    if seat := seats.exclude(pk__in=_seated(study).values("seat")).defer("pages").first():
        seat.study = study
    return seat


def _check_allowed(study: Study, visitor: Visitor, rivals: list[int]) -> None:
    if study.state != "open":
        raise Refused(study.state)
    if rivals and Annotator.objects.filter(study__in=rivals, person_key=visitor.key).exists():
        raise Refused("exclusive")


def _seat(seat: Seat, ticket: str, visitor: Visitor) -> Annotator:
    annotator = Annotator.objects.create(
        study=seat.study,
        seat=seat,
        ticket=ticket,
        platform_id=visitor.platform_id,
        person_key=visitor.key,
        submission_id=visitor.submission_id,
        completion_code=seat.study.completion_code or new_code(),
        lease_ends_at=_lease_end(seat.study),
    )
    Trial.objects.bulk_create(
        Trial(
            annotator_id=annotator.pk,
            position=position,
            kind=placed.page.kind,
            card_id=placed.page.card_id,
            beside_id=placed.page.beside_id,
            expected=placed.page.expected,
            phase=placed.page.phase,
        )
        for position, placed in enumerate(cached_pages(seat.pk).pages, 1)
    )
    return annotator
