"""The faithfulness of marked words, and their agreement with rationales, from build to bundle."""

import json
import re
from dataclasses import replace

import pytest
from django.utils.html import escape

from apps.classifiers.models import StoredFaithfulness
from apps.fieldwork.checklist import launch_checklist
from apps.jobs.models import Job
from apps.results.exports import files_of
from apps.results.setups import study_setup
from apps.studies.models import Card
from ml.results.word_audits import faithfulness_audits, faithfulness_findings
from tests.support import tiny
from tests.support.commands import run

ITEMS = {"file": "marked.csv", "rationale": "rationale"}
DESIGN = {"items": 12, "questions": ["simulatability"]}
FLAGS = {"show": [{"block": "spans", "column": "rationale"}]}


@pytest.fixture
def marked_files(db, tmp_path):
    """Twelve items whose rationale is the planted word. The first has the wrong gold label."""
    rows, files = ["text,label,predicted,rationale,tagged"], {"good": [], "bad": []}
    for e in tiny.examples(12, seed=3):
        (text,), keyword = e.texts, tiny.KEYWORDS[e.label]
        flags = [int(word == keyword) for word in text.split()]
        tagged = text.replace(keyword, f"<span class={e.label}>{keyword}</span>")
        gold = e.label ^ (e.row == 1)
        rows.append(f"{text},{gold},{e.label},{' '.join(map(str, flags))},{tagged}")
        files["good"].append(json.dumps({"scores": flags}))
        files["bad"].append(json.dumps({"scores": [-f - at / 100 for at, f in enumerate(flags)]}))
    (tmp_path / "marked.csv").write_text("\n".join(rows))
    for name, lines in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))


def test_uploaded_words_get_both_measures_and_unfaithful_ones_a_warning(
    marked_files, build_study, backbone, researcher, tmp_path, exported
):
    conditions = {
        "good": {"file": "good.jsonl"},
        "bad": {"file": "bad.jsonl"},
        "flags": FLAGS,
        "tags": {"show": [{"block": "classes", "column": "tagged"}]},
        "other": {"file": "good.jsonl", "output": "predicted"},
    }
    changes = {
        "model": {"kind": "huggingface"},
        "items": ITEMS,
        "conditions": conditions,
        "design": DESIGN | {"conditions": ["ne", "lime", *conditions]},
    }
    study = build_study(backbone, opened=False, **changes)
    (audit,) = run("study", "audit", "tiny", "--json")
    verdicts = {each["condition"]: each["verdict"] for each in audit["faithfulness"]}
    assert verdicts == dict.fromkeys(["lime", "good", "flags", "tags"], "better") | {
        "bad": "no_better"
    }
    (warning,) = (each for each in audit["warnings"] if "random words" in each)
    assert warning.startswith("bad is no more faithful than random words.")
    chance = {
        row["condition"]: row["random"]
        for row in exported("faithfulness.csv")
        if row["measure"] == "sufficiency"
    }
    assert float(chance["good"]) == pytest.approx(float(chance["lime"]), abs=1e-5)

    agreement = {(r["condition"], r["measure"]): r for r in audit["rationale_agreement"]}
    assert {row["items"] for row in agreement.values()} == {11}
    assert {key for key, row in agreement.items() if row["score"] == 1} == {
        *((name, "average_precision") for name in ("good", "flags", "tags", "other")),
        *((name, "f1") for name in ("flags", "tags")),
    }
    assert agreement["lime", "average_precision"]["difference_low"] > 0
    assert agreement["bad", "average_precision"]["difference_high"] < 0

    page = researcher.get("/studies/tiny/audit/").text
    assert escape(warning) in page
    assert "The faithfulness of other was not measured." in page
    results = researcher.get("/studies/tiny/").text
    assert "Agreement with rationales" in results
    assert re.findall(">(Chance for .*?)<", results) == ["Chance for flags", "Chance for tags"]
    (entry,) = (each for each in launch_checklist(study) if each.title == "Faithfulness")
    assert (entry.state, entry.text[:7]) == ("not ready", "In bad,")

    (tmp_path / "bundle.zip").write_bytes(files_of(study)["bundle.zip"]())
    run("study", "import", tmp_path / "bundle.zip", "--slug", "copy", "--json")
    assert run("study", "audit", "copy", "--json") == [audit | {"slug": "copy"}]
    assert len(exported("rationale_agreement.csv", "copy")) == len(agreement)

    # Only what a job did not finish is measured again.
    Job.objects.all().delete()
    StoredFaithfulness.objects.earliest("pk").delete()
    rebuilt = build_study(backbone, title="Again", **changes)
    assert list(Job.objects.values_list("kind", flat=True)) == ["measure_faithfulness"]
    assert len(study_setup(rebuilt).faithfulness) == 2 * len(verdicts)

    # Format 1 stored a method's faithfulness only with its explanation.
    Card.objects.update(measures=None)
    assert [a.condition for a in faithfulness_audits(study_setup(rebuilt))] == ["lime"]


def test_agreement_needs_no_model_that_can_be_run(marked_files, build_study):
    study = build_study(items=ITEMS, conditions={"good": {"file": "good.jsonl"}}, design=DESIGN)
    setup = study_setup(study)
    assert [(r.condition, r.items, r.score) for r in setup.rationale_agreement] == [("good", 11, 1)]
    assert setup.faithfulness == []
    assert "Faithfulness" not in [entry.title for entry in launch_checklist(study)]


def test_measuring_makes_no_call_to_the_endpoint(marked_files, build_study, operators_endpoint):
    model = {"kind": "llm", "backbone": None, "endpoint": True, "order_rows": 0}
    design = DESIGN | {"conditions": ["flags"]}
    study = build_study(
        model=model, items=ITEMS | {"output": None}, conditions={"flags": FLAGS}, design=design
    )
    assert len(operators_endpoint.bodies) == 12
    (finding,) = faithfulness_findings(setup := study_setup(study))
    assert (finding.is_warning, "at the endpoint" in finding.words) == (False, True)
    assert [row.score for row in setup.rationale_agreement] == [1, 1]


def test_the_placebo_is_listed_but_never_warned_of(db, build_study, backbone):
    study = build_study(
        backbone,
        model={"kind": "huggingface"},
        conditions={"control": {"method": "random_words"}},
        design={"conditions": ["control"], "items": 1},
    )
    setup = study_setup(study)
    assert [audit.verdict for audit in faithfulness_audits(setup)] == ["placebo"]
    assert faithfulness_findings(setup) == []
    (finding,) = faithfulness_findings(replace(setup, placebos=[]))
    assert finding.words.startswith("There are too few items to tell whether control is more")
