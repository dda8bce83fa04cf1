"""Comprehension checks, practice, attention checks, flags, comments and withdrawing."""

import re
from datetime import timedelta

import pytest
from django.db.models import F

from apps.annotate.models import Annotator, Trial
from apps.annotate.selectors import progress_of
from ml.errors import InputError
from tests.support import tiny

pytestmark = pytest.mark.django_db

ONE_SEAT = {"questions": ["accuracy"]}


def send(client, page, **data):
    return client.post(re.search(r'<form[^>]* action="(.*?)"', page.text)[1], data, follow=True)


def heading(page):
    return re.search(r"<h1.*?>(.*?)<", page.text)[1]


@pytest.fixture
def sit(client, begin):
    """Answer the items in turn, taking `seconds` over each, and fail the first few checks."""

    def sit(study, answers=(0, 1), seconds=5, failures=0):
        page, given = client.get(begin(study)), 0
        while "<form" in page.text:
            Trial.objects.filter(answers__isnull=True).update(
                shown_at=F("shown_at") - timedelta(seconds=seconds)
            )
            if asked := re.search(r"Please choose “(\w+)”", page.text):
                choice = tiny.LABELS.names.index(asked[1]) ^ (failures > 0)
                failures -= 1
            else:
                choice, given = answers[given % len(answers)], given + 1
            page = send(client, page, answer=choice)
        return page, study.annotators.latest("pk")

    return sit


def test_every_kind_of_page_comes_in_order_and_only_items_are_scored(
    client, build_study, begin, exported
):
    page, seen = client.get(begin(build_study(design=ONE_SEAT, **tiny.EVERY_PAGE))), []
    while "<form" in page.text:
        seen.append(heading(page))
        page = send(client, page, answer=1, comment=" =Too\r\nlong\0 ")

    texts = [f"Text {number} of 5" for number in range(1, 6)]
    assert seen == ["Question 1 of 1", *["Practice 1 of 1"] * 2, *texts, "Any comments?"]
    responses = exported("responses.csv")
    assert [row["position"] for row in responses] == ["1", "2", "3", "4"]
    assert "1" not in [row["item"] for row in responses]
    checks = [(row["kind"], row["answer"]) for row in exported("checks.csv")]
    assert checks == [("comprehension", "Its"), ("practice", "Hot"), ("attention", "Hot")]
    assert [row["comment"] for row in exported("comments.csv")] == ["'=Too\nlong"]


def test_a_failed_check_has_a_second_try_and_a_double_click_uses_only_one(
    client, build_study, begin
):
    first = client.get(begin(build_study(**tiny.EVERY_PAGE)))
    assert "Whose <em>choice</em> counts?" in first.text
    assert '<details class="reminder" open>' in first.text
    send(client, first, answer=0)
    second = send(client, first, answer=0)
    assert "Tries left: 1." in second.text
    assert heading(send(client, second, answer=1)) == "Practice 1 of 1"


def test_running_out_of_tries_ends_with_no_code_and_frees_the_seat(client, build_study, finish):
    recruiting = {"platform": "prolific", "completion_code": "DONE", "return_code": "BACK"}
    study = build_study(design=ONE_SEAT, recruiting=recruiting, **tiny.EVERY_PAGE)
    assert finish(study, "?PROLIFIC_PID=p1", answer=0).status == "screened out"
    again = client.get(study.join_path + "?PROLIFIC_PID=p1", follow=True).text
    assert "cc=BACK" in again
    assert "DONE" not in again
    assert [(cell.free, cell.left) for cell in progress_of(study)] == [(1, 1)]


@pytest.mark.parametrize(
    ("question", "told"),
    [("accuracy", "The correct answer is"), ("simulatability", "The model decided")],
)
def test_practice_tells_the_answer_to_the_question_that_is_asked(
    client, build_study, begin, question, told
):
    wrong = next(item for item in tiny.items() if item.label != (item.row - 1) % 2)
    practice = {"items": [wrong.row], "feedback": {str(wrong.row): "Look *again*."}}
    page = client.get(begin(build_study(design={"questions": [question]}, practice=practice)))
    assert "again</em>" not in page.text

    feedback = send(client, page, answer=wrong.label).text

    is_right = question == "accuracy"
    name = tiny.LABELS.names[wrong.label if is_right else 1 - wrong.label]
    assert f'{told}: <strong dir="auto">{name}<' in feedback
    assert ("That is right." in feedback) == is_right
    assert "Look <em>again</em>." in feedback


@pytest.mark.parametrize(
    ("how", "flags"),
    [
        ({}, ""),
        ({"failures": 1}, ""),
        ({"failures": 2}, "attention"),
        ({"seconds": 0}, "speeding"),
        ({"answers": [1]}, "one_answer"),
    ],
)
def test_flags_mark_people_but_exclude_no_one_unasked(build_study, sit, exported, how, flags):
    sit(build_study(design=ONE_SEAT | {"items": 6}, checks={"attention": 3}), **how)
    (row,) = exported("annotators.csv")
    assert (row["flags"], row["excluded"], row["answers"]) == (flags, "false", "6")
    assert int(row["failed_checks"]) == how.get("failures", 0)
    assert float(row["median_seconds"]) == pytest.approx(how.get("seconds", 5), abs=1.5)


def test_a_rule_excludes_and_reopens_the_seat_but_still_gives_the_code(build_study, sit, exported):
    study = build_study(design=ONE_SEAT, checks={"exclude": ["speeding"]})
    page, annotator = sit(study, seconds=0)
    assert annotator.completion_code in page.text
    assert not sit(study)[1].exclusion
    decisions = [(row["reason"], row["by"]) for row in exported("exclusions.csv")]
    assert decisions == [("speeding", "the study's rules")]


def test_the_rules_cannot_change_once_the_study_is_open(build_study):
    build_study(checks={"exclude": ["speeding"]})
    with pytest.raises(InputError, match="already open"):
        build_study(checks={"exclude": ["speeding"], "min_seconds": 9})


def test_a_comment_that_is_too_long_is_given_back_to_be_shortened(
    client, build_study, begin, answer
):
    answer(address := begin(build_study(pages={"comments": True})), 0, 0, 0, 0)
    page = send(client, client.get(address), comment="<b>" * 2000)
    assert "Please make it shorter" in page.text
    assert "&lt;b&gt;" * 2000 in page.text
    assert Annotator.objects.get().completion_code in send(client, page, comment="").text


def test_withdrawing_erases_answers_and_comment_and_frees_the_seat(
    client, build_study, finish, exported
):
    study = build_study(design=ONE_SEAT, **tiny.EVERY_PAGE)
    finish(study, "?id=p1", answer=1)
    Annotator.objects.update(comment="My name")
    last = client.get(study.join_path + "?id=p1", follow=True)
    asking = client.get(re.search(r'href="([^"]*withdraw/)"', last.text)[1])
    assert len(exported("responses.csv")) == 4

    assert heading(send(client, asking)) == "You have withdrawn"

    assert exported("responses.csv") == exported("checks.csv") == exported("comments.csv") == []
    assert not Trial.objects.exists()
    (row,) = exported("annotators.csv")
    assert (row["status"], row["median_seconds"], row["flags"]) == ("withdrawn", "", "")
    assert heading(client.post(study.join_path + "?id=p1", follow=True)) == "You have withdrawn"
    assert finish(study, "?id=p2", answer=1).status == "finished"
