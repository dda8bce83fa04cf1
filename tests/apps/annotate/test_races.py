import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from apps.annotate import services
from apps.annotate.models import Annotator
from apps.studies.models import Seat

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(function, arguments):
    barrier = threading.Barrier(len(arguments))

    def call(argument):
        barrier.wait()
        try:
            return function(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


def test_a_rush_fills_each_seat_once(build_study):
    study = build_study(design={"annotators": 5})
    tickets = [services.ticket_new() for _ in range(25)]
    seated = at_once(lambda ticket: services.seat_claim(study=study, ticket=ticket), tickets)
    assert Counter(a.seat_id for a in seated if a) == Counter(s.pk for s in study.seats.all())


@pytest.mark.parametrize("questions", [["accuracy"], ["accuracy", "simulatability"]])
def test_racing_copies_of_one_consent_take_one_seat(build_study, questions):
    study, ticket = build_study(design={"questions": questions}), services.ticket_new()
    seated = at_once(lambda _: services.seat_claim(study=study, ticket=ticket), range(8))
    assert seated == [Annotator.objects.get()] * 8
    assert Seat.objects.exclude(taken_at=None).count() == 1


def test_of_racing_submits_one_wins_and_stands(build_study):
    annotator = services.seat_claim(study=build_study(), ticket=services.ticket_new())
    trial = services.trial_show_next(annotator)
    choices = [0, 1] * 4
    won = at_once(
        lambda choice: services.answer_record(annotator=annotator, position=1, answer=choice),
        choices,
    )
    trial.refresh_from_db()
    assert won.count(True) == 1
    assert trial.answer == choices[won.index(True)]
