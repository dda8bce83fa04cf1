import html
import re

import pytest

from apps.accounts.keys import token_create
from apps.annotate.models import Annotator
from apps.jobs.models import Job
from apps.pilots.models import Pilot
from apps.pilots.prompts import prompts_of
from apps.results.exports import files_of
from apps.studies.models import Card
from ml.errors import InputError
from tests.support import tiny
from tests.support.commands import run
from tests.support.endpoint import FILTERED, completion
from tests.support.people import member
from tests.support.protocols import DESIGNS, REASONS, changes_for
from tests.support.scripted import read_csv
from tests.support.working import do_jobs

pytestmark = [pytest.mark.django_db, pytest.mark.journey]


def by_the_weather(body):
    """It knows the planted word once it is told to look for it, and a placebo confuses it."""
    prompt = body["messages"][0]["content"]
    text = re.sub(r"\[[^]]*\]\(removed\)", "", re.findall("[Tt]ext: (.*)", prompt)[-1])
    if REASONS["placebo"] in prompt:
        return "=Cold or <b>Hot</b>\0"
    return "Hot." if REASONS["useful"] in prompt and "fire" in text else "cold"


@pytest.fixture
def server(operators_endpoint):
    operators_endpoint.reply = by_the_weather
    return operators_endpoint


@pytest.fixture
def build(build_study, tmp_path):
    def build(name="forward", tables=(), **design):
        return build_study(**changes_for(tmp_path, name, **design) | dict(tables))

    return build


def test_a_pilot_reports_by_condition_and_leaves_the_human_tables_alone(
    server, build, finish, tmp_path
):
    finish(study := build(conditions=["ne", *REASONS], items=8, sampling="balanced"))

    def exports():
        return {name: make() for name, make in files_of(study).items() if name.endswith("csv")}

    before = exports()
    (facts,) = run("study", "pilot", "tiny", "--endpoint", "--out", tmp_path / "out", "--json")
    assert (facts["answered_by"], facts["model"]) == ("language model", "stand-in")
    assert [(s["condition"], s["replication"], s["unparsed"]) for s in facts["scores"]] == [
        ("ne", 0.5, 0),
        ("useful", 1, 0),
        ("placebo", None, 8),
    ]
    assert {(s["by_rule"], s["by_answering_correctly"]) for s in facts["scores"]} == {(0.5, 0.5)}
    assert (exports(), Annotator.objects.count()) == (before, 1)

    replies = read_csv(tmp_path / "out/model_pilot_replies.csv")
    assert {(row["answered_by"], row["reply"]) for row in replies if not row["choice"]} == {
        ("language model", "'=Cold or <b>Hot</b>")
    }
    with pytest.raises(InputError, match="no column 'annotator'"):
        run("score", tmp_path / "out/model_pilot_replies.csv")


@pytest.mark.parametrize("name", DESIGNS)
def test_a_pilot_takes_every_item_of_every_protocol(server, build, name):
    study = build(name, {"practice": {"items": 1}}, annotators=2)
    (facts,) = run("study", "pilot", "tiny", "--endpoint", "--json")
    scores = {(s["condition"], s["phase"]): s for s in facts["scores"]}
    assert {score["items"] for score in scores.values()} == {study.protocol.pool}
    assert scores["useful", "after" * (name == "learn_test")]["replication"] == 1
    if name == "learn_test":
        assert scores["useful", "before"]["commonest_choice"] == 1
        assert len(server.bodies) == 3 * 4


def test_a_prompt_has_the_words_of_its_page_and_no_secret(
    client, build_study, backbone, begin, answer
):
    conditions = ["ne", "pe_output", "gb"]
    study = build_study(backbone, design={"questions": ["accuracy"], "conditions": conditions})
    prompts = {asked.card_id: asked.prompt for asked in prompts_of(study)}
    for _ in conditions:
        page = client.get(begin(study)).text
        card_id = Annotator.objects.latest("pk").trials.first().card_id
        unmarked = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", prompts[card_id])
        main = re.sub('<ul class="key".*?</ul>', "", page[page.index("</progress>") :])
        parts = re.findall(r"<(?:p|legend|h2)\b.*?>(.*?)</(?:p|legend|h2)>", main, re.S)
        assert len(parts) >= 5
        assert all(html.unescape(re.sub("<.*?>", "", part)) in unmarked for part in parts)
        for said, word in re.findall('data-said="(.*?)".*?>(.*?)<', main):
            assert f"[{word}]({said})" in prompts[card_id]
    study.items.update(gold=0, model_output=0)
    Card.objects.update(model_output=0)
    assert {asked.card_id: asked.prompt for asked in prompts_of(study)} == prompts


def test_a_failed_pilot_resumes_without_asking_twice(server, build, settings):
    settings.LLM_CONCURRENCY = 1
    build(items=20)
    server.reply = lambda body: (403, {}) if len(server.bodies) == 31 else "Hot"
    with pytest.raises(InputError, match="answered 403"):
        run("study", "pilot", "tiny", "--endpoint")
    assert not Job.objects.filter(state__in=Job.UNFINISHED).exists()
    for _ in range(2):
        run("study", "pilot", "tiny", "--endpoint", "--json")
    assert len(server.bodies) == 40 + 1
    run("study", "pilot", "tiny", "--endpoint", "--afresh", "--json")
    assert len(server.bodies) == 81


def test_refused_and_cut_off_replies_are_counted_and_can_be_asked_again(
    researcher, server, build, settings
):
    build(conditions=["ne"])
    sent = iter([FILTERED, completion("It starts out Hot, but then", "length"), "Hot", "Hot"])
    server.reply = lambda body: next(sent, "Cold")
    (facts,) = run("study", "pilot", "tiny", "--endpoint", "--json")
    (score,) = facts["scores"]
    assert (score["refused"], score["cut_off"], score["commonest_choice"]) == (1, 1, 1)
    address = f"/studies/tiny/pilots/{Pilot.objects.get().pk}/"
    page = researcher.get(address).text
    assert all(text in page for text in ["was filtered", "starts out Hot", "up to 1 new call"])
    for calls in (5, 6):
        researcher.post(address, {"action": "again"})
        do_jobs()
        assert len(server.bodies) == calls
        settings.LLM_REPLY_TOKENS *= 2
    assert "Run again" not in researcher.get(address).text


def test_a_failure_is_shown_at_once_with_a_button_to_run_again(researcher, server, build):
    build(items=20, conditions=["ne", *REASONS])
    server.reply = lambda body: (404, {"error": "No such model"})
    address = researcher.post("/studies/tiny/pilots/", {"action": "endpoint"}).url
    do_jobs()
    page = researcher.get(address).text
    assert ("No such model" in page, "Run again" in page, len(server.bodies)) == (True, True, 1)
    server.reply = by_the_weather
    researcher.post(address, {"action": "again"})
    do_jobs()
    assert "model_pilot_replies.csv" in researcher.get(address).text


def test_a_local_models_nonsense_is_counted_and_its_folder_is_not_named(build, tmp_path):
    build(conditions=["ne"])
    folder = tiny.save_language_model(tmp_path / "writer", "CausalLM", "gpt2")
    (facts,) = run("study", "pilot", "tiny", "--model", folder, "--json")
    assert (facts["model"], facts["unparsed"], facts["scores"][0]["too_long"]) == ("writer", 4, 0)
    for arguments, message in [(["--model", "./x"], "no folder"), (["--endpoint"], "LLM_URL")]:
        with pytest.raises(InputError, match=message):
            run("study", "pilot", "tiny", *arguments)
    assert Pilot.objects.count() == 1


def test_the_pages_run_it_as_a_job_with_the_operators_model_and_never_a_path(
    researcher, server, build
):
    build(conditions=["useful", "placebo"])
    refused = researcher.post("/studies/tiny/pilots/", {"model": "/etc", "action": "local"})
    assert "should be a Hub name" in refused.text
    address = researcher.post("/studies/tiny/pilots/", {"model": "dear", "action": "endpoint"}).url
    assert ("Preparing" in researcher.get(address).text, server.bodies) == (True, [])
    researcher.post(address, {"action": "stop"})
    assert "This pilot has not finished" in researcher.get(address).text

    headers = {"Authorization": f"Bearer {token_create(member('other'), 't')}"}
    route = "/api/v1/studies/tiny/pilots"
    researcher.post(route, {"at_endpoint": True}, content_type="application/json", headers=headers)
    do_jobs()
    assert {body["model"] for body in server.bodies} == {"stand-in"}
    assert researcher.get(route, headers=headers).json()[0]["scores"][1]["unparsed"] == 4
    page = researcher.get(address).text
    assert "Not people’s answers" in page
    assert "=Cold or &lt;b&gt;Hot" in page
    researcher.post(address, {"action": "delete"})
    assert not Pilot.objects.exists()


def test_building_again_before_opening_drops_the_pilot_of_the_old_design(server, build):
    build(tables={"opened": False})
    run("study", "pilot", "tiny", "--endpoint", "--json")
    assert build(items=6).pilots.count() == Pilot.objects.count() == 0
