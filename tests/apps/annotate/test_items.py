"""Items with fields, options and roles, and conditions that show several blocks."""

import re

import pytest

from apps.pilots.prompts import prompts_of
from apps.results.exports import files_of
from ml.errors import InputError
from ml.study.loading import load_study
from tests.support import tiny
from tests.support.every_kind import (
    SHOWN,
    every_block,
    multiple_choice,
    write_lines,
    write_rows,
)
from tests.support.protocols import changes_for

pytestmark = pytest.mark.django_db


def choices_on(page):
    return re.findall('name="answer".*?<span.*?>(.*?)<', page)


def only(changes, name, settings):
    design = changes["design"] | {"conditions": [name]}
    return changes | {"conditions": {name: settings}, "design": design}


def test_fields_have_their_headings_and_an_empty_option_is_not_offered(
    build_study, tmp_path, take_part, exported
):
    pages = take_part(build_study(**multiple_choice(tmp_path)))[2:-1]
    page = next(page for page in pages if "Passage 6." in page)
    assert re.search("Passage<.*Passage 6.*Question<.*right 6\\?.*decided.*75%", page, re.S)
    assert choices_on(page) == ["right 6", "wrong 6"]
    assert {row["answer"] for row in exported("responses.csv")} == {"A"}
    item = next(row for row in exported("items.csv") if row["item"] == "1")
    assert (item["field_Question"], item["option_C"]) == ("Which is right 1?", "odd 1")
    assert item["model_confidence"] == "0.125"


def test_shuffled_options_are_scored_by_what_was_chosen(build_study, tmp_path, take_part, exported):
    study = build_study(**multiple_choice(tmp_path, shuffle_options=True, annotators=4))
    places = []

    def choose_right(page):
        if not (choices := choices_on(page)):
            return {}
        places.append([choice.split()[0] for choice in choices].index("right"))
        return {"answer": places[-1]}

    for _ in range(4):
        take_part(study, choose_right)
    assert set(places) == {0, 1, 2}
    assert exported("scores.csv")[0]["accuracy"] == "1.0"
    orders = [re.findall("[ABC]", row["option_order"]) for row in exported("responses.csv")]
    assert [order.index("A") for order in orders] == places


def test_the_pilot_reads_the_fields_and_options_and_may_abstain(build_study, tmp_path):
    study = build_study(**multiple_choice(tmp_path, abstain="No idea"))
    asked = next(each for each in prompts_of(study) if "Passage 1." in each.prompt)
    assert all(part in asked.prompt for part in ("Question: Which is", "2. wrong 1", "12%"))
    assert {("Option 2", 1), ("Option 4", "abstained")} <= set(asked.choices)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"gold": "C"}, "the label is 'C', but that option is empty"),
        ({"B": "same"}, "has the option 'same' twice"),
        ({"conf": 75}, "the confidence is '75', and should be a number from 0 to 1"),
        ({"pred": "D"}, "output 'D'"),
    ],
)
def test_an_impossible_item_is_refused_by_its_line(build_study, tmp_path, row, message):
    changes = multiple_choice(tmp_path, items=1)
    sound = {"q": {"passage": "P", "ask": "Q"}, "A": "same", "B": "b", "C": ""}
    write_lines(tmp_path / "options.jsonl", [sound | {"gold": "A", "pred": "A", "conf": 1} | row])
    with pytest.raises(InputError, match=f"options.jsonl, line 1: .*{message}"):
        build_study(**changes)


@pytest.fixture
def with_roles(tmp_path):
    roles = ["judge"] * 4 + ["learn"] * 3 + ["practice"]
    rows = [
        {"text": e.texts[0], "label": e.label, "predicted": 0, "role": role}
        | {"why": f"Reason {e.row}" * (role == "learn")}
        for e, role in zip(tiny.items(), roles, strict=True)
    ]
    write_rows(tmp_path / "roles.csv", rows)
    return {
        "items": {"file": "roles.csv", "role": "role"},
        "conditions": {"Why": {"show": [{"column": "why"}]}},
        "design": {"protocol": "learn_test", "items": None, "conditions": ["Why"]},
    }


def test_roles_are_used_as_given_and_only_examples_need_an_explanation(build_study, with_roles):
    items = build_study(**with_roles).items.order_by("row")
    assert [(item.is_learning, item.is_practice) for item in items] == [
        *[(False, False)] * 4,
        *[(True, False)] * 3,
        (False, True),
    ]


def test_a_practice_row_by_role_can_have_feedback(build_study, with_roles, take_part):
    assert (
        "Note this"
        in take_part(build_study(**with_roles, practice={"feedback": {"8": "Note this"}}))[3]
    )
    with pytest.raises(InputError, match="feedback is for row '7', which items does not list"):
        build_study(**with_roles, slug="other", practice={"feedback": {"7": "Note this"}})


def test_examples_without_gold_labels_promise_no_correct_answer(build_study, with_roles, take_part):
    with_roles["items"]["label"] = None
    with_roles["design"]["questions"] = ["simulatability"]
    assert "correct answer" not in " ".join(take_part(build_study(**with_roles)))


def test_items_that_differ_only_in_their_options_get_their_own_rows_of_a_table(
    build_study, tmp_path
):
    changes = multiple_choice(tmp_path, items=2)
    changes = only(changes, "Why", {"show": [{"file": "why.jsonl", "column": "why"}]})
    shared = {"q": {"passage": "Café", "ask": "Fruit?"}, "B": "car", "C": "", "conf": 1}
    rows = [shared | {"A": a, "gold": "A", "pred": "A", "why": f"A {a}"} for a in ("pear", "plum")]
    write_lines(tmp_path / "options.jsonl", rows)
    write_lines(tmp_path / "why.jsonl", [{"q": shared["q"], "why": "A pear"}])
    with pytest.raises(InputError, match=r"why\.jsonl: there is no column 'A'"):
        build_study(**changes)
    decomposed = {"q": {"passage": "Cafe\u0301", "ask": "Fruit?"}}
    write_lines(tmp_path / "why.jsonl", [row | decomposed for row in reversed(rows)])
    items = build_study(**changes).items.order_by("row")
    assert [item.cards.get().blocks[1].text for item in items] == ["A pear", "A plum"]


def test_an_edit_is_compared_with_the_original_by_the_conditions_own_model(
    build_study, tmp_path, exported
):
    changes = changes_for(tmp_path, "counterfactual")
    header, *rows = (tmp_path / "rows.csv").read_text().splitlines()
    (tmp_path / "rows.csv").write_text("\n".join([f"{header},rival", *(f"{r},1" for r in rows)]))
    study = build_study(**only(changes, "Rival", {"output": "rival"}))
    outputs = {(row["original_output"], row["model_output"]) for row in exported("items.csv")}
    assert outputs == {("Hot", "Hot")}
    assert b"changed that model's output in 0 of the 4" in files_of(study)["methods.md"]()


def test_items_to_learn_from_need_a_protocol_that_has_learning(build_study, with_roles):
    with_roles["design"]["protocol"] = "forward"
    with pytest.raises(InputError, match=r"3 rows to learn from.* Set design\.protocol"):
        build_study(**with_roles)


def test_without_gold_labels_only_replication_is_scored(build_study, take_part, exported):
    study = build_study(items={"label": None}, design={"questions": ["simulatability"]})
    take_part(study)
    (score,) = exported("scores.csv")
    assert (bool(score["replication"]), score["accuracy"]) == (True, "")
    methods = files_of(study)["methods.md"]().decode()
    assert "4 items from 8 evaluation examples" in methods
    assert "gold" not in methods
    with pytest.raises(InputError, match=r"items\.label"):
        build_study(slug="other", items={"label": None})


def test_blocks_stand_in_the_order_of_show(build_study, tmp_path, take_part):
    show = ["confidence", {"column": "why", "heading": "Because"}, "words.jsonl", "output"]
    page = take_part(build_study(**only(every_block(tmp_path), "Own", {"show": show})))[2]
    places = [page.index(part) for part in ("s confidence:", "Because", '"for-3"', "model decided")]
    assert places == sorted(places)


def test_markdown_and_instructions_belong_to_their_condition(build_study, tmp_path, take_part):
    study, seen = build_study(**every_block(tmp_path)), {}
    for _ in SHOWN:
        pages = take_part(study)
        seen[study.annotators.latest("pk").seat.questionnaire.condition] = " ".join(pages)
    assert [name for name in SHOWN if "It is <em>terse</em>" in seen[name]] == ["Text"]
    assert re.search(r"Word <strong>\d</strong> &lt;b&gt;counts", seen["Text"])
    assert re.search(r"Word \*\*\d\*\* &lt;b&gt;counts", seen["Advice"])
    assert [name for name in SHOWN if "points to " in seen[name]] == ["Classes"]
    methods = files_of(study)["methods.md"]().decode()
    assert "(Sure); or the model's output, the model's confidence" in methods


def test_a_condition_with_a_model_of_its_own_is_scored_against_it(
    build_study, tmp_path, take_part, exported
):
    rival = {"show": ["output"], "output": "rival"}
    study = build_study(**only(every_block(tmp_path), "Rival", rival))
    pages = take_part(study, lambda page: {"answer": 1})
    assert all('decided: <strong dir="auto">Hot<' in page for page in pages[2:-1])
    assert exported("scores.csv")[0]["replication"] == "1.0"


def test_a_model_that_we_run_supplies_its_confidence(build_study, backbone, take_part):
    study = build_study(
        backbone,
        model={"kind": "huggingface"},
        conditions={"Sure": {"show": ["confidence"]}},
        design={"conditions": ["Sure"]},
    )
    percents = re.findall(r'confidence: <strong dir="ltr">(\d+)%', " ".join(take_part(study)))
    assert [50 <= int(percent) <= 100 for percent in percents] == [True] * 4


def test_what_a_file_has_but_no_one_would_see_is_reported(tmp_path):
    changes = only(every_block(tmp_path), "Own", {"show": ["more.jsonl", {"column": "why"}]})
    more = {"shape": "words", "confidence": 0.5, "explanation": "Why"}
    lines = [{"scores": [1] * len(e.texts[0].split())} | more for e in tiny.items()]
    write_lines(tmp_path / "more.jsonl", lines)
    notes = " ".join(load_study(tiny.write_study(tmp_path, **changes)).notes)
    assert "more.jsonl, line 1: the key(s) 'explanation' will not be shown" in notes
    assert "the key 'confidence' will not be shown" in notes
    assert "looks like Markdown" in notes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"show": ["outptu"]}, "Did you mean 'output'"),
        ({"show": ["output", "output"]}, "the same thing twice"),
        ({"show": [{"column": "wyh"}]}, "rows.csv: there is no column 'wyh'"),
        ({"show": [{"column": "why", "only_output": True}]}, "not divided by class"),
        ({"show": ["output"], "colour": "class"}, "no signed word scores or spans"),
        ({"show": [{"column": "Label"}]}, "is the gold label's column"),
        ({"show": [{"block": "gold"}]}, "not a block to name"),
    ],
)
def test_a_condition_that_cannot_be_shown_is_refused(build_study, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        build_study(**only(every_block(tmp_path), "Own", settings))
