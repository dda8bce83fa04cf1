"""On whichever database the tests use. `test_launch_day` races a real server on Postgres."""

from collections import Counter
from contextlib import suppress

import pytest

from apps.annotate import seating, services
from apps.annotate.arrivals import Refused
from apps.annotate.models import Annotator, Trial
from tests.support.racing import at_once

pytestmark = pytest.mark.django_db(transaction=True)


def claim(study, ticket=None):
    with suppress(Refused):
        return seating.seat_claim(study=study, ticket=ticket or seating.ticket_new())


def test_a_rush_fills_each_seat_once(build_study):
    study = build_study(design={"annotators": 5})
    seated = at_once(lambda _: claim(study), range(25))
    assert Counter(a.seat_id for a in seated if a) == Counter(s.pk for s in study.seats.all())


@pytest.mark.parametrize("questions", [["accuracy"], ["accuracy", "simulatability"]])
def test_racing_copies_of_one_consent_take_one_seat(build_study, questions):
    study, ticket = build_study(design={"questions": questions}), seating.ticket_new()
    assert at_once(lambda _: claim(study, ticket), range(8)) == [Annotator.objects.get()] * 8


def test_of_racing_submits_one_wins_and_stands(build_study):
    services.trial_show_next(annotator := claim(build_study()))
    choices = [0, 1] * 4
    won = at_once(
        lambda choice: services.answers_record(
            annotator=annotator, position=1, answers={"answer": choice}
        ),
        choices,
    )
    assert won.count(True) == 1
    assert Trial.objects.get(position=1).answer == choices[won.index(True)]


def test_an_answer_that_races_a_withdrawal_is_erased_too(build_study):
    services.trial_show_next(annotator := claim(build_study(design={"items": 1})))
    actions = [
        lambda: services.answers_record(annotator=annotator, position=1, answers={"answer": 1}),
        lambda: services.annotator_withdraw(annotator),
    ]
    at_once(lambda action: action(), actions)
    assert not Trial.objects.exists()
    assert Annotator.objects.values_list("median_seconds", "flags").get() == (None, [])
