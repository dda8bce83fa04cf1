"""Two conditions side by side."""

from collections import Counter

import pytest

from tests.support.designs import HELPFUL, changes_for

pytestmark = pytest.mark.django_db


def for_the_longer(page):
    trial = page.partition('class="trial"')[2]
    return {"answer": int(trial.find("longer account") > trial.find("In short"))}


def test_a_choice_is_credited_to_the_condition_whichever_side_it_is_on(
    build_study, take_part, exported, tmp_path
):
    study = build_study(**changes_for(tmp_path, "compare", extras=[HELPFUL], annotators=4))
    for _ in range(4):
        pages = take_part(study, for_the_longer)
    trial = pages[2].partition('<details class="reminder"')[0]
    assert [trial.count(words) for words in ("about", "The model decided", "<section>")] == [
        1,
        1,
        2,
    ]
    assert not any("Reason" in page or "Brief" in page for page in pages)

    responses = exported("responses.csv")
    assert {(r["question"], r["condition"], r["answer"]) for r in responses} == {
        ("preference", "all", "Reason")
    }
    assert Counter(r["left"] for r in responses) == {"Reason": 8, "Brief": 8}
    (row,) = exported("preferences.csv")
    assert (row["a"], row["win_rate"], row["a_wins"], row["left_wins"]) == (
        "Reason",
        "1.0",
        "16",
        "8",
    )
    assert float(row["win_rate_low"]) < 0.5
    assert {(r["condition"], r["wins"]) for r in exported("items.csv")} == {
        ("Reason", "4"),
        ("Brief", "0"),
    }
    assert [r["answers"] for r in exported("ratings.csv")] == ["16"]


@pytest.mark.parametrize(("answer", "ties"), [(0, "0"), (2, "8")])
def test_always_one_side_or_always_a_tie_is_a_win_rate_of_a_half(
    build_study, finish, exported, tmp_path, answer, ties
):
    study = build_study(**changes_for(tmp_path, "compare", abstain="They are as good"))
    finish(study, answer=answer), finish(study, "?newcomer", answer=answer)
    (row,) = exported("preferences.csv")
    assert (row["win_rate"], row["ties"], row["verdict"]) == ("0.5", ties, "no clear preference")
    assert [(r["answers"], r["coverage"]) for r in exported("scores.csv")] == [("8", "")]


def test_marked_words_stand_beside_a_condition_with_none(build_study, take_part, tmp_path):
    study = build_study(**changes_for(tmp_path, "compare", conditions=["ne", "Shaded"]))
    trial = take_part(study)[2].partition('<details class="reminder"')[0]
    assert sorted('class="for-3"' in side for side in trial.split("<section>")[1:]) == [False, True]
    assert all("today" in side for side in trial.split("<section>")[1:])
