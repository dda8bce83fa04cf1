import hashlib
import io
import json
import zipfile

import pytest

from apps.annotate.quality import annotator_exclude
from apps.annotate.services import annotator_withdraw, comment_record
from apps.jobs.models import Queue
from apps.jobs.running import jobs_run_queued
from apps.results.exports import files_of
from apps.results.records import source_get
from apps.studies.models import ImportedStudy
from ml.errors import InputError
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny
from tests.support.commands import run
from tests.support.scripted import read_csv

pytestmark = pytest.mark.django_db

LABELS = {"0": "=50% & <b>", "1": "Hot"}
DESIGN = {"questions": ["simulatability"], "items": 8, "annotators": 2}


def text(name, slug="tiny"):
    return files_of(source_get(slug))[name]().decode()


@pytest.fixture
def small(build_study, finish):
    study = build_study(labels=LABELS, design=DESIGN, recruiting={"completion_code": "PAYME"})
    annotator_exclude(person := finish(study, "?id=PERSON1"), reason="My tester", by="adalovelace")
    comment_record(person, "I am Grace")
    finish(study, answer=1)
    return study


@pytest.fixture
def bundle(small):
    return files_of(small)["bundle.zip"]()


def members(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(files, path, *, rehash=False):
    if rehash:
        manifest = json.loads(files["manifest.json"])
        manifest["files"] = {n: hashlib.sha256(files[n]).hexdigest() for n in manifest["files"]}
        files = files | {"manifest.json": json.dumps(manifest)}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(f"unzipped/{name}", content)
    return path


@pytest.mark.journey
def test_a_study_is_exported_rescored_imported_and_combined(
    researcher, build_study, finish, backbone, tmp_path
):
    """One test, since most of its time goes on building the study."""
    design = DESIGN | {"conditions": ["pe_output", "ne", "gb"]}
    study = build_study(backbone, labels=LABELS, design=design)
    people = [finish(study, answer=number // 3) for number in range(6)]
    out = tmp_path / "out"
    run("study", "export", "tiny", "--out", out, "--json")
    assert {"results.xlsx", "results.tex", "scores.pdf", "scores.png"} < {
        path.name for path in out.iterdir()
    }

    (again,) = run("score", out / "responses.csv", "--json")
    for name in ("scores", "comparisons"):
        rows = [{k: "" if v is None else str(v) for k, v in row.items()} for row in again[name]]
        assert sorted(rows, key=str) == sorted(read_csv(out / f"{name}.csv"), key=str)
    assert all(row["p_holm"] is not None for row in again["comparisons"])

    imported = run("study", "import", out / "bundle.zip", "--slug=theirs", "--json")
    assert imported == [{"slug": "theirs", "reproduced": True}]
    for name, content in files_of(source_get("theirs")).items():
        if not name.endswith((".xlsx", ".pdf", ".png")):
            assert content() == (out / name).read_bytes(), name
    assert (
        "The model decided"
        in members((out / "bundle.zip").read_bytes())["seen/pe_output.html"].decode()
    )

    jobs_run_queued(Queue.CPU)
    for slug in ("tiny", "theirs"):
        for end, shown in {
            "": "PE+Output − NE",
            "audit/": "PE+Output (prototype explanations and the model output) leaks the model",
            "items/": "1/2",
            "items/1/": "=50% &amp; &lt;b&gt;",
            "annotators/": people[0].pseudonym,
            f"annotators/{people[0].pseudonym}/": "=50% &amp; &lt;b&gt;",
        }.items():
            assert shown in researcher.get(f"/studies/{slug}/{end}").text
    assert researcher.get("/studies/theirs/live/").status_code == 404
    with pytest.raises(InputError, match="can only be read"):
        run("study", "open", "theirs")

    build_study(slug="other", design=DESIGN)
    run("study", "combine", "tiny", "theirs", "other", "--out", out, "--json")
    lines = (out / "combined.md").read_text("utf-8").splitlines()
    header, _, ne, pe, *_ = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:])
    assert header == ["Condition", "tiny", "theirs", "other"]
    assert (ne[0], pe[0], pe[1][:5], pe[2], pe[3]) == ("NE", "PE+Output", "50.0%", pe[1], "–")
    assert researcher.get("/combined/?study=tiny&study=theirs").text.count("<strong>50.0%") == 6


def test_a_bundle_names_no_one_and_its_study_file_builds(small, bundle, tmp_path):
    files = members(bundle)
    for secret in ["PERSON1", "PAYME", "adalovelace", "Grace", small.join_code, str(tmp_path)]:
        assert secret.encode() not in b"".join(files.values())
    manifest = json.loads(files["manifest.json"])
    assert manifest["built_with"]["secondguess"]
    assert len(manifest["hashes"]["items"]) == 64
    (tmp_path / "again.toml").write_bytes(files["study.toml"])
    assert {
        item.row for item in make_plan(load_study(tmp_path / "again.toml")).provisional.items
    } == set(small.items.values_list("row", flat=True))


def test_a_bundle_that_is_not_as_it_was_made_is_refused_or_flagged(bundle, tmp_path):
    files, path = members(bundle), tmp_path / "b.zip"

    def imported(changes, **how):
        return run("study", "import", packed(files | changes, path, **how), "--slug=b", "--json")

    def record(change):
        change(value := json.loads(files["record.json"]))
        return {"record.json": json.dumps(value).encode()}

    flipped = record(lambda r: r["responses"][-1].__setitem__(4, "other"))
    for changes, rehash, message in [
        (flipped, False, "'record.json' has changed"),
        ({"manifest.json": b'{"format": 99}'}, False, "format 99.*Upgrade"),
        ({"manifest.json": b"[]"}, False, "not a bundle's"),
        (record(lambda r: r["setup"].pop("items")), True, "setup.items: Field required"),
        (record(lambda r: r["people"].clear()), True, "by no one"),
    ]:
        with pytest.raises(InputError, match=f"b.zip: .*{message}"):
            imported(changes, rehash=rehash)
    path.write_bytes(bundle[:-30])
    with pytest.raises(InputError, match="not a whole ZIP"):
        run("study", "import", path)
    assert not ImportedStudy.objects.exists()

    changed = record(lambda r: [answer.__setitem__(4, "other") for answer in r["responses"]])
    assert imported(changed, rehash=True) == [{"slug": "b", "reproduced": False}]


def test_importing_on_the_page_never_replaces_a_study(researcher, bundle, build_study):
    def send(slug):
        return researcher.post(
            "/import/", {"bundle": io.BytesIO(bundle), "slug": slug}, follow=True
        )

    assert "already. Import it under another slug" in send("").text
    for _ in range(2):
        assert "the tables are the same" in send("theirs").text
    assert ImportedStudy.objects.count() == 1
    with pytest.raises(InputError, match="was imported"):
        build_study(slug="theirs")


def test_the_methods_paragraph_says_what_happened(build_study, begin, answer, finish):
    study = build_study(design=DESIGN | {"annotators": 3}, checks={"exclude": ["one_answer"]})
    assert "No one had taken part" in text("methods.md")
    finish(study)
    annotator_withdraw(finish(study))
    for _ in range(3):
        answer(begin(study), *[0, 1] * 4)
    annotator_exclude(study.annotators.latest("pk"), reason="50% & \\bye", by="me")
    run("study", "seats", "tiny", "--each=4", "--json")
    for said in [
        "right on 75.0% of 8 evaluation examples",
        "8 items from those at random (seed 0), and the model was wrong on 2",
        "3 people in each questionnaire and condition, later raised to 4",
        "had not ended",
        "Of 5 people who consented, 4 finished and 1 withdrew",
        "1 person by a rule fixed before the study opened (one answer throughout)",
        "1 person by our own decision after it opened",
        "16 answers from 2 people",
    ]:
        assert said in text("methods.md")
    assert r"50\% \& \textbackslash{}bye" in text("methods.tex")


def test_an_empty_study_exports_every_file(build_study, tmp_path):
    build_study()
    (written,) = run("study", "export", "tiny", "--out", tmp_path / "out", "--json")
    assert len(written["files"]) == len(list((tmp_path / "out").iterdir())) > 15
    assert [row["replication"] for row in read_csv(tmp_path / "out/scores.csv")] == ["", ""]


def test_the_audits_warn_of_a_ceiling_and_of_labels_that_leak(build_study, backbone):
    design = {"items": 20, "conditions": ["ne", "pe", "pe_output"]}
    gold = {"file": "train.csv"}
    build_study(backbone, items=gold, design=design)
    build_study(backbone, slug="bare", items=gold, design=design | {"show_labels": False})
    (shown,), (hidden,) = (run("study", "audit", slug, "--json") for slug in ("tiny", "bare"))
    assert [audit["leaks"] for audit in shown["audits"]] == [False, True, True]
    assert [audit["leaks"] for audit in hidden["audits"]] == [False, False, True]
    power, ceiling, labels, _ = shown["warnings"]
    assert "no gain can be detected" in power
    assert "right on 20 of the 20 items" in ceiling
    assert "commonest label among the examples, and match the model 100%" in labels


def test_balanced_items_are_chosen_by_a_trained_models_mistakes(build_study, backbone, tmp_path):
    rows = [f"{e.texts[0]},{e.label ^ (e.row <= 4)}\n" for e in tiny.examples(30, seed=5)]
    (tmp_path / "noisy.csv").write_text("text,label\n" + "".join(rows))
    design = {"conditions": ["ne", "gb"], "items": 8, "sampling": "balanced"}
    changes = {"model": {"kind": "huggingface"}, "items": {"file": "noisy.csv"}}
    study = build_study(backbone, design=design, **changes)
    pairs = sorted(study.items.values_list("gold", "model_output"))
    assert pairs == sorted([(0, 0), (0, 1), (1, 0), (1, 1)] * 2)
    assert "to balance right and wrong predictions" in text("methods.md")
    with pytest.raises(InputError, match=r"study.toml: design.sampling: .* to 8 or fewer"):
        build_study(backbone, slug="more", design=design | {"items": 12}, **changes)


def test_the_design_page_takes_a_gain_a_rate_and_a_pilot(researcher, build_study):
    build_study(design={"items": 8, "annotators": 5})
    page = researcher.get("/studies/tiny/audit/?gain=5&rate=20&fee=50").text
    assert "10 seats of about 5 minutes cost 25.00 at 20 an hour" in page
    assert "A pilot needs" in researcher.get("/studies/tiny/audit/?gain=5&rate=1&pilot=tiny").text
    assert "Enter a number" in researcher.get("/studies/tiny/audit/?gain=nan&rate=1").text
