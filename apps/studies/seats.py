"""Making seats."""

import random
from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction

from ml.data.limits import MOST_ANNOTATORS
from ml.errors import InputError
from ml.study.protocols.base import PlannedSeat

from .models import Card, Seat, Study


def seats_write(study: Study, seats: Sequence[PlannedSeat], first: int = 1) -> None:
    questionnaires = {(q.question, q.condition): q for q in study.questionnaires.all()}
    cards = defaultdict(list)
    scored = Card.objects.filter(item__study=study, item__is_practice=False).order_by("item_id")
    for condition, card_id in scored.values_list("condition", "pk"):
        cards[condition].append(card_id)
    Seat.objects.bulk_create(
        (
            Seat(
                study=study,
                questionnaire=questionnaires[seat.question, seat.condition],
                number=number,
                card_ids=[cards[trial.condition][trial.item] for trial in seat.trials],
                attention=_attention(study, number, study.protocol.answers),
            )
            for number, seat in enumerate(seats, first)
        ),
        batch_size=500,
    )


def seats_each(study: Study) -> int:
    """For each questionnaire, and so for each question and condition."""
    return study.seats.count() // study.questionnaires.count()


@transaction.atomic
def seats_raise(study: Study, each: int) -> int:
    """Add seats until each questionnaire has `each`, as if the file had asked for that many.

    Return how many were added. It takes the total, so that asking twice adds none.
    """
    Study.objects.select_for_update(no_key=True).values("pk").get(pk=study.pk)
    if not (now := seats_each(study)) <= each <= MOST_ANNOTATORS:
        raise InputError(
            f"The study has {now} seat(s) for each question and condition. That can be raised, up "
            f"to {MOST_ANNOTATORS:,}, but not set to {each}."
        )
    planned, existing = study.protocol.seats(each), study.seats.count()
    seats_write(study, planned[existing:], existing + 1)
    return len(planned) - existing


def _attention(study: Study, number: int, items: int) -> list[list[int]]:
    """One check at a random place in each of equal stretches, and never first."""
    rng, count = random.Random(f"{study.document['seed']} {number}"), study.checks.attention
    return [
        [1 + int((check + rng.random()) * items / count), rng.randrange(len(study.labels))]
        for check in range(count)
    ]
