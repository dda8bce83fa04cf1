"""Every design goes through the researcher's pages, the exports, the audits and a bundle."""

import io
import re

import pytest

from apps.accounts.projects import project_get
from apps.annotate.quality import annotator_exclude
from apps.annotate.services import annotator_withdraw
from apps.pilots.prompts import prompts_of
from apps.pilots.services import pilot_get
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from apps.results.records import record_of
from apps.results.services import scores_store
from apps.studies.seats import seats_raise
from ml.errors import InputError
from tests.support.breakdowns import check_breakdown
from tests.support.commands import run
from tests.support.designs import CONDITIONS, DESIGNS, changes_for

pytestmark = pytest.mark.django_db

SAID = {
    "advice": ["answered each item alone", "relative self-reliance", "complementary"],
    "advice within": ["answered each item alone", "within subjects", "Williams"],
    "compare": ["side by side", "win rate against 50%"],
    "ratings": ["only the questions below", "How useful is this?"],
    "pointing": ["drawn at random, and boxed"],
    "annotation": ["the one that most people chose"],
    "stakes": ["told the right answer", "30 seconds", "bonus of 0.05", "0 came late"],
}


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.journey
def test_a_design_can_be_read_exported_and_reproduced(
    build_study, take_part, researcher, tmp_path, name
):
    study = build_study(**changes_for(tmp_path, name))
    names = set(files_of(study))
    assert researcher.get("/studies/tiny/").status_code == 200
    seats_raise(study, 4)
    for number in range(study.seats.count()):
        take_part(study, number=number)
    scores_store(study=study, analysis=record_of(study).analysis, revision=99, answers=999)
    files = {name: content() for name, content in files_of(study).items()}
    assert set(files) == names
    methods = files["methods.md"].decode()
    assert [words for words in SAID[name] if words not in methods] == []
    assert "None" not in methods + files["results.md"].decode()
    labels = re.findall(r"\\label\{(.*?)\}", files["results.tex"].decode())
    assert len(labels) == len(set(labels))

    copy, outcome = bundle_import(
        io.BytesIO(files["bundle.zip"]), project=project_get(), slug="copy"
    )
    assert outcome.is_same
    for table in (name for name in files_of(copy) if name.endswith((".csv", ".jsonl", ".tex"))):
        assert files_of(copy)[table]() == files[table], table

    person, item, cell = study.annotators.first(), study.items.first(), study.questionnaires.first()
    paths = ["", "audit/", "items/", f"items/{item.row}/", "annotators/", f"annotators/{person}/"]
    own = ["live/", "preview/", "pilots/"]
    own += [f"preview/{cell.question}/{cell.condition}/{page}/" for page in range(1, 7)]
    for path in [
        *(f"{s}/{p}" for s in ("tiny", "copy") for p in paths),
        *(f"tiny/{p}" for p in own),
    ]:
        response = researcher.get(f"/studies/{path}")
        assert response.status_code == 200, path
        assert "None" not in response.text, path

    annotator_exclude(person, reason="A pilot", by="researcher")
    annotator_withdraw(study.annotators.last())
    check_breakdown(study)


@pytest.mark.parametrize(
    ("name", "seats", "outcome"),
    [("advice", 4, "label"), ("compare", 2, "preference"), ("ratings", 4, "ratings")],
)
def test_power_understands_the_design(build_study, tmp_path, name, seats, outcome):
    build_study(**changes_for(tmp_path, name))
    for source in ("tiny", tmp_path / "study.toml"):
        (found,) = run("power", source, "--json", "--items", 60)
        assert (found["seats"], found["outcome"], found["change"]) == (
            seats,
            outcome,
            name == "advice",
        )
        assert 2 < found["annotators_needed"] < 200


def test_a_study_that_scores_and_rates_nothing_has_a_cost_and_no_power(build_study, tmp_path):
    build_study(**changes_for(tmp_path, "ratings", extras=["strategy"]))
    assert run("study", "audit", "tiny", "--json")[0]["warnings"] == []
    assert run("power", "tiny", "--json")[0]["outcome"] == "none"


def test_a_condition_in_which_nothing_is_asked_is_warned(build_study, tmp_path):
    changes = changes_for(tmp_path, "ratings", conditions=["ne", "Brief"], extras=["helpful"])
    (caution,) = build_study(**changes).cautions
    assert "'ne' shows none" in caution


@pytest.mark.parametrize("name", ["compare", "ratings"])
def test_score_says_that_it_cannot_read_opinions(build_study, take_part, exported, tmp_path, name):
    take_part(build_study(**changes_for(tmp_path, name)))
    exported("responses.csv")
    with pytest.raises(InputError, match="holds opinions"):
        run("score", tmp_path / "responses.csv")


def test_the_cost_includes_the_bonus(build_study, tmp_path):
    build_study(**changes_for(tmp_path, "stakes"))
    assert run("power", "tiny", "--json", "--rate", 0)[0]["cost"] == 4 * 4 * 0.05


@pytest.mark.parametrize(
    ("name", "warning"),
    [("advice", "which is too few for a useful interval"), ("compare", "due to length alone")],
)
def test_the_audit_warns_of_what_would_spoil_the_design(build_study, tmp_path, name, warning):
    build_study(**changes_for(tmp_path, name))
    warnings = run("study", "audit", "tiny", "--json")[0]["warnings"]
    assert [each for each in warnings if warning in each or "leaks the model" in each] == [
        warnings[-1]
    ]
    assert warning in warnings[-1]


def test_the_exports_carry_each_factor(build_study, take_part, exported, tmp_path):
    cells = {"Output": ("none", True), "Reason": ("long", False), "Brief": ("short", False)}
    changes = changes_for(tmp_path, "advice", conditions=["ne", *cells], extras=["confidence"])
    changes["conditions"] = {
        name: CONDITIONS[name] | {"factors": {"explanation": kind, "confidence": is_shown}}
        for name, (kind, is_shown) in cells.items()
    }
    changes["conditions"]["Brief"]["middle"] = "A *tutorial*."
    study = build_study(**changes)
    assert "2 × 3 = 6 cells, but only 3" in study.cautions[0]
    assert sum("<em>tutorial</em>" in "".join(take_part(study)) for _ in range(4)) == 1
    expected = {("ne", ""), *((name, kind) for name, (kind, _) in cells.items())}
    for sheet in ("responses", "scores", "reliance", "annotators", "items"):
        assert {(r["condition"], r["explanation"]) for r in exported(f"{sheet}.csv")} == expected
    assert {r["factor_confidence"] for r in exported("responses.csv")} == {"", "true", "false"}
    assert {(r["b"], r["b_explanation"]) for r in exported("comparisons.csv")} == expected - {
        ("ne", "")
    }
    assert "explanation (long, none or short)" in files_of(study)["methods.md"]().decode()


def test_one_stage_of_advice_is_set_against_people_with_no_explanation(
    build_study, finish, exported, tmp_path
):
    study = build_study(**changes_for(tmp_path, "stakes", items=8))
    finish(study), finish(study, "?newcomer")
    (row,) = exported("complementarity.csv")
    assert (row["condition"], row["people_alone"], row["model_alone"]) == ("Output", "0.5", "0.5")


def test_a_pilot_reads_both_stages_without_the_feedback_and_refuses_opinions(build_study, tmp_path):
    study = build_study(**changes_for(tmp_path, "advice", conditions=["Reason"], feedback="each"))
    prompts = list(prompts_of(study))
    assert [(p.phase, p.prompt.count("longer account")) for p in prompts] == [
        *[("before", 0)] * 4,
        *[("after", 1)] * 4,
    ]
    compared = build_study(slug="other", **changes_for(tmp_path, "compare"))
    with pytest.raises(InputError, match="answers only with labels"):
        pilot_get(compared, "any", at_endpoint=False)


def test_a_lone_condition_of_advice_has_the_power_of_its_change(build_study, tmp_path):
    found = []
    for conditions in (["Reason"], ["ne", "Reason"]):
        build_study(opened=False, **changes_for(tmp_path, "advice", conditions=conditions))
        found += run("power", "tiny", "--json", "--items", 40)
    assert found[0]["annotators_needed"] < found[1]["annotators_needed"]
