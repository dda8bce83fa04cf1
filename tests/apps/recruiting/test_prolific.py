"""A study's life on the stand-in for Prolific. Bonuses have their own file."""

import io
import sys
from contextlib import suppress

import pytest
from django.core.management import CommandError
from django.utils import timezone

from apps.annotate.selectors import progress_of
from apps.fieldwork.services import admission_change
from apps.jobs.models import Job, Queue
from apps.jobs.running import jobs_run_queued
from apps.recruiting.models import Listing
from apps.recruiting.prolific import syncing
from apps.recruiting.prolific.places import propose_more_places
from apps.studies.seats import seats_raise
from ml.errors import InputError
from tests.support.commands import run
from tests.support.prolific import DOLLARS_PROJECT
from tests.support.protocols import changes_for
from tests.support.working import do_jobs

pytestmark = pytest.mark.django_db


def test_a_draft_has_the_link_the_codes_and_a_cost_and_is_made_once(prolific, study, command):
    command("draft", "--reward", "2")
    made = command("draft", "--reward", "£1.50", "--minutes", 10)

    assert made["cost"] == (
        "4 places at £1.50 for 10 minutes, £6.00 in rewards and £8.40 with Prolific's fee and tax."
    )
    draft = prolific.study
    assert (draft["status"], draft["reward"]) == ("UNPUBLISHED", 150)
    assert draft["external_study_url"] == (
        f"https://study.example.org{study.join_path}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    study.refresh_from_db()
    assert {code["code"]: code["actions"][0]["action"] for code in draft["completion_codes"]} == {
        study.completion_code: "MANUALLY_REVIEW",
        study.return_code: "REQUEST_RETURN",
    }


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--reward", "0.99", "--minutes", 10], "£5.94 an hour.*Offer at least £1.00"),
        (["--reward", "1,500"], "not an amount"),
        (["--reward", "$2"], "not in the study's currency"),
        (["--reward", "2", "--currency", "usd"], "the study is in GBP, not USD"),
        (["--reward", "1.20", "--minutes", 10, "--project", DOLLARS_PROJECT], r"minimum of \$8"),
        (["--reward", "2", "--project", "My project"], "is not an id"),
    ],
)
def test_a_bad_offer_makes_no_draft(prolific, study, command, options, said):
    with pytest.raises(InputError, match=said):
        command("draft", *options)
    assert not prolific.studies


@pytest.mark.parametrize(("typed", "status"), [("yes\n", "ACTIVE"), ("y\n", "UNPUBLISHED")])
def test_publishing_takes_a_typed_yes(prolific, study, command, monkeypatch, typed, status):
    command("draft", "--reward", "2")
    monkeypatch.setattr(sys, "stdin", keyboard := io.StringIO(typed))
    with pytest.raises(CommandError, match="Nothing was spent"):
        command("publish")
    keyboard.isatty = lambda: True
    with suppress(CommandError):
        command("publish")
    assert prolific.study["status"] == status


def test_publishing_whose_reply_is_lost_is_not_repeated(prolific, study, command):
    command("draft", "--reward", "2")
    prolific.fail("/transition/", None, after_acting=True)
    with pytest.raises(CommandError, match=r"did not answer.*may still have carried out"):
        command("publish", "--yes")
    assert not command("publish", "--yes")["spent"]
    assert sum("transition" in call for call in prolific.calls) == 1


def test_an_unclear_reply_to_a_purchase_says_how_the_listing_stands(prolific, study, command):
    command("draft", "--reward", "2")
    prolific.fail("/transition/", 400)
    with pytest.raises(CommandError, match=r"answered 400: [^.]*\.$"):
        command("publish", "--yes")
    prolific.fail("/transition/", 500)
    with pytest.raises(CommandError, match=r"may still have carried out.* it is a draft"):
        command("publish", "--yes")
    prolific.fail("/transition/", 500, after_acting=True)
    with pytest.raises(
        CommandError, match=r"answered 500.*may still have carried out.* it is active"
    ):
        command("publish", "--yes")
    assert Listing.objects.exclude(synced_at=None).get().status == "ACTIVE"

    seats_raise(study, 3)
    proposal = propose_more_places(study)
    prolific.fail("/studies/", 200, "<html>", after_acting=True)
    with pytest.raises(InputError, match=r"may still have carried out.* with 6 places"):
        proposal.execute()
    assert Listing.objects.get().places == 6

    seats_raise(study, 4)
    proposal = propose_more_places(study)
    for _ in range(2):
        prolific.fail("/studies/", 502)
    with pytest.raises(
        InputError, match=r"may still have carried out.*look at it on Prolific's website"
    ):
        proposal.execute()


def test_a_participant_is_sent_back_with_the_code(prolific, published, client, begin, answer):
    answer(address := begin(published, prolific.accept()["query"]), 0, 0, 0, 0)
    back = f"https://app.prolific.com/submissions/complete?cc={published.completion_code}"
    assert f'content="0; url={back}"' in client.get(address).text


def test_returned_and_timed_out_places_free_their_seats_over_several_pages(
    prolific, published, command, begin
):
    for _ in range(4):
        prolific.accept("RETURNED")
    people = [prolific.accept() for _ in range(4)]
    for each in people:
        begin(published, each["query"])
    people[1]["status"], people[3]["status"] = "RETURNED", "TIMED-OUT"

    standing = command("sync")

    assert standing["submissions"] == {"ACTIVE": 2, "RETURNED": 1, "TIMED-OUT": 1}
    assert prolific.calls.count("GET /submissions/") == 3
    freed = published.annotators.filter(is_released=True).values_list("submission_id", flat=True)
    assert set(freed) == {people[1]["id"], people[3]["id"]}
    assert sum(cell.free for cell in progress_of(published)) == 2


def test_a_replacement_is_seated_without_anyone_syncing(prolific, published, client, begin):
    people = [prolific.accept() for _ in range(4)]
    for each in people:
        begin(published, each["query"])
    people[0]["status"] = "RETURNED"
    begin(published, prolific.accept()["query"])
    first, *_, last = published.annotators.order_by("pk")
    assert last.seat == first.seat

    Listing.objects.update(sync_due_at=timezone.now())
    prolific.fail("/submissions/", 500)
    asked = len(prolific.calls)
    for _ in range(3):
        page = client.get(published.join_path + prolific.accept()["query"]).text
        assert "is full" in page
        assert f"cc={published.return_code}" in page
    assert len(prolific.calls) == asked + 1


def test_pausing_resuming_and_closing_reach_prolific_or_say_so(prolific, published):
    for action, status in [("pause", "PAUSED"), ("resume", "ACTIVE"), ("close", "COMPLETED")]:
        prolific.fail("/transition/", 503)
        with pytest.raises(InputError, match="Prolific could not be updated"):
            run("study", action, "tiny", "--json")
        run("study", action, "tiny", "--json")
        assert prolific.study["status"] == status


def test_places_are_bought_once_for_added_and_reopened_seats(prolific, command, take_part):
    run("study", "exclude", "tiny", take_part()["annotator"], "--reason", "Speeding", "--json")
    run("study", "seats", "tiny", "--each", 3, "--json")
    with pytest.raises(CommandError, match="Nothing was spent"):
        command("places")
    assert prolific.study["total_available_places"] == 4
    assert "Add 3 place(s): £4.50" in command("places", "--yes")["summary"]
    assert not command("places", "--yes")["spent"]
    assert prolific.study["total_available_places"] == 7


def test_a_draft_keeps_its_project_and_has_that_projects_currency(prolific, study, command):
    command("draft", "--reward", "$2", "--project", DOLLARS_PROJECT, "--description", "Read <it>")
    made = command("draft", "--reward", "3")
    assert (made["currency"], made["project"]) == ("USD", DOLLARS_PROJECT)
    assert prolific.study["description"] == "<p>Read &lt;it&gt;</p>"
    with pytest.raises(InputError, match="not in the study's currency"):
        command("draft", "--reward", "£4")
    Listing.objects.update(currency="GBP")
    assert "$12.00 in rewards and $16.80" in command("publish", "--yes")["summary"]


def test_a_draft_whose_link_is_to_an_old_address_is_not_published(study, command, settings):
    command("draft", "--reward", "2")
    settings.PUBLIC_URL = "https://tunnel.example.org"
    with pytest.raises(InputError, match="Update the draft"):
        command("publish", "--yes")


def test_a_typed_yes_holds_only_for_the_cost_that_was_shown(prolific, study, command, monkeypatch):
    class Keyboard:
        def isatty(self):
            return True

        def readline(self):
            prolific.study["reward"] = 900
            return "yes"

    command("draft", "--reward", "2")
    monkeypatch.setattr(sys, "stdin", Keyboard())
    with pytest.raises(InputError, match=r"nothing was spent.*£36.00"):
        command("publish")
    assert prolific.study["status"] == "UNPUBLISHED"


def test_every_status_is_followed_by_listed_transitions_only(prolific, published):
    """The stand-in refuses any other transition, which would raise an error here."""
    after_pause_close_and_resume = {
        "UNPUBLISHED": ["UNPUBLISHED"] * 3,
        "SCHEDULED": ["UNPUBLISHED", "UNPUBLISHED", "SCHEDULED"],
        "ACTIVE": ["PAUSED", "COMPLETED", "ACTIVE"],
        "PAUSED": ["PAUSED", "COMPLETED", "ACTIVE"],
        "AWAITING REVIEW": ["AWAITING REVIEW"] * 3,
        "COMPLETED": ["COMPLETED"] * 3,
    }
    for before, expected in after_pause_close_and_resume.items():
        for action, after in zip(["pause", "close", "resume"], expected, strict=True):
            prolific.study["status"] = before
            admission_change(published, action)
            assert prolific.study["status"] == Listing.objects.get().status == after


@pytest.mark.parametrize(("action", "status"), [("pause", "PAUSED"), ("close", "COMPLETED")])
def test_a_publishing_study_is_stopped_as_soon_as_it_can_be(prolific, published, action, status):
    prolific.study["status"] = "PUBLISHING"
    with pytest.raises(InputError, match=r"still publishing.*keeps trying"):
        admission_change(published, action)
    jobs_run_queued(Queue.CPU)
    assert Job.objects.get(kind="prolific_stop").state == "queued"
    prolific.study["status"] = "ACTIVE"
    prolific.fail("/transition/", 503)
    do_jobs()
    assert prolific.study["status"] == status


def test_resuming_after_closing_says_how_to_reopen_and_that_works(prolific, published, command):
    admission_change(published, "close")
    said = admission_change(published, "resume")
    assert "On Prolific it is completed. It recruits no one" in said
    assert said.endswith("secondguess prolific places tiny")

    summary = command("places", "--yes")["summary"]
    assert "adding 1 place(s). Prolific then offers 5 unfilled place(s): £7.50" in summary
    assert (prolific.study["status"], prolific.study["total_available_places"]) == ("ACTIVE", 5)
    assert not command("places", "--yes")["spent"]


def test_with_fewer_seats_than_places_none_is_bought_and_a_note_says_so(published, command):
    for questionnaire in published.questionnaires.all():
        published.seats.filter(questionnaire=questionnaire).last().delete()
    assert not command("places", "--yes")["spent"]
    notes = " ".join(command("sync")["notes"])
    assert "Prolific has 4 places, and the seats need 2. Prolific cannot take places back" in notes


def test_an_arrival_does_not_wait_for_a_reply_that_never_ends(
    prolific, published, client, begin, monkeypatch
):
    monkeypatch.setattr(syncing, "_ARRIVAL_SECONDS", 0.1)
    people = [prolific.start() for _ in range(4)]
    for each in people:
        begin(published, each["query"])
    prolific.give_back(people[0])
    prolific.stall("/submissions/")
    link = published.join_path + prolific.start()["query"]
    assert "is full" in client.get(link).text
    assert "did not answer within 0.1 s" in Listing.objects.get().sync_error
    prolific.stalls.clear()
    do_jobs()
    assert "I agree" in client.get(link).text


def test_all_who_finished_are_approved_even_if_excluded_or_late(prolific, command, take_part):
    people = [take_part(status) for status in ("AWAITING REVIEW",) * 2 + ("TIMED-OUT", "ACTIVE")]
    people.append(prolific.accept("AWAITING REVIEW"))
    run("study", "exclude", "tiny", people[0]["participant_id"], "--reason", "Speeding", "--json")
    before = [each["status"] for each in people]
    with pytest.raises(CommandError, match="Nothing was spent"):
        command("approve")
    assert [each["status"] for each in people] == before

    prolific.fail("bulk-approve", 429)
    assert "Approve 3 annotator(s) who finished" in command("approve", "--yes")["summary"]

    assert [each["status"] for each in people] == ["APPROVED"] * 3 + before[3:]
    assert not command("approve", "--yes")["spent"]


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (
            400,
            {"error": {"title": "Bad", "detail": {"study": ["Unknown."]}}},
            "Bad: study: Unknown",
        ),
        (400, {"status": 400, "title": "Bad", "detail": ["One.", "Two."]}, "Bad: One Two"),
        (403, {"message": "No", "detail": "Denied"}, "No: Denied. Check PROLIFIC_TOKEN"),
        (502, "<html>Oops", "502: Bad Gateway"),
        (200, {"results": [{"id": 1}]}, "no usable 'id'"),
        (None, "", "did not answer"),
    ],
)
def test_errors_of_every_shape_are_readable(prolific, published, command, status, body, said):
    prolific.fail("/submissions/", status, body)
    with pytest.raises(CommandError, match=said):
        command("sync")


def test_a_rate_limit_is_waited_out_but_not_for_ever(prolific, published, command):
    for _ in range(4 + 3):
        prolific.fail("/submissions/", 429)
    with pytest.raises(CommandError, match="429"):
        command("sync")
    assert command("sync")["status"] == "ACTIVE"


def test_the_page_shows_how_it_stands_and_the_real_rate(researcher, take_part):
    take_part()
    page = researcher.post("/studies/tiny/recruiting/", {"action": "sync"}, follow=True).text
    assert "<dt>Awaiting review</dt><dd>1</dd>" in page
    assert all(words in page for words in ("an hour", "Review by", "4 at £1.50"))


def test_a_look_that_pauses_the_study_pauses_it_on_prolific(
    prolific, build_study, command, finish, tmp_path
):
    changes = changes_for(tmp_path, "within", annotators=3)
    study = build_study(recruiting={"platform": "prolific"}, analysis={"looks": [2]}, **changes)
    command("draft", "--reward", "1.50", "--minutes", 10)
    command("publish", "--yes")
    for _ in range(2):
        finish(study, prolific.accept("ACTIVE")["query"])
    do_jobs()
    assert Listing.objects.get().status == "PAUSED"
