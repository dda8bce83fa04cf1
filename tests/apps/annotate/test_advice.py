"""Answering alone, seeing the advice, and answering again."""

import re

import pytest
from django.test import Client

from apps.results.exports import files_of
from tests.support.commands import run
from tests.support.designs import HELPFUL, changes_for, headings, shown_row

pytestmark = pytest.mark.django_db


def wrong_then_following(page):
    """Be wrong alone, then copy the model if it is shown."""
    if not (row := shown_row(page)):
        return {}
    return {"answer": row["predicted"] if 'class="decision"' in page else 1 - row["label"]}


def test_each_item_is_answered_alone_and_then_with_its_advice(
    build_study, take_part, exported, tmp_path
):
    extras = ["confidence", HELPFUL | {"explained_only": True}]
    changes = changes_for(tmp_path, "advice", conditions=["Reason"], extras=extras)
    pages = take_part(build_study(**changes), wrong_then_following)[2:-1]
    pages = [page.partition('<details class="reminder"')[0] for page in pages]
    assert headings(pages) == [f"Text {n} of 4" for n in (1, 1, 2, 2, 3, 3, 4, 4)]
    for first, second in zip(pages[::2], pages[1::2], strict=True):
        row = shown_row(first)
        assert row == shown_row(second)
        for words in (row["reason"], "The model decided", "final answer", 'name="useful"'):
            assert (words in first, words in second) == (False, True)
        assert re.search(
            f"Your first answer: <strong[^>]*>{('Hot', 'Cold')[row['label']]}<", second
        )
        assert 'name="confidence"' in first
        assert " checked" not in second.partition("</form>")[0]
    responses = exported("responses.csv")
    assert [(r["phase"], bool(r["useful"])) for r in responses] == [
        ("before", False),
        ("after", True),
    ] * 4


@pytest.mark.parametrize("name", ["advice", "advice within"])
def test_score_gives_the_same_reliance_as_the_study(
    build_study, take_part, exported, tmp_path, name
):
    study = build_study(**changes_for(tmp_path, name, items=8))
    for _ in study.seats.all():
        take_part(study, wrong_then_following)
    reliance = {row["condition"]: row for row in exported("reliance.csv")}
    assert [reliance["Reason"][m] for m in ("agreement", "switch", "rair", "rsr")] == [
        *("1.0", "1.0", "1.0", ""),
    ]
    compared = {row["metric"]: row["design"] for row in exported("comparisons.csv")}
    assert compared["rair"] == ("within" if "within" in name else "between")
    assert {row["people_alone"] for row in exported("complementarity.csv")} == {"0.0"}

    exported("responses.csv")
    (scored,) = run("score", tmp_path / "responses.csv", "--json")
    as_text = [{k: "" if v is None else str(v) for k, v in r.items()} for r in scored["reliance"]]
    assert {row["condition"]: row for row in as_text} == reliance


def test_no_check_or_halfway_page_comes_between_an_items_two_pages(build_study, tmp_path):
    changes = changes_for(tmp_path, "advice", annotators=10, feedback="each")
    study = build_study(**changes, checks={"attention": 3}, pages={"middle": "Go on."})
    pages = {page.pk: page for q in study.questionnaires.all() for page in q.pages.all()}
    for seat in study.seats.all():
        order = " ".join(pages[pk].phase or pages[pk].kind for pk, *_ in seat.pages)
        assert order.count("before after feedback") == 4
        assert (order.count("attention"), order.count("middle")) == (3, 1)


def test_practice_has_both_stages(build_study, take_part, tmp_path):
    changes = changes_for(tmp_path, "advice", conditions=["Reason"])
    pages = take_part(build_study(**changes, practice={"items": 1}))[2:5]
    assert headings(pages) == ["Practice 1 of 1"] * 3
    shown = [page.partition('<details class="reminder"')[0] for page in pages]
    assert ["longer account" in page for page in shown] == [False, True, True]


def probe(study):
    """Ask for every address in every way, while on the first page of the first item."""
    client, seen = Client(), []
    home = client.post(study.join_path).url
    client.post(home + "start/")
    first = client.get(home)
    addresses = ["", "?kept", "?answer=1", "start/", "comment/", "debrief/"]
    for path in [*addresses, *(f"{position}/" for position in range(12))]:
        requests = [client.get(home + path), client.head(home + path), client.post(home + path)]
        if path != "1/":
            for sent in ({"answer": 0}, {"answer": 0, "useful": 3}):
                requests.append(client.post(home + path, sent))
        for response in requests:
            headers = {k: v for k, v in response.items() if k != "Expires"}
            seen.append(f"{path} {response.status_code} {headers} {response.text}")
    assert client.get(home).text == first.text
    assert not study.annotators.get().trials.filter(position__gt=1).exclude(shown_at=None).exists()
    client.post(home + "1/", {"answer": 0})
    hidden = re.escape(home)
    return [re.sub(hidden, "…", each) for each in seen], re.sub(hidden, "…", client.get(home).text)


@pytest.mark.parametrize("name", ["advice", "advice within"])
@pytest.mark.parametrize("difference", [{"secret": True}, {"flip_gold": True}])
def test_a_first_page_gives_nothing_of_the_second_away_at_any_address(
    build_study, tmp_path, name, difference
):
    def twin(slug, **flips):
        conditions = ["Reason", "Shaded"][: 1 + ("within" in name)]
        keys = {"conditions": conditions, "bonus_per_correct": 0.1, "feedback": "each"}
        return probe(build_study(slug=slug, **changes_for(tmp_path, name, **keys, **flips)))

    (before, after), (other_before, other_after) = twin("first"), twin("other", **difference)
    assert before == other_before
    assert (after != other_after) == ("secret" in difference)


def test_within_subjects_a_first_page_does_not_tell_which_condition_comes(build_study, tmp_path):
    def twin(slug, conditions):
        extras = [HELPFUL | {"explained_only": True}]
        changes = changes_for(tmp_path, "advice within", conditions=["A", "B"], extras=extras)
        own = [{"show": ["output"], "instructions": "Trust it."}, changes["conditions"]["Reason"]]
        changes["conditions"] = dict(zip(conditions, own, strict=True))
        return probe(build_study(slug=slug, **changes))

    (before, after), (other_before, other_after) = twin("first", "AB"), twin("other", "BA")
    assert before == other_before
    assert ("Trust it." in after) != ("Trust it." in other_after)


def test_a_study_in_which_no_one_sees_the_output_is_warned(build_study, tmp_path):
    study = build_study(**changes_for(tmp_path, "advice", conditions=["ne"]))
    assert any("No condition shows what the model decided" in each for each in study.cautions)


def test_graded_choices_count_as_their_label(build_study, take_part, exported, tmp_path):
    grades = {"Surely cold": "0", "Maybe cold": "0", "Maybe hot": "Hot", "Surely hot": "Hot"}
    choices = [{"text": text, "label": label} for text, label in grades.items()]
    changes = changes_for(
        tmp_path, "advice", conditions=["Output"], choices=choices, feedback="each"
    )
    pages = take_part(build_study(**changes), lambda page: {"answer": 1})[2:-1]
    assert all(re.search("Your first answer: <[^>]*>Maybe cold<", page) for page in pages[1::3])
    assert all(("That is right" in p) == (shown_row(p)["label"] == 0) for p in pages[2::3])
    assert {(r["answer"], r["choice"]) for r in exported("responses.csv")} == {
        ("Cold", "Maybe cold")
    }


def test_a_first_page_that_shows_the_output_measures_no_reliance(build_study, take_part, tmp_path):
    changes = changes_for(tmp_path, "advice", conditions=["Reason"], show_first="output")
    first, second = take_part(study := build_study(**changes))[2:4]
    assert ('class="decision"' in first, "longer account" in first) == (True, False)
    assert "longer account" in second
    assert files_of(study).keys() & {"changes.csv", "reliance.csv", "complementarity.csv"} == {
        "changes.csv"
    }
