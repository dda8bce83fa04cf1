import logging
import re

import pytest
from django.test import Client

from apps.annotate.models import Annotator, Trial
from apps.annotate.tokens import annotator_for, token_for
from apps.studies.models import Page
from config.logs import TokenHidingFormatter

pytestmark = pytest.mark.django_db


def stored():
    return [trial.answer for trial in Trial.objects.all()]


def test_reading_the_consent_page_takes_no_seat(client, build_study):
    assert "I agree" in client.get(build_study().join_path).text
    assert not Annotator.objects.exists()


def test_an_unopened_study_seats_no_one(client, build_study):
    assert "not open yet" in client.post(build_study(opened=False).join_path).text
    assert not Annotator.objects.exists()


def test_consenting_twice_takes_one_seat(client, build_study):
    path = build_study().join_path
    ticket = re.search(r'name="ticket" value="(\w+)"', client.get(path).text)[1]
    assert client.post(path, {"ticket": ticket}).url == client.post(path, {"ticket": ticket}).url
    assert Annotator.objects.count() == 1


def test_a_full_study_says_so_before_any_work(client, build_study, begin):
    study = build_study()
    begin(study), begin(study)
    client.cookies.clear()
    for response in (client.get(study.join_path), client.post(study.join_path)):
        assert "is full" in response.text
        assert "<form" not in response.text


def test_the_whole_way_needs_no_cookie_and_ends_with_a_code(build_study):
    client = Client(enforce_csrf_checks=True)
    page, seen = client.get(build_study().join_path), []
    while form := re.search(r'<form[^>]* action="(.*?)"', page.text):
        seen.append(re.search(r"<h1.*?>(.*?)<", page.text)[1])
        moved = client.post(form[1], {"answer": 1})
        client.cookies.clear()
        page = client.get(moved.url)
    assert seen[2:] == [f"Text {number} of 4" for number in range(1, 5)]
    assert Annotator.objects.get().completion_code in page.text
    assert stored() == [1] * 4
    assert not client.cookies
    assert page.headers["Referrer-Policy"] == "same-origin"
    assert "no-store" in page.headers["Cache-Control"]


def test_a_reload_resumes_without_restarting_the_clock(client, build_study, begin, answer):
    answer(address := begin(build_study()), 0)
    first = client.get(address).text
    shown_at = Trial.objects.get(position=2).shown_at
    assert "Text 2 of 4" in first
    assert client.get(address + "1/", follow=True).text == first
    assert Trial.objects.get(position=2).shown_at == shown_at


def test_a_repeated_submit_keeps_the_first_answer(client, build_study, begin, answer):
    answer(address := begin(build_study()), 0)
    client.get(address)
    assert "Text 2 of 4" in client.post(address + "1/", {"answer": 1}, follow=True).text
    assert stored() == [0, None, None, None]


@pytest.mark.parametrize("position", [0, 2, 4, 10**30])
def test_a_trial_that_was_not_shown_cannot_be_answered(client, build_study, begin, position):
    client.get(address := begin(build_study()))
    assert "Text 1 of 4" in client.post(f"{address}{position}/", {"answer": 1}, follow=True).text
    assert stored() == [None] * 4


@pytest.mark.parametrize("data", [{}, {"answer": 2}, {"answer": "Hot"}, {"answer": "\0"}])
def test_a_missing_or_impossible_answer_is_asked_for_again(client, build_study, begin, data):
    page = client.post(begin(build_study()) + "1/", data).text
    assert "<title>Error: Text 1 of 4" in page
    assert stored() == [None] * 4


def test_an_altered_token_reaches_no_one(client, build_study, begin):
    study = build_study()
    mine, theirs = begin(study), begin(study)
    assert client.get(f"{theirs.partition('-')[0]}-{mine.partition('-')[2]}").status_code == 404


def test_a_token_loads_the_same_annotator_as_the_orm(build_study, finish):
    expected = finish(build_study(), "?id=p1")
    loaded = annotator_for(token_for(expected.pseudonym))
    for field in Annotator._meta.concrete_fields:
        assert getattr(loaded, field.attname) == getattr(expected, field.attname)


def test_tokens_stay_out_of_logs(build_study, begin):
    record = logging.makeLogRecord({"msg": "Failed: %s1/", "args": (begin(build_study()),)})
    assert TokenHidingFormatter().format(record) == "Failed: /take/…/1/"


def test_a_page_and_an_answer_each_take_few_queries(
    client, build_study, begin, django_assert_num_queries
):
    client.get(address := begin(build_study(design={"items": 8})))
    for position in range(1, 8):
        with django_assert_num_queries(2):
            client.post(f"{address}{position}/", {"answer": 1})
        with django_assert_num_queries(3):
            assert f"Text {position + 1} of 8" in client.get(address).text


def test_markup_in_titles_labels_and_texts_stays_text(client, build_study, begin):
    study = build_study(title="<i>title", labels={"0": "<i>label"})
    shaded = {"kind": "words", "texts": [[["<i>plain", ""], ["<i>marked", "for-1"]]]}
    for stored_page in Page.objects.all():
        stored_page.content["blocks"] = [shaded]
        stored_page.save()
    page = client.get(begin(study)).text
    assert "<i>" not in page
    assert all(f"&lt;i&gt;{part}" in page for part in ("title", "label", "plain", "marked"))
