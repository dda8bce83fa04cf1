"""Edits that are asked twice, unbalanced or unmarked."""

import re

import pytest

from tests.support.commands import run
from tests.support.designs import headings
from tests.support.protocols import REASONS, changes_for

pytestmark = pytest.mark.django_db


def with_edits(folder, design=None, **edits):
    changes = changes_for(folder, "counterfactual", conditions=["useful"], **design or {})
    return changes | {"edits": changes["edits"] | edits}


def repeating_the_original(page):
    stated = re.search(r"The model decided: <[^>]*>(\w+)", page)
    return {"answer": int(stated[1] == "Hot")} if stated else {}


def test_every_edit_is_asked_before_any_explanation_is_seen(
    build_study, take_part, exported, tmp_path
):
    study = build_study(**with_edits(tmp_path, ask_before=True), practice={"items": 1})
    pages = take_part(study)
    texts = [f"Text {n} of 4" for n in range(1, 5)]
    assert headings(pages[4:-1]) == ["Part 1 of 2", *texts, "Part 2 of 2", *texts]
    assert [at for at, page in enumerate(pages) if REASONS["useful"] in page] == [10, 11, 12, 13]
    assert not any("written explanation" in page for page in pages[:9])
    responses = exported("responses.csv")
    assert [r["phase"] for r in responses] == ["before"] * 4 + ["after"] * 4
    assert {r["item"] for r in responses[:4]} == {r["item"] for r in responses[4:]}
    assert "replication_output_changed" in {row["metric"] for row in exported("changes.csv")}


def test_edits_are_scored_by_whether_they_changed_the_output(
    build_study, take_part, exported, tmp_path
):
    take_part(build_study(**with_edits(tmp_path)), repeating_the_original)
    columns = ("replication", "replication_output_changed", "replication_output_unchanged")
    assert [exported("scores.csv")[0][column] for column in columns] == ["0.5", "0.0", "1.0"]
    for row in exported("responses.csv"):
        assert (row["output_changed"] == "true") == (row["answer"] != row["model_output"])
    (scored,) = run("score", tmp_path / "responses.csv", "--json")
    assert [scored["scores"][0][column] for column in columns] == [0.5, 0, 1]


def test_follow_ups_need_be_neither_marked_nor_balanced(build_study, take_part, tmp_path):
    changes = with_edits(tmp_path, mark=False, balance=False)
    lines = (tmp_path / "rows.csv").read_text().splitlines()
    unchanged = [re.sub(r",\d,(\d+)$", r",0,\1", line) for line in lines]
    (tmp_path / "rows.csv").write_text("\n".join(unchanged))
    pages = take_part(build_study(**changes))
    assert all("for the related text?" in page for page in pages[2:-1])
    assert not re.search(r'class="(added|removed)"|changed|copy\b', "".join(pages[:-1]))


def test_the_keys_of_edits_tell_two_studies_apart(build_study, tmp_path):
    keys = [{}, {"mark": False}, {"balance": False}, {"ask_before": True}]
    built = [build_study(opened=False, **with_edits(tmp_path, **each)) for each in keys]
    assert len({study.fingerprint for study in built}) == 4
