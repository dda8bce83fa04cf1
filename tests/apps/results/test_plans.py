"""An analysis plan: frozen on opening, registered, looked at, amended and reported."""

import hashlib
import io
import re
import zipfile

import pytest

from apps.accounts.models import Role
from apps.accounts.projects import project_get
from apps.annotate.models import Annotator
from apps.annotate.quality import annotator_exclude, annotator_include
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from apps.results.records import source_get
from apps.studies.seats import seats_raise
from apps.studies.services import study_open, study_set_admission
from ml.errors import InputError
from tests.support import tiny
from tests.support.commands import run
from tests.support.people import member
from tests.support.protocols import REASONS, changes_for, output_of
from tests.support.working import do_jobs

pytestmark = pytest.mark.django_db

PRIMARY = {"primary": ["useful - ne"], "hypotheses": ["Reasons *help* & 100% of it."]}
SKILL = {
    "name": "skill",
    "kind": "choice",
    "when": "start",
    "question": "?",
    "choices": ["Lo", "Hi"],
}


@pytest.fixture
def build(build_study, tmp_path):
    def build(analysis=PRIMARY, *, opened=True, checks=None, **design):
        changes = changes_for(tmp_path, "forward", **design)
        checks = checks or {"min_seconds": 0}
        return build_study(opened=opened, analysis=analysis, checks=checks, **changes)

    return build


@pytest.fixture
def come(take_part):
    """People take part. With the useful reason they are right, and otherwise as `plain` says."""

    def come(study, count, *, plain=lambda output: 1 - output):
        def fill(page):
            if not (text := re.search(r'<p class="text".*?>(.*?)</p>', page)):
                return {}
            output = output_of(text[1])
            return {"answer": output if REASONS["useful"] in page else plain(output)}

        for number in range(count):
            take_part(study, fill, number // 2)
        do_jobs()
        study.refresh_from_db()

    return come


def text_of(name, slug="tiny"):
    return files_of(source_get(slug))[name]().decode()


def assert_reproduced():
    bundle = files_of(source_get("tiny"))["bundle.zip"]()
    assert bundle_import(io.BytesIO(bundle), project=project_get(), slug="copy")[1].is_same
    for name in ("methods.md", "results.md"):
        assert text_of(name, "copy") == text_of(name)


@pytest.mark.parametrize(
    ("analysis", "error"),
    [
        ({"primary": "usefull - ne"}, "analysis.primary: 'usefull' is not a condition. Did you"),
        ({"primary": "placebo - ne"}, "'placebo' is not a condition"),
        ({"primary": "helpful: useful - ne"}, "is never asked for that rating"),
        ({"equivalence": 5}, "analysis.equivalence: should be a share, such as 0.05"),
        ({"looks": [0.8, 0.5]}, "analysis.looks: should be a number of analyses"),
        ({"looks": [0.5, 20]}, "analysis.looks: should be a number of analyses"),
        ({"looks": 5}, "analysis.looks: with 4 people in each group"),
        ({"looks": [2, 9]}, "analysis.looks: with 4 people in each group"),
        ({"by": "skil"}, "analysis.by: 'skil' is no choice or rating .* Did you mean 'skill'"),
        ({"spending": "pocok"}, "analysis.spending: 'pocok' is unknown"),
    ],
)
def test_a_plan_that_cannot_be_followed_is_refused_before_the_build(build, analysis, error):
    with pytest.raises(InputError, match=error):
        build(analysis, annotators=4, extras=[SKILL, "helpful"])


def test_the_registered_hash_is_the_one_that_opening_freezes(build, tmp_path, come):
    def registered():
        (written,) = run("study", "prereg", "tiny", "--out", tmp_path / "out", "--json")
        assert str(tmp_path / "out/ethics/summary.md") in written["files"]
        digest = hashlib.sha256((tmp_path / "out/frozen.json").read_bytes()).hexdigest()
        text = (tmp_path / "out/preregistration.md").read_text()
        assert digest in text
        return digest, text

    build(opened=False)
    first, text = registered()
    assert "1. Reasons \\*help\\* \\& 100% of it." in text
    assert "The primary comparison is useful − NE, on replication." in text
    assert "No one had joined" in text
    build(PRIMARY | {"weight": "answers"}, opened=False)
    assert registered()[0] != first
    study = build(opened=False)
    assert registered()[0] == first
    study_open(study)
    come(study, 1)
    seats_raise(study, 3)
    again, text = registered()
    assert again == first == study.frozen_hash
    assert "1 person had joined" in text
    assert first[:16] in text_of("methods.md")
    with pytest.raises(InputError, match="already open"):
        build({"primary": ["ne - useful"]})


def test_every_departure_is_stated_and_travels_in_the_bundle(build, come, exported, researcher):
    study = build(annotators=2, conditions=["ne", "useful", "placebo"], extras=[SKILL])
    come(study, 6)
    assert "We did not depart" in text_of("methods.md")
    amend = ["study", "amend", "tiny", "--json", "--reason", "A <b>reviewer</b> asked"]
    changes = ["--primary", "useful - placebo", "--equivalence", "5", "--by", "skill"]
    assert [run(*amend, *changes)[0]["changed"] for _ in range(2)] == [True, False]
    with pytest.raises(InputError, match="'nee' is not a condition"):
        run(*amend, "--primary", "useful - nee")
    annotator_exclude(study.annotators.first(), reason="A bot", by="someone")
    seats_raise(study, 3)
    study_set_admission(study, "closed")

    primary = [r for r in exported("comparisons.csv") if r["role"] == "primary"]
    assert [(r["a"], r["b"], r["margin"]) for r in primary] == [("placebo", "useful", "0.05")]
    methods = text_of("methods.md")
    stated = "when 6 people had finished, we changed the primary comparisons from “useful - ne” to"
    for words in [stated, "raised the seats in each group from 2 to 3", "excluded 1 person by our"]:
        assert words in methods
    assert "ended with 1 person in its smallest group" in methods
    assert stated in text_of("results.md")
    assert "Replication by skill" in text_of("results.md")
    assert 'primary = [\n    "useful - ne",' in text_of("study.toml")
    for path in ("", "plan/"):
        assert "A &lt;b&gt;reviewer" in researcher.get(f"/studies/tiny/{path}").text
    assert_reproduced()
    run("study", "amend", "tiny", "--json", "--correct", 1, "--reason", "Better words")
    assert ("Better words" in text_of("methods.md"), "reviewer" in text_of("methods.md")) == (1, 0)
    with pytest.raises(InputError, match="not both"):
        run(*amend, "--by", "skill", "--without", "by")


def test_the_plan_page_amends_only_what_its_editor_changed(build, researcher, client):
    study, address = build(opened=False), "/studies/tiny/plan/"
    form = {"primary": "useful - ne", "weight": "answers", "reason": "Unequal counts"}
    form |= {"initial-primary": "useful - ne", "initial-weight": "people"}
    assert "is not open yet" in researcher.post(address, form).context["form"].errors["__all__"][0]
    study_open(study)
    run("study", "amend", "tiny", "--json", "--without", "primary", "--reason", "Meanwhile")
    assert researcher.post(address, form).status_code == 302
    assert [(a.settings["primary"], a.settings["weight"]) for a in study.amendments.all()] == [
        ([], "people"),
        ([], "answers"),
    ]
    pack = b"".join(researcher.get(f"{address}preregistration.zip?gain=5&rate=9").streaming_content)
    assert "ethics/summary.md" in zipfile.ZipFile(io.BytesIO(pack)).namelist()
    assert researcher.get(f"{address}preregistration.zip?gain=x").url == address
    client.force_login(member("viewer", Role.VIEWER))
    assert client.post(address, form).status_code == 403


@pytest.mark.journey
def test_a_clear_effect_at_a_look_pauses_recruiting(build, come, exported, researcher, client):
    study = build(PRIMARY | {"looks": [4, 5]}, annotators=6, items=12)
    come(study, 7)
    assert (study.state, study.looks.count()) == ("open", 0)
    so_far = next(r for r in exported("comparisons.csv") if r["role"] == "primary")
    assert (so_far["p_holm"], so_far["verdict"]) == ("", "not final")
    come(study, 1)
    (look,) = exported("looks.csv")
    assert (look["annotators"], look["decision"], study.state) == ("4", "clear effect", "paused")
    assert float(look["p"]) < float(look["p_holm"]) < 0.05
    assert "<form" not in client.get(study.join_path + "?newcomer").text
    assert "paused at interim look 1" in researcher.get("/studies/tiny/live/").text
    primary = next(r for r in exported("comparisons.csv") if r["role"] == "primary")
    assert (primary["p_holm"], primary["verdict"]) == (look["p_holm"], "b is higher")
    assert "We did not depart" in text_of("methods.md")
    assert "boundary for a clear effect, so we stopped recruiting" in text_of("methods.md")

    study_set_admission(study, "open")
    come(study, 4)
    assert (study.state, study.looks.count()) == ("open", 2)
    assert "went on recruiting after look 1" in text_of("methods.md")
    assert exported("looks.csv")[0] == look
    assert_reproduced()


@pytest.mark.parametrize(
    ("keys", "decision", "state"),
    [
        ({}, "futile", "paused"),
        ({"futility": False}, "undecided", "open"),
        ({"equivalence": 0.9}, "equivalent", "paused"),
    ],
)
def test_a_look_with_no_difference(build, come, exported, keys, decision, state):
    study = build({"looks": [0.75]} | keys, annotators=4, items=6)
    come(study, 6, plain=lambda output: output)
    assert ([r["decision"] for r in exported("looks.csv")], study.state) == ([decision], state)


def test_a_look_that_no_worker_took_in_time_is_a_departure(build, take_part):
    study = build({"looks": [2]}, annotators=3)
    for number in range(6):
        take_part(study, number=number)
    assert "Look 1 was not taken when it came due" in text_of("results.md")
    do_jobs()
    assert "Look 1 was taken late" in text_of("methods.md")
    assert "so we stopped" not in text_of("methods.md")


def test_closing_a_sequential_study_makes_its_verdict_final(build, come, researcher):
    def verdict():
        researcher.get("/studies/tiny/")
        do_jobs()
        return researcher.get("/studies/tiny/").context["tables"][1].rows[0][-1].main

    come(study := build({"looks": 2}, annotators=20), 4)
    assert verdict() == "not final"
    study_set_admission(study, "closed")
    assert verdict() == "no clear difference"
    assert "p-values are valid only if that did not depend" in text_of("results.md")


def test_a_primary_rating_counts_before_anyone_gives_it_and_has_no_power(build, come, exported):
    trust = {"name": "trust", "when": "end", "question": "?", "required": False}
    build({"primary": ["useful - ne", "trust: useful - ne"]}, extras=[trust])
    (row,) = exported("rating_comparisons.csv")
    assert (row["role"], row["verdict"]) == ("primary", "cannot tell")
    assert 'c("simulatability", "trust", "ne", "useful")' in text_of("analysis.R")
    (found,) = run("power", "tiny", "--cheapest", "--gain", 0.3, "--json")
    assert (found["other_outcomes"], found["cheapest"]["design"]["protocol"]) == (
        ["trust"],
        "forward",
    )


def test_a_rehearsal_takes_the_looks_and_stops_where_the_study_would(build, exported):
    build(PRIMARY | {"looks": 2}, annotators=20, items=20)
    (copy,) = run("study", "rehearse", "tiny", "--gain", "useful=0.6", "--json")
    assert [row["decision"] for row in exported("looks.csv", copy["slug"])] == ["clear effect"]
    assert [row["annotators"] for row in exported("scores.csv", copy["slug"])] == ["10", "10"]
    assert "We did not depart" in text_of("methods.md", copy["slug"])


def test_results_come_with_and_without_flagged_people(build, come, exported, researcher):
    study = build({}, annotators=3)
    come(study, 6)
    assert "flagged" not in text_of("results.md") + text_of("methods.md")
    flagged = study.annotators.filter(seat__questionnaire__condition="ne").first()
    Annotator.objects.filter(pk=flagged.pk).update(flags=["speeding", "pasting"])
    run("study", "amend", "tiny", "--json", "--reason", "So that it is scored again")
    researcher.get("/studies/tiny/")
    do_jobs()
    for name, people in [("scores.csv", "33"), ("scores_unflagged.csv", "23")]:
        assert "".join(row["annotators"] for row in exported(name)) == people
    said = "Of the 6 people whose answers are scored, 1 was flagged and kept: 1 for a median of"
    for text in (
        *map(text_of, ["methods.md", "results.tex"]),
        researcher.get("/studies/tiny/").text,
    ):
        assert said in text
    assert "with and without flagged annotators" in text_of("results.md")
    without = researcher.get("/studies/tiny/?flagged=without").context["tables"][0]
    assert [row[-2].main for row in without.rows] == ["2", "3"]


def test_any_answer_about_a_person_can_split_the_results(build, come, exported, researcher):
    trust = {"name": "trust", "when": "end", "question": "?"}
    study = build({}, annotators=4, extras=[SKILL, trust])
    come(study, 8)
    rows = [row for row in exported("subgroups.csv") if row["metric"] == "replication"]
    for by in ("skill", "trust"):
        assert sum(int(row["annotators"]) for row in rows if row["by"] == by) == 8
    assert {row["group"] for row in rows if row["by"] == "skill"} == {"Lo", "Hi"}
    assert "by skill" not in text_of("results.md")
    page = researcher.get("/studies/tiny/subgroups/?by=trust").text
    assert "Replication by trust" in page
    assert "not in the analysis plan" in page


def test_the_methods_say_when_a_rule_was_overridden_and_when_seats_were_raised(build, come):
    study = build({}, opened=False, checks={"min_seconds": 60, "exclude": ["speeding"]})
    seats_raise(study, 2)
    study_open(study)
    come(study, 2)
    assert "2 people by a rule fixed before" in text_of("methods.md")
    annotator_include(study.annotators.first(), by="someone")
    methods = text_of("methods.md")
    assert "We planned for 2 people" in methods
    assert "We manually reinstated 1 person" in methods
    assert "raised" not in methods
    assert "fixed before" not in methods


def test_reviewers_get_only_the_reasons_that_stand_and_those_can_be_changed(
    build, come, researcher
):
    come(study := build({}), 2)
    first, second = study.annotators.all()
    for person in (first, second):
        annotator_exclude(person, reason="My rude note", by="someone")
    annotator_include(first, by="someone")
    researcher.get("/studies/tiny/")
    do_jobs()
    with pytest.raises(InputError, match="is not excluded"):
        run("study", "reason", "tiny", first, "--reason", "x", "--json")
    researcher.post(f"/studies/tiny/live/{second}/", {"action": "reason", "reason": "A duplicate"})
    bundle = zipfile.ZipFile(io.BytesIO(files_of(study)["bundle.zip"]()))
    everything = b"".join(map(bundle.read, bundle.namelist()))
    assert (b"rude" in everything, b"A duplicate" in everything) == (False, True)
    assert "rude" in text_of("exclusions.csv")
    researcher.get("/studies/tiny/")
    do_jobs()
    assert "A duplicate" in researcher.get("/studies/tiny/").text


@pytest.mark.parametrize(("question", "leaks"), [("simulatability", True), ("accuracy", False)])
def test_a_leak_is_stated_in_every_report_unless_the_output_is_the_treatment(
    build_study, question, leaks
):
    design = {"questions": [question], "conditions": ["ne", "Told"], "items": 8}
    build_study(conditions={"Told": {"show": ["output"]}}, design=design)
    for name in ("results.tex", "results.md", "methods.md", "methods.tex"):
        assert ("output can be inferred without reading the item" in text_of(name)) == leaks
    warnings = run("study", "audit", "tiny", "--json")[0]["warnings"]
    assert any("leaks the model" in warning for warning in warnings) == leaks


def test_people_who_were_screened_out_or_withdrew_are_not_called_incomplete(
    build_study, client, begin, answer, exported
):
    study = build_study(checks={"comprehension": [tiny.COMPREHENSION]}, design={"annotators": 3})
    answer(begin(study), 0, 0)
    client.post(begin(study) + "withdraw/")
    begin(study)
    rows = exported("annotators.csv")
    assert [row["exclusion"] for row in rows] == ["screened out", "withdrawn", "incomplete"]
