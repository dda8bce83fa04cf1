"""Studies whose outcome is a rating, or people's own labels and rationales."""

import json
import re

import pytest

from apps.results.exports import files_of
from ml.data.entries import read_entries
from ml.errors import InputError
from ml.study.loading import load_study
from tests.support import tiny
from tests.support.designs import HELPFUL, changes_for, rows, shown_row, write_items
from tests.support.every_kind import write_lines

pytestmark = pytest.mark.django_db


def test_conditions_are_compared_on_ratings_with_no_labels_and_no_model(
    build_study, take_part, exported, tmp_path
):
    trust = {"name": "trust", "question": "Do you trust it?", "when": "end"}
    changes = changes_for(tmp_path, "ratings", extras=[HELPFUL, trust], annotators=3, items=8)
    study = build_study(**changes, checks={"attention": 1, "min_seconds": 0})
    for number in range(6):
        state = {"is_long": False}

        def fill(page, state=state, number=number):
            state["is_long"] |= "longer account" in page
            row = int(re.search(r"text(\d)|$", page)[1] or 0)
            return {"useful": 2 + 4 * state["is_long"] + row % 2, "trust": 1 + number // 2}

        pages = take_part(study, fill)
    assert sum('name="answer"' in page for page in pages) == 1
    assert "model" not in re.sub("<.*?>", "", "".join(pages)).lower()

    assert {(r["answer"], r["model_output"], r["gold"]) for r in exported("responses.csv")} == {
        ("", "", "")
    }
    useful, closing = exported("comparisons.csv")
    assert (useful["metric"], useful["a"], useful["b"]) == ("useful", "Brief", "Reason")
    assert (useful["difference"], useful["verdict"]) == ("4.0", "b is higher")
    assert (closing["metric"], closing["df"], closing["p"]) == ("trust", "4.0", "1.0")
    assert not any("one_answer" in row["flags"] for row in exported("annotators.csv"))


def test_a_rating_can_be_given_before_and_after(build_study, take_part, exported, tmp_path):
    study = build_study(
        **changes_for(tmp_path, "ratings", protocol="advice", conditions=["Reason"])
    )
    for _ in range(2):
        take_part(study, lambda page: {"useful": 6 if "longer account" in page else 2})
    (row,) = exported("rating_changes.csv")
    assert (row["before"], row["after"], row["difference"]) == ("2.0", "6.0", "4.0")


@pytest.mark.parametrize("cell", ["3", "3.0", "*Fire*", "fire"])
def test_a_question_points_at_the_given_word(build_study, take_part, exported, tmp_path, cell):
    changes = changes_for(tmp_path, "pointing", random_word=False)
    write_items(
        tmp_path, [r | {"text": f"n{n} the *fire*, too", "w": cell} for n, r in enumerate(rows())]
    )
    changes["items"]["word"] = "w"
    page = take_part(build_study(**changes))[2]
    assert "How important is “*fire*,”?" in page
    assert re.search(
        r'<strong class="pointed"[^>]*><span class="for-3"[^>]*>\*fire\*,</span></s', page
    )
    assert {(r["word"], r["word_number"]) for r in exported("responses.csv")} == {("*fire*,", "3")}
    assert {r["word_mark"] for r in exported("items.csv")} == {"for-3"}


def test_a_word_drawn_at_random_is_the_same_in_every_condition(
    build_study, take_part, exported, tmp_path
):
    study = build_study(**changes_for(tmp_path, "pointing", conditions=["ne", "Shaded"], items=8))
    asked = {}
    for page in take_part(study)[2:-1] + take_part(study)[2:-1]:
        word = re.search("important is “(.*?)”", page)[1]
        assert re.search(f'class="pointed"[^>]*>(<span[^>]*>)?{word}<', page)
        assert asked.setdefault(shown_row(page)["text"], word) == word
    assert {r["text"]: r["word"] for r in exported("items.csv")} == asked
    assert len({r["word_number"] for r in exported("items.csv")}) > 1


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("5", "line 2: the word's number is '5', and should be from 1 to 4"),
        ("0", "counts words from 0"),
        ("a", "text 2 times"),
    ],
)
def test_a_word_that_cannot_be_found_is_refused(tmp_path, cell, message):
    changes = changes_for(tmp_path, "pointing", random_word=False)
    write_items(tmp_path, [row | {"text": "a b a c", "w": cell} for row in rows()])
    changes["items"]["word"] = "w"
    with pytest.raises(InputError, match=message):
        load_study(tiny.write_study(tmp_path, **changes))


@pytest.mark.parametrize("name", ["annotations.csv", "annotations.jsonl"])
def test_majority_labels_and_rationales_read_straight_back(
    build_study, take_part, exported, tmp_path, name
):
    study = build_study(**changes_for(tmp_path, "annotation", annotators=4, items=8))
    marks = [[2], [1, 2], [2, 3], [0]]
    for person in range(4):

        def fill(page, person=person):
            if not (row := shown_row(page)):
                return {}
            dissents = person == 3 or (person == 2 and "text8" in page)
            return {"answer": row["label"] ^ dissents, "why": marks[person]}

        take_part(study, fill)
    first, *_ = annotations = exported("annotations.csv")
    assert (first["rationale"], first["agreement"], first["annotators"]) == ("0 0 1 0", "0.75", "4")
    assert float(first["rationale_agreement"]) == pytest.approx((2 / 3 + 2 / 3 + 1 / 2) / 3)
    assert [(r["item"], r["label"]) for r in exported("annotations_tied.csv")] == [("8", "")]
    alphas = [r for r in exported("question_summaries.csv") if r["option"] == "by word"]
    # Each of 32 words has one dissenter of four, and 48 of the 128 flags are set.
    assert float(alphas[0]["value"]) == pytest.approx(1 - 32 * 2 / (2 * 48 * 80 / 127))

    (folder := tmp_path / "next").mkdir()
    (folder / name).write_bytes(files_of(study)[name]())
    source = {"file": name, "text": "text", "label": "label"}
    tables = {"train": source, "items": source | {"rationale": "rationale"}}
    model = {"kind": "mrd", "backbone": "gru"}
    loaded = load_study(tiny.write_study(folder, "gru", **tables, model=model))
    expected = [((row["text"],), row["label"]) for row in rows()[:7]]
    assert len(annotations) == 7
    assert [(e.texts, e.label) for e in loaded.train] == expected
    assert {item.rationale for item in loaded.items} == {(False, False, True, False)}


def test_simulated_annotations_say_so_and_keep_a_text_that_looks_like_a_formula(
    build_study, take_part, tmp_path
):
    changes = changes_for(tmp_path, "annotation", items=1)
    write_items(tmp_path, [rows()[0] | {"text": "@you =1+1"}])
    take_part(study := build_study(**changes, simulated=True))
    row = json.loads(files_of(study)["annotations.jsonl"]())
    assert (row["text"], row["simulated"]) == ("@you =1+1", True)
    exported = files_of(study)["annotations.csv"]()
    assert b"'@you" in exported
    (tmp_path / "labelled.csv").write_bytes(exported)
    (entry,) = read_entries(
        tmp_path / "labelled.csv", text=["text"], rationale="rationale", notes=[]
    )
    assert entry.texts == ("@you =1+1",)


def test_word_in_curly_brackets_stays_as_it_is_unless_a_word_is_asked_for(
    build_study, take_part, tmp_path
):
    study = build_study(**changes_for(tmp_path, "pointing", random_word=False))
    assert "“{word}”" in take_part(study)[2]
    assert "people will read {word} as it stands" in load_study(tmp_path / "study.toml").notes[-1]


def test_a_json_list_of_flags_can_be_shown_as_highlights(build_study, take_part, tmp_path):
    changes = changes_for(tmp_path, "ratings", conditions=["Marked"])
    write_lines(tmp_path / "rows.jsonl", [row | {"flags": [0, 0, 1, 0]} for row in rows()])
    changes["items"]["file"] = "rows.jsonl"
    changes["conditions"] = {"Marked": {"show": [{"block": "spans", "column": "flags"}]}}
    assert re.search('class="chosen"[^>]*>(snow|fire)<', take_part(build_study(**changes))[2])
