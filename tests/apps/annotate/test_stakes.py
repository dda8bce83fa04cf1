"""Feedback after each answer, a time limit, and a bonus for right answers."""

import csv
import re
from datetime import timedelta

import pytest
from django.db.models import F

from apps.annotate.services import annotator_withdraw
from apps.recruiting.payments import payments_csv
from tests.support.designs import changes_for, headings, shown_row

pytestmark = pytest.mark.django_db


def rightly(page):
    return {"answer": row["label"]} if (row := shown_row(page)) else {}


def earned(study):
    return [r["bonus_earned"] for r in csv.DictReader(payments_csv(study).decode().splitlines())]


def wait(study, seconds):
    trials = study.annotators.latest("pk").trials.filter(answered_at=None)
    trials.update(shown_at=F("shown_at") - timedelta(seconds=seconds))


@pytest.mark.parametrize(
    ("question", "truth"), [("accuracy", "label"), ("simulatability", "predicted")]
)
def test_feedback_follows_each_answer_and_the_bonus_counts_the_right_ones(
    build_study, take_part, tmp_path, question, truth
):
    changes = changes_for(tmp_path, "stakes", questions=[question], conditions=["ne"], items=8)
    study = build_study(**changes, recruiting={"currency": "GBP"})
    pages = take_part(study, rightly)
    assert "a bonus of £0.05 for each right answer" in pages[1]
    assert headings(pages[2:-1]) == [f"Text {n // 2} of 8" for n in range(2, 18)]
    for page in pages[3:-1:2]:
        row = shown_row(page)
        assert ("That is right" in page) == (row["label"] == row[truth])
    assert earned(study) == ["0.40" if question == "accuracy" else "0.20"]


def test_feedback_cannot_be_seen_before_answering(build_study, begin, client, tmp_path):
    address = begin(build_study(**changes_for(tmp_path, "stakes")))
    for ask in (client.get, client.post):
        assert "verdict" not in ask(address + "2/", follow=True).text


def test_without_feedback_no_page_tells_what_was_earned(build_study, take_part, tmp_path):
    def twin(slug, flip_gold):
        keys = {"feedback": None, "time_limit": None, "flip_gold": flip_gold}
        changes = changes_for(tmp_path, "stakes", **keys)
        changes["design"] = {k: v for k, v in changes["design"].items() if v is not None}
        study = build_study(slug=slug, **changes)
        pages = take_part(study, rightly)
        drawn = rf"/take/[\w-]+|[0-9a-f]{{20,}}|{study.annotators.get().completion_code}"
        return [re.sub(drawn, "…", page) for page in pages], earned(study)

    (pages, bonus), (other_pages, other_bonus) = twin("first", False), twin("other", True)
    assert pages == other_pages
    assert (bonus, other_bonus) == (["0.20"], ["0.00"])


def test_a_late_answer_is_kept_marked_and_earns_nothing(build_study, take_part, exported, tmp_path):
    study = build_study(**changes_for(tmp_path, "stakes", conditions=["ne"]))

    def fill(page):
        wait(study, 31) if "Text 2 of" in page else None
        return rightly(page)

    take_part(study, fill)
    responses = exported("responses.csv")
    assert [r["late"] for r in responses] == ["false", "true", "false", "false"]
    assert all(r["answer"] == r["gold"] for r in responses)
    assert [(r["answers"], r["late_answers"]) for r in exported("scores.csv")] == [("4", "1")]
    assert earned(study) == ["0.15"]


def test_time_cannot_be_gained_on_the_first_page_of_advice(
    build_study, take_part, exported, tmp_path
):
    keys = {"conditions": ["Output"], "time_limit": 30, "bonus_per_correct": 0.05}
    study = build_study(**changes_for(tmp_path, "advice", **keys))

    def fill(page):
        wait(study, 600) if "Text 2 of" in page and "first answer:" not in page else None
        return rightly(page)

    take_part(study, fill)
    assert (exported("scores.csv")[0]["late_answers"], earned(study)) == ("1", ["0.15"])


def test_loading_a_page_again_does_not_restart_its_clock(build_study, begin, client, tmp_path):
    address = begin(study := build_study(**changes_for(tmp_path, "stakes")))
    client.get(address)
    wait(study, 20)
    assert 0 < int(re.search(r'data-seconds="(\d+)"', client.get(address).text)[1]) <= 10
    wait(study, 20)
    assert '<span role="timer">The time has ended' in client.get(address).text


def test_with_advice_only_final_answers_earn_and_a_withdrawal_keeps_what_is_owed(
    build_study, take_part, begin, tmp_path
):
    study = build_study(**changes_for(tmp_path, "advice", bonus_per_correct=0.1))
    pages = take_part(study, rightly)
    assert "Only your final answer" in pages[1]
    annotator_withdraw(study.annotators.get())
    begin(study)
    assert earned(study) == ["0.40", "0.00"]


def test_a_timed_page_of_advice_takes_at_most_seven_queries(
    build_study, begin, client, tmp_path, django_assert_max_num_queries
):
    address = begin(build_study(**changes_for(tmp_path, "advice", time_limit=30)))
    client.get(address)
    with django_assert_max_num_queries(7):
        assert "Your first answer" in client.post(address + "1/", {"answer": 0}, follow=True).text


def test_an_abstention_is_not_called_wrong_and_earns_nothing(build_study, take_part, tmp_path):
    study = build_study(**changes_for(tmp_path, "stakes", abstain="I do not know"))
    assert "You did not choose." in take_part(study, lambda page: {"answer": 2})[3]
    assert earned(study) == ["0.00"]
