"""Studies are written in short steps, yet no one sees a part of one."""

from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.studies import writing
from apps.studies.models import Item, Seat, Study
from apps.studies.services import study_open
from apps.studies.staging import studies_purge
from ml.errors import InputError

pytestmark = pytest.mark.django_db


@pytest.fixture
def while_writing(monkeypatch):
    """Have an action run once, when a study's pages are written and its seats are not."""

    def while_writing(action):
        seats_write = writing.seats_write

        def interrupted(*arguments):
            monkeypatch.setattr(writing, "seats_write", seats_write)
            action()
            seats_write(*arguments)

        monkeypatch.setattr(writing, "seats_write", interrupted)

    return while_writing


@pytest.mark.django_db(transaction=True)
def test_the_earlier_build_stands_until_the_new_one_is_whole(build_study, while_writing):
    first, seen = build_study(opened=False), []
    while_writing(lambda: seen.append((list(Study.objects.all()), connection.in_atomic_block)))

    second = build_study(opened=False, design={"annotators": 2})

    assert seen == [([first], False)]
    assert (second.slug, second.join_code) == (first.slug, first.join_code)
    assert list(Study.all_objects.all()) == [second]
    assert (Item.objects.count(), Seat.all_objects.count()) == (4, 4)
    with pytest.raises(InputError, match="has just been rebuilt"):
        study_open(first)


def test_a_study_that_opens_during_its_rebuild_is_not_replaced(build_study, while_writing):
    first = build_study(opened=False)
    while_writing(lambda: study_open(first))
    with pytest.raises(InputError, match="already open"):
        build_study(design={"annotators": 2})
    assert list(Study.all_objects.all()) == [first]


def test_two_equal_builds_at_once_give_one_study(build_study, while_writing):
    while_writing(build_study)
    assert [build_study()] == list(Study.all_objects.all())


def test_what_a_killed_build_left_is_deleted_later(build_study):
    study = build_study(opened=False)
    hidden = Study.all_objects.filter(pk=study.pk)
    hidden.update(purge_after=timezone.now() + timedelta(hours=1))
    studies_purge()
    assert (Study.objects.count(), Item.objects.count()) == (0, 4)
    hidden.update(purge_after=timezone.now())
    studies_purge()
    assert (hidden.count(), Item.objects.count(), Seat.all_objects.count()) == (0, 0, 0)
