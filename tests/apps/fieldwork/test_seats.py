"""Adding seats, taking them back, and arrivals who hold them without answering."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.annotate import seating
from apps.annotate.arrivals import Refused
from apps.annotate.selectors import progress_of
from apps.fieldwork.seats import seats_change
from apps.jobs.models import Job
from apps.results.exports import files_of
from apps.studies import seats
from apps.studies.models import Seat
from apps.studies.services import study_open
from ml.errors import InputError
from tests.support.commands import run
from tests.support.working import do_jobs

pytestmark = pytest.mark.django_db

LIVE = "/studies/tiny/live/"
ONE_QUESTION = {"questions": ["accuracy"]}


def claim(study):
    return seating.seat_claim(study=study, ticket=seating.ticket_new())


def set_seats(researcher, each):
    return researcher.post(LIVE, {"action": "seats", "each": each}, follow=True).text


def free(study):
    return [cell.free for cell in progress_of(study)]


def test_a_mistyped_number_can_be_lowered_and_raised_again(researcher, build_study, finish):
    study = build_study(design={"annotators": 2})
    finish(study)
    set_seats(researcher, 30)
    before = list(study.seats.values_list("number", "pages"))

    assert "Removed 56 unused seat(s)" in set_seats(researcher, 2)

    assert (study.seats.count(), sorted(free(study))) == (4, [1, 2])
    assert sorted(claim(study).seat.number for _ in range(3)) == [2, 3, 4]
    with pytest.raises(Refused, match="full"):
        claim(study)
    assert "raised" not in files_of(study)["methods.md"]().decode()
    set_seats(researcher, 30)
    assert list(study.seats.values_list("number", "pages")) == before


def test_fewer_seats_than_planned_are_reported(build_study, finish):
    finish(study := build_study(design={"annotators": 5}))
    run("study", "seats", "tiny", "--each", 2, "--json")
    assert "later lowered to 2" in files_of(study)["methods.md"]().decode()


def test_only_seats_that_no_one_holds_or_answered_in_are_taken_back(
    build_study, begin, answer, client
):
    study = build_study(design=ONE_QUESTION | {"annotators": 5})
    begin(study), answer(begin(study), 0)
    reader = begin(study)
    with pytest.raises(InputError, match="the minimum for each question and condition is 3"):
        seats_change(study, 2)
    study.annotators.update(lease_ends_at=timezone.now())
    with pytest.raises(InputError, match="is 2"):
        seats_change(study, 1)

    seats_change(study, 2)

    answer(reader, 0, 0, 0, 0)
    assert "completion-code" in client.get(reader).text
    assert (study.seats.count(), free(study)) == (2, [1])


def test_someone_back_in_a_taken_back_seat_does_not_stand_for_other_items(
    build_study, begin, answer
):
    study = build_study(design=ONE_QUESTION | {"items": 2, "pool": 4, "annotators": 4})
    *_, last = [begin(study) for _ in range(4)]
    study.annotators.update(lease_ends_at=timezone.now())
    seats_change(study, 2)
    answer(last, 0, 0)
    assert [claim(study).seat.number for _ in range(2)] == [1, 2]


def test_a_study_does_not_open_while_its_size_is_changing(researcher, build_study, monkeypatch):
    monkeypatch.setattr("apps.fieldwork.seats.PAGES_WITHOUT_A_JOB", 10)
    study = build_study(opened=False)
    set_seats(researcher, 5)
    with pytest.raises(InputError, match="Seats are being added"):
        study_open(study)
    do_jobs()
    study_open(study)
    assert study.planned_each == 5


def test_a_refused_number_leaves_the_adding_of_seats_alone(researcher, build_study, monkeypatch):
    monkeypatch.setattr("apps.fieldwork.seats.PAGES_WITHOUT_A_JOB", 10)
    study = build_study(design=ONE_QUESTION | {"annotators": 2})
    claim(study), claim(study)
    set_seats(researcher, 9)
    assert "cannot be removed" in set_seats(researcher, 1)
    do_jobs()
    assert study.seats.count() == 9


def test_seats_appear_together_once_all_are_written(build_study, monkeypatch):
    study, offered = build_study(), []
    monkeypatch.setattr("apps.jobs.steps.LARGEST_STEP", 3)
    pages = seats.PageSequencer.pages

    def watched(*arguments):
        offered.append((study.seats.count(), free(study), Seat.all_objects.count()))
        return pages(*arguments)

    monkeypatch.setattr(seats.PageSequencer, "pages", watched)
    seats_change(study, 6)
    assert [seen[:2] for seen in offered] == [(2, [1, 1])] * 10
    assert (offered[-1][2] > 2, study.seats.count()) == (True, 12)


def test_many_seats_are_added_by_a_job_that_can_be_called_off(researcher, build_study, monkeypatch):
    monkeypatch.setattr("apps.fieldwork.seats.PAGES_WITHOUT_A_JOB", 10)
    study = build_study()
    assert "Seats are being added" in set_seats(researcher, 500)
    assert "Stopped adding seats" in set_seats(researcher, 1)
    assert Job.objects.get(kind="seats").state == "cancelled"
    for _ in range(2):
        set_seats(researcher, 5)
    assert study.seats.count() == 2
    do_jobs()
    assert study.seats.count() == 10
    assert "Seats are being added" not in researcher.get(LIVE).text


def test_a_claim_reads_no_further_seats_than_it_could_take(build_study):
    study = build_study(design={"annotators": 200})
    claim(study), claim(study)
    with CaptureQueriesContext(connection) as queries:
        assert claim(study).seat.number == 3
    of_seats = [q["sql"] for q in queries if 'FROM "studies_seat"' in q["sql"]]
    by_key = ('U0."id" = ("annotate_annotator"."seat_id")', '"studies_seat"."id" = ')
    (search,) = [sql for sql in of_seats if not any(key in sql for key in by_key)]
    assert '"studies_seat"."number" <= 4 ' in search


def test_only_a_new_answer_renews_a_lease(build_study, begin, answer, client):
    study = build_study(design=ONE_QUESTION)
    answer(address := begin(study), 0)
    study.annotators.update(lease_ends_at=timezone.now() - timedelta(seconds=1))
    client.post(address + "start/", follow=True)
    client.post(address + "1/", {"answer": 0}, follow=True)
    client.post(address + "2/", {"answer": "nonsense"}, follow=True)
    client.post(study.join_path, {"ticket": study.annotators.get().ticket})
    assert free(study) == [1]
    answer(address, 0, first=2)
    assert free(study) == [0]


def test_a_flood_shows_on_live_and_is_cleared_at_no_ones_cost(
    researcher, build_study, begin, answer
):
    study = build_study(design=ONE_QUESTION | {"annotators": 25})
    answer(begin(study), 0)
    reader = begin(study)
    assert "are held by annotators" not in researcher.get(LIVE).text
    flood = [claim(study) for _ in range(23)]
    assert "24 seats are held by annotators who have not answered" in researcher.get(LIVE).text

    page = researcher.post(LIVE, {"action": "clear"}, follow=True).text

    assert "Freed 24 seat(s)" in page
    assert "leaves out 24 annotators" in page
    assert flood[0].pseudonym not in page
    assert flood[0].pseudonym in researcher.get(LIVE + "?silent").text
    assert free(study) == [24]
    answer(reader, 0, 0, 0, 0)
    assert "completion-code" in researcher.get(reader).text
    claim(study)
    assert run("study", "clear", "tiny", "--json")[0]["cells"][0]["free"] == 23
    assert "stopped early, 24 answered no item" in files_of(study)["methods.md"]().decode()


def test_live_reloads_when_another_tab_changes_the_study(researcher, build_study):
    build_study()
    assert '"X-Shown-Controls": "open 1"' in researcher.get(LIVE).text
    shown = {"X-Shown-Controls": "open 1"}
    assert "HX-Refresh" not in researcher.get(LIVE, headers=shown).headers
    researcher.post(LIVE, {"action": "close"})
    assert researcher.get(LIVE, headers=shown).headers["HX-Refresh"] == "true"
