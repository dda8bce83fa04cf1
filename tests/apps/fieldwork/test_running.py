"""The researcher's controls, previews and live page."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.annotate.models import Annotator
from apps.annotate.seat_pages import pages_of
from apps.studies.models import Study
from tests.support import tiny
from tests.support.commands import run

pytestmark = pytest.mark.django_db

LIVE = "/studies/tiny/live/"


def main_of(page):
    return re.sub(r'(action|value)="[^"]*"', "", re.search(r"(?s)<main>.*</main>", page.text)[0])


def test_a_preview_shows_what_an_annotator_sees_and_stores_nothing(researcher, build_study):
    def walk(address):
        pages = [researcher.get(address)]
        while form := re.search(r'<form[^>]* action="(.*?)"', pages[-1].text):
            pages.append(researcher.post(form[1], {"answer": 1}, follow=True))
        return [main_of(page) for page in pages]

    study = build_study(opened=False, design={"questions": ["accuracy"]}, **tiny.EVERY_PAGE)
    link = re.search(r'href="([^"]*/1/)"', researcher.get("/studies/tiny/preview/").text)[1]
    with CaptureQueriesContext(connection) as queries:
        *previewed, last = walk(link)

    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    assert "PREVIEW" in last
    researcher.post(LIVE, {"action": "open"})
    assert previewed == walk(study.join_path)[:-1]


@pytest.mark.parametrize("end", ["accuracy/ne/0/", "accuracy/ne/8/", "accuracy/lime/1/"])
def test_a_preview_of_what_the_study_lacks_is_not_found(researcher, build_study, end):
    build_study()
    assert researcher.get(f"/studies/tiny/preview/{end}").status_code == 404


def test_pausing_resuming_and_closing(researcher, build_study):
    study = build_study()
    for action, shown in [("pause", "is paused"), ("resume", "I agree"), ("close", "has closed")]:
        researcher.post(LIVE, {"action": action})
        assert shown in researcher.get(study.join_path).text


def test_added_seats_are_those_that_the_file_would_have_given(researcher, build_study):
    def seats(study):
        return [
            (seat.questionnaire.question, [(p.content, p.entry[1:]) for p in pages_of(seat).pages])
            for seat in study.seats.all()
        ]

    small = build_study(checks={"attention": 1})
    large = build_study(slug="large", design={"annotators": 3}, checks={"attention": 1})
    for _ in range(2):
        researcher.post(LIVE, {"action": "seats", "each": "3"})
    assert seats(small) == seats(large)


@pytest.mark.parametrize(
    ("each", "said"), [("0", "not set to 0"), ("x", "not a whole number"), ("²", "not a whole")]
)
def test_a_number_of_seats_that_makes_no_sense_is_refused(researcher, build_study, each, said):
    study = build_study()
    assert said in researcher.post(LIVE, {"action": "seats", "each": each}, follow=True).text
    assert study.seats.count() == 2


def test_an_unopened_study_cannot_be_paused(researcher, build_study):
    build_study(opened=False)
    assert "not been opened" in researcher.post(LIVE, {"action": "pause"}, follow=True).text
    assert Study.objects.get().state == "unopened"


def test_the_live_page_says_who_is_where_and_finds_people(
    researcher, build_study, begin, answer, finish
):
    study = build_study(design={"questions": ["accuracy"], "annotators": 3})
    done = finish(study, "?id=Done")
    answer(begin(study), 0, 1)
    rows = re.findall(r"(?s)</a></th>\s*<td>(\w+).*?<td>(\d+)<", researcher.get(LIVE).text)
    assert rows == [("Answering", "2"), ("Finished", "4")]
    (cell,) = run("study", "status", "tiny", "--json")[0]["cells"]
    assert [cell[key] for key in ("finished", "answering", "free")] == [1, 1, 1]
    for name in (done.pseudonym, "DONE", done.completion_code.lower()):
        found = re.findall(r'<a id="(a[0-9a-f]{12})"', researcher.get(LIVE, {"find": name}).text)
        assert found == [done.pseudonym]
    assert "No annotator has that" in researcher.get(LIVE, {"find": "\0"}).text


def test_researchers_pages_take_no_more_queries_with_more_people(researcher, build_study, finish):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for end in ("live/", "recruiting/payments.csv", "annotators.csv", "responses.csv"):
                assert researcher.get(f"/studies/tiny/{end}").status_code == 200
        return len(made)

    study = build_study(design={"annotators": 3})
    # The first visit also runs the leak audit, which is then cached.
    queries()
    finish(study)
    few = queries()
    for _ in range(5):
        finish(study)
    assert queries() == few


def test_excluding_from_a_persons_page_needs_a_reason(researcher, build_study, finish):
    page = f"{LIVE}{finish(build_study())}/"
    assert "Give a reason" in researcher.post(page, {"reason": " "}, follow=True).text
    shown = researcher.post(page, {"reason": "<b>A pilot"}, follow=True).text
    assert "excluded by researcher (<bdi>&lt;b&gt;A pilot" in shown
    researcher.post(page, {"action": "include"})
    assert Annotator.objects.get().exclusion == ""
