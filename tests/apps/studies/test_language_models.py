"""Studies of a language model, which is a stand-in at an endpoint."""

import csv
import io
import json

import pytest
from django.core.management import call_command

from apps.classifiers.models import EndpointUsage, Explanation
from apps.jobs.models import Job
from apps.results.exports import files_of
from apps.studies.models import Card, Study
from apps.studies.transcripts import study_follow_ups
from ml.errors import InputError
from tests.support import tiny
from tests.support.commands import run
from tests.support.endpoint import FILTERED, HANG, completion, weather_model

pytestmark = [pytest.mark.django_db, pytest.mark.journey]

MODEL = {"kind": "llm", "endpoint": True}
ROWS = tiny.examples(12)
FOLLOW_UPS = {"edits": {"kind": "llm"}, "protocol": "counterfactual"}


@pytest.fixture
def write(tmp_path, operators_endpoint):
    """Gives the path of a study file. Other keywords are those of its design."""

    def write(*names, model=(), edits=None, tables=(), **design):
        (tmp_path / "rows.csv").write_text(tiny.table(ROWS))
        changes = {
            "model": MODEL | dict(model),
            "items": {"file": "rows.csv", "output": None},
            "design": {"conditions": ["ne", *names], **design},
            "edits": edits,
        }
        return tiny.write_study(tmp_path, **changes | dict(tables))

    return write


@pytest.fixture
def build(write):
    def build(*conditions, **changes):
        run("study", "build", write(*conditions, **changes), "--json")
        return Study.objects.get()

    return build


def failing(server, *rules):
    """Have the stand-in give a rule's reply to the prompts that have all of the rule's texts."""

    def reply(body):
        prompt = " ".join(message["content"] for message in body["messages"])
        fitting = (said for *texts, said in rules if all(text in prompt for text in texts))
        return next(fitting, None) or weather_model(body)

    server.reply = reply


def about(row):
    return f"Text: {ROWS[row - 1].texts[0]}\n"


def cards(condition):
    found = Card.objects.filter(condition=condition).select_related("item")
    return {card.item.row: card for card in found}


def test_a_study_goes_from_its_prompts_to_a_bundle_that_has_them(
    build, take_part, exported, tmp_path
):
    conditions = {
        "conditions.Sure": {"show": ["output", "confidence"]},
        "conditions.Hidden": {"show": ["self_explain"], "hide_classes": ["snow", "fire"]},
    }
    names = ["self_explain", "self_highlight", "reasoning", "Sure", "Hidden"]
    model = {"prompt": "{text}\nHow warm is it?"}
    study = build(*names, items=12, model=model, tables=conditions, questions=["simulatability"])
    run("study", "open", "tiny", "--json")
    seen = {}
    for number in range(6):
        pages = "".join(take_part(study, number=number))
        seen[study.annotators.latest("pk").seat.questionnaire.condition] = pages

    assert "It is hot, as it says &lt;b&gt;fire&lt;/b&gt;." in seen["self_explain"]
    assert seen["Hidden"].count("It is […], as it says &lt;b&gt;[…]&lt;/b&gt;.") == 12
    assert ("80%" in seen["Sure"], "It is hot" in seen["ne"]) == (True, False)
    assert ("is a trick." in seen["reasoning"], "Answer:" in seen["reasoning"]) == (True, False)
    for row in exported("responses.csv"):
        is_direct = row["model_output"] == tiny.LABELS.names[ROWS[int(row["item"]) - 1].label]
        assert is_direct == (row["condition"] != "reasoning")
    audits = {row["condition"]: row for row in exported("audits.csv")}
    assert [audits[name]["by_rule"] for name in ("self_explain", "Hidden")] == ["1.0", "0.5"]
    assert audits["Hidden"]["by_rule_names_shown"] == "1.0"

    run("study", "export", "tiny", "--out", (out := tmp_path / "out"), "--json")
    methods = (out / "methods.md").read_text()
    for stated in ["stand-in-1", "How warm is it?", "temperature 0", "error of 20.0%", "0 of 12"]:
        assert stated in methods
    imported = run("study", "import", out / "bundle.zip", "--slug=theirs", "--json")
    assert imported == [{"slug": "theirs", "reproduced": True}]
    replies = exported("model_replies.csv", "theirs")
    assert (replies, len(replies)) == (exported("model_replies.csv"), 5 * 12)
    assert replies[0]["prompt"].startswith(
        f"{ROWS[0].texts[0]}\nHow warm is it?\nOptions: Cold, Hot"
    )
    assert not any(b"127.0.0.1" in make() for make in files_of(study).values())


@pytest.mark.parametrize("method", ["self_explain", "self_highlight", "reasoning"])
def test_a_saved_models_explanations_can_be_brought_to_another_study(
    write, build_study, operators_endpoint, tmp_path, method
):
    run("model", "train", write(), "--out", (model := tmp_path / "model"), "--json")
    arguments = "explain", tmp_path / "rows.csv", "--model", model, "--method", method
    lines = run(*arguments)
    assert (run(*arguments), len(operators_endpoint.bodies)) == (lines, 3 * 12)
    (tmp_path / "said.jsonl").write_text("\n".join(map(json.dumps, lines)))
    build_study(
        items={"file": "rows.csv", "output": None},
        model={"kind": "external", "predictions": "said.jsonl"},
        **{"conditions.Said": {"file": "said.jsonl"}},
    )
    assert {row: card.model_output for row, card in cards("Said").items()}.items() < {
        (row, line["target"]) for row, line in enumerate(lines, 1)
    }


def test_a_reply_without_an_answer_is_counted_and_shown_but_never_scored(
    build, operators_endpoint, researcher
):
    failing(
        operators_endpoint,
        (about(1), FILTERED),
        (about(2), completion("It starts out Hot, but then", "length")),
        (about(3), "<i>Lukewarm</i>"),
        (about(4), "I'm sorry, but I can't help with that."),
        (about(5), "Why", completion("It is cold, as", "length")),
    )
    study = build("self_explain", items=8)
    assert (set(cards("ne")), study.model_accuracy) == (set(range(5, 13)), 1)
    assert "It is cold" not in str(cards("self_explain")[5].content)
    warnings = " ".join(study.cautions)
    assert "2 refused (rows 1, 4); 1 cut off (row 2); 1 unreadable (row 3)" in warnings
    assert "1 of 8 replies cannot be used: 1 cut off (row 5)" in warnings
    page = researcher.get("/studies/tiny/replies/?status=unreadable").text
    assert ("&lt;i&gt;Lukewarm" in page, "starts out Hot" in page) == (True, False)
    with pytest.raises(InputError, match=r"design\.items.* 2 refused \(rows 1, 4\)"):
        build(items=9)
    operators_endpoint.reply = weather_model
    build(items=9)
    assert 1 in cards("ne")


def test_an_item_whose_reasoning_is_cut_off_is_replaced_in_every_condition(
    build, operators_endpoint
):
    build()
    lost, *kept = cards("ne")
    failing(operators_endpoint, (about(lost), "step by step", completion("Hot, but", "length")))
    build("reasoning")
    assert set(cards("ne")) == set(cards("reasoning")) > set(kept)
    assert (lost in cards("ne"), len(cards("ne"))) == (False, 4)


def test_a_reply_is_paid_for_once_however_the_build_fails_or_changes(
    build, operators_endpoint, settings
):
    settings.LLM_TIMEOUT, bodies = 1, operators_endpoint.bodies
    failing(operators_endpoint, (about(7), HANG))
    with pytest.raises(InputError, match="did not answer within 1 s"):
        build("self_explain")
    assert not Job.objects.filter(state__in=Job.UNFINISHED).exists()
    settings.LLM_TIMEOUT, operators_endpoint.reply = 60, weather_model
    build("self_explain")
    build("self_explain", annotators=5, model={"max_tokens": 99})
    assert len(bodies) == 1 + len({str(body) for body in bodies}) == 1 + 12 + 12 + 4


def test_a_cut_off_reply_is_asked_again_only_with_a_higher_limit(build, operators_endpoint):
    operators_endpoint.reply = lambda body: (
        weather_model(body) if body["max_tokens"] > 10 else completion("<think>Hm", "length")
    )
    for _ in range(2):
        with pytest.raises(InputError, match=r"12 cut off .* raise model\.max_tokens"):
            build(model={"max_tokens": 10})
    assert len(operators_endpoint.bodies) == 12
    assert build(model={"max_tokens": 11}).model_accuracy == 1


def test_the_calls_are_counted_first_and_keep_to_the_cap(write, operators_endpoint, settings):
    path, bodies = write("self_explain"), operators_endpoint.bodies
    (estimate,) = run("study", "build", path, "--estimate", "--json")
    assert estimate["calls"] == 12 + 12 + 4
    settings.LLM_DAILY_CALLS = 27
    with pytest.raises(InputError, match=r"up to 28 new calls .* nothing was sent"):
        run("study", "build", path)
    assert bodies == []
    settings.LLM_DAILY_CALLS, settings.LLM_DAILY_TOKENS = 28, 4096 + 500
    with pytest.raises(InputError, match="could pass the endpoint's daily cap"):
        run("study", "build", path)
    assert EndpointUsage.objects.get().tokens == 50 * len(bodies) == 500
    settings.LLM_DAILY_TOKENS = 10**6
    call_command("study", "build", str(path), stdout=io.StringIO(), stderr=(log := io.StringIO()))
    assert "up to 18 new calls" in log.getvalue()
    assert EndpointUsage.objects.get().calls == len(bodies) == 28


def test_lime_finds_the_planted_word_through_the_endpoint(build):
    build("lime", items=2, tables={"explain.lime": {"samples": 30}})
    found = [each.content for each in Explanation.objects.all() if "fire" in each.texts[0]]
    assert found
    for each in found:
        assert max(zip(each["scores"], each["words"], strict=True))[1] == "fire"


def test_without_log_probabilities_what_needs_them_is_refused_early(build, operators_endpoint):
    operators_endpoint.reply = lambda body: weather_model(body | {"logprobs": False})
    with pytest.raises(InputError, match=r"no log-probabilities.* Leave out 'lime'"):
        build("lime", tables={"explain.lime": {"samples": 30}})
    assert len(operators_endpoint.bodies) == 4
    assert "no log-probabilities" in " ".join(build("self_explain").cautions)


def test_rows_without_a_confidence_are_not_drawn_and_the_methods_say_so(build, operators_endpoint):
    failing(operators_endpoint, (about(1), "Cold"), (about(3), "Cold"))
    study = build("Sure", tables={"conditions.Sure": {"show": ["output", "confidence"]}}, items=10)
    assert not {1, 3} & set(cards("Sure"))
    for text in (" ".join(study.cautions), files_of(study)["methods.md"]().decode()):
        assert "The 2 answered rows without a confidence could not be drawn" in text


@pytest.mark.parametrize("asked", ["Why", "step by step", "new versions"])
def test_a_build_that_the_endpoint_rejected_succeeds_once_it_is_mended(
    build, operators_endpoint, asked
):
    failing(operators_endpoint, (asked, (400, {"error": "The model is unloaded"})))
    with pytest.raises(InputError, match="The model is unloaded"):
        build("self_explain", "reasoning", **FOLLOW_UPS)
    operators_endpoint.reply = weather_model
    assert "refused" not in " ".join(build("self_explain", "reasoning", **FOLLOW_UPS).cautions)


def test_each_seeds_worked_examples_are_counted(write, operators_endpoint, tmp_path):
    (tmp_path / "shots.csv").write_text(tiny.table(tiny.examples(40)))
    path = write(model={"examples": 2}, tables={"train": {"file": "shots.csv", "label": "label"}})
    arguments = "model", "train", path, "--seeds=1,2", "--out", tmp_path / "model", "--json"
    (estimate,) = run(*arguments, "--estimate")
    run(*arguments)
    assert estimate["calls"] == len(operators_endpoint.bodies) == 2 * 24


def test_options_are_answered_by_letter_and_the_effect_of_their_order_is_reported(
    build, operators_endpoint, tmp_path
):
    with (tmp_path / "options.csv").open("w", newline="") as file:
        rows = [[f"Passage {n}", "Which?", f"ice {n}", "sun", "", "A"] for n in range(4)]
        csv.writer(file).writerows([["passage", "question", "A", "B", "C", "label"], *rows])
    operators_endpoint.reply = lambda body: "Option A fits." if "Why" in str(body) else "A"
    fields = {"Passage": "passage", "Question": "question"}
    items = {"file": "options.csv", "text": None, "output": None, "fields": fields}
    tables = {"labels": None, "items": items | {"options": ["A", "B", "C"]}}
    study = build("self_explain", model={"prompt": "{Question} {Passage}"}, tables=tables)
    asked = operators_endpoint.bodies[0]["messages"][0]["content"]
    assert asked.startswith("Which? Passage 0\nOptions:\nA. ice 0\nB. sun\nAnswer with the letter")
    assert "Option “ice 0” fits." in str(cards("self_explain")[1].content)
    assert "changed on 4 of 4 rows" in " ".join(study.cautions)


def test_worked_examples_come_first_and_are_never_items(build, operators_endpoint, tmp_path):
    (tmp_path / "shots.csv").write_text(tiny.table(tiny.examples(14)))
    train = {"train": {"file": "shots.csv", "label": "label"}}
    build(model={"examples": 2, "system": "Be brief."}, tables=train)
    system, *shots, _ = operators_endpoint.bodies[0]["messages"]
    assert system == {"role": "system", "content": "Be brief."}
    assert {each["content"] for each in shots[1::2]} == {"Cold", "Hot"}
    assert not any(about(row.row) in each["content"] for row in ROWS for each in shots)
    with pytest.raises(InputError, match=r"3 asked for, but \[train\] has 2"):
        build(model={"examples": 3}, tables=train)


def test_a_struck_follow_up_is_replaced_at_no_cost_and_the_others_stay(
    build, operators_endpoint, researcher
):
    def shown(study):
        return {each.id: each for each in study_follow_ups(study) if each.state == "shown"}

    before = shown(build("self_explain", **FOLLOW_UPS))
    assert {(e.output == "Hot") == ("fire" in e.text) for e in before.values()} == {True}
    (listed,) = run("study", "edits", "tiny", "--json")
    assert all(each["original"][0] in each["text"] for each in listed["follow_ups"])
    struck, *kept = before
    page = researcher.post("/studies/tiny/follow-ups/", {"strike": [struck, "<made up>"]}).text
    assert f"strike = [&quot;{struck}&quot;]" in page

    calls, edits = len(operators_endpoint.bodies), {"kind": "llm", "strike": [struck]}
    after = shown(study := build("self_explain", **FOLLOW_UPS | {"edits": edits}))
    assert (set(before) - set(after), len(after)) == ({struck}, len(kept) + 1)
    assert len(operators_endpoint.bodies) == calls
    assert b"We struck out 1 of those texts" in files_of(study)["methods.md"]()
    with pytest.raises(InputError, match="no follow-up has the id 'typo'"):
        build(**FOLLOW_UPS | {"edits": {"kind": "llm", "strike": ["typo"]}})


def test_follow_ups_can_be_written_from_the_models_explanation(build, operators_endpoint):
    edits = {"kind": "llm", "prompt": "Text: {text}\nGiven “{explanation}”, write new versions."}
    build(**FOLLOW_UPS | {"edits": edits})
    asked = [str(body) for body in operators_endpoint.bodies if "new versions" in str(body)]
    assert asked
    assert all("Given “It is " in prompt for prompt in asked)


def test_a_classifier_can_be_simulated_on_a_language_models_follow_ups(
    build_study, backbone, operators_endpoint
):
    study = build_study(
        backbone,
        model={"kind": "huggingface"},
        train=None,
        edits={"kind": "llm", "endpoint": True},
        design={"protocol": "counterfactual", "conditions": ["ne"]},
    )
    assert all("new versions" in str(body) for body in operators_endpoint.bodies)
    assert sum(each.state == "shown" for each in study_follow_ups(study)) == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": {"endpoint": "http://127.0.0.1:9/v1"}}, "Only the operator gives its address"),
        ({"model": {"endpoint_model": "dear"}}, "this server's endpoint has 'stand-in'"),
        ({"model": {"backbone": "a/b"}}, "give either backbone"),
        ({"model": {"prompt": "{txet}"}}, "no placeholder 'txet'. Did you mean 'text'"),
        ({"model": {"prompt": "Hot?"}}, "the model would never read it"),
        ({"model": {"examples": 2}}, r"\[train\]"),
        ({"conditions": ["ig"]}, "'ig'"),
        ({"conditions": ["pe"]}, "'pe'"),
        (FOLLOW_UPS | {"edits": {"kind": "llm", "tries": 2}}, "For follow-ups, set count"),
        (FOLLOW_UPS | {"edits": {"count": 2}}, 'Add kind = "llm"'),
    ],
)
def test_a_mistake_is_explained_before_any_call(write, operators_endpoint, changes, message):
    with pytest.raises(InputError, match=message):
        run("study", "build", write(**changes))
    assert operators_endpoint.bodies == []
