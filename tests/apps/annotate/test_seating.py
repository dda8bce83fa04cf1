from collections import Counter

import pytest
from django.utils import timezone

from apps.annotate import seating
from apps.annotate.arrivals import Refused

pytestmark = pytest.mark.django_db


def claim(study):
    return seating.seat_claim(study=study, ticket=seating.ticket_new())


def test_no_questionnaire_gets_another_person_while_one_has_fewer(build_study):
    study = build_study(design={"annotators": 3, "questions": ["accuracy", "simulatability"]})
    filled = Counter(dict.fromkeys(study.questionnaires.values_list("pk", flat=True), 0))
    for _ in range(study.seats.count()):
        filled[claim(study).seat.questionnaire_id] += 1
        assert max(filled.values()) - min(filled.values()) <= 1
    assert list(filled.values()) == [3, 3]


def test_a_seat_is_free_again_when_its_lease_ends_unless_it_was_finished(build_study):
    study = build_study(design={"annotators": 2, "questions": ["accuracy"]})
    done, gone = claim(study), claim(study)
    study.annotators.filter(pk=done.pk).update(finished_at=timezone.now())
    with pytest.raises(Refused):
        claim(study)
    study.annotators.update(lease_ends_at=timezone.now())
    assert claim(study).seat == gone.seat
    with pytest.raises(Refused):
        claim(study)
