"""Our readers of whole documents, each given a sound one with one value damaged."""

import hashlib
import io
import json
import zipfile
from itertools import islice

import pytest
import requests
import tomli_w
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from apps.backups.manifest import read_manifest
from apps.recruiting.amounts import amounts_read
from apps.recruiting.prolific.client import ProlificClient
from ml.api import explain, load_model
from ml.data.writing import csv_bytes
from ml.explain.given import read_explanation_file
from ml.models.llm.completions import Rejection, reply_of
from ml.models.reports.overview import model_report
from ml.models.runs import read_runs
from ml.results.bundle import bundle_checked
from ml.results.files import record_files
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.release.stored import RELEASES, unpacked
from tests.support import tiny
from tests.support.anything import damaged, or_a_clear_error, promptly, texts
from tests.support.endpoint import completion

RELEASE = RELEASES[-1]
in_one_folder = settings(promptly, suppress_health_check=[HealthCheck.function_scoped_fixture])


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed


@pytest.mark.parametrize("protocol", ["forward", "learn_test", "within"])
@in_one_folder
@given(st.data())
def test_a_study_file(tmp_path, protocol, data):
    design = {"protocol": protocol, "conditions": ["ne", "pe"], "pool": 4, "judgements": 1}
    design |= {"annotators": None, "extras": [{"name": "helpful", "when": "end", "points": 7}]}
    design |= {"learning_items": 2} if protocol == "learn_test" else {}
    rest = {"recruiting": {"completion_url": "https://example.org/{code}"}, **tiny.EVERY_PAGE}
    path = tiny.write_study(tmp_path, "some/model", design=design, **rest)
    sound = load_study(path).file.model_dump(exclude_unset=True)
    try:
        path.write_text(tomli_w.dumps(damaged(sound, data)))
    except TypeError:
        assume(False)
    with or_a_clear_error(str(tmp_path)):
        assert make_plan(load_study(path)).seats


@in_one_folder
@given(st.data())
def test_a_file_of_explanations(tmp_path, data):
    item = tiny.items()[0]
    shapes = [{"spans": [[0, 1]]}, {"examples": [{"text": "a", "label": "Hot", "attention": [1]}]}]
    shapes.append({"words": item.texts[0].split(), "scores": [1] * len(item.texts[0].split())})
    sound = [
        {"row": 1, "text": item.texts[0], "output": "Hot"} | data.draw(st.sampled_from(shapes))
    ]
    (path := tmp_path / "given.json").write_text(json.dumps(damaged(sound, data)))
    with or_a_clear_error("given.json"):
        assert list(read_explanation_file(path, [item], tiny.LABELS, []).places) == [1]


@pytest.mark.journey
@pytest.mark.parametrize("slug", ["paper", "learn_test", "counterfactual"])
@promptly
@given(st.data())
def test_a_bundles_record(slug, data):
    files = members(RELEASE / f"bundles/{slug}.zip")
    record = json.loads(files["record.json"])
    record["setup"]["document"]["phrases"] = {}
    files["record.json"] = json.dumps(damaged(record, data)).encode()
    manifest = json.loads(files["manifest.json"])
    manifest["files"]["record.json"] = hashlib.sha256(files["record.json"]).hexdigest()
    with or_a_clear_error():
        record, _ = bundle_checked(
            zipped(files | {"manifest.json": json.dumps(manifest)}).getvalue()
        )
        made = record_files(record)
        assert all(made[name]() for name in made if name.endswith((".csv", ".tex", ".toml")))


@promptly
@given(st.data())
def test_a_bundles_manifest(data):
    files = members(RELEASE / "bundles/within.zip")
    files["manifest.json"] = json.dumps(damaged(json.loads(files["manifest.json"]), data))
    with or_a_clear_error():
        assert bundle_checked(zipped(files).getvalue())[0].responses


@in_one_folder
@given(st.data())
def test_a_backups_manifest(tmp_path, data):
    """As far as the point at which it would touch the database."""
    files, path = members(RELEASE / "backup.zip"), tmp_path / "backup.zip"
    manifest = damaged(json.loads(files["manifest.json"]), data)
    path.write_bytes(zipped({"manifest.json": json.dumps(manifest)}).getvalue())
    with or_a_clear_error("backup.zip"), zipfile.ZipFile(path) as archive:
        assert read_manifest(path, archive).format <= 1


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("protolm", "secondguess.json"),
        ("protolm", "prototypes.json"),
        ("mrd", "secondguess.json"),
    ],
)
@settings(in_one_folder, max_examples=25)
@given(st.data())
def test_a_saved_models_files(tmp_path, model, name, data):
    path = unpacked(RELEASE / "models.zip", tmp_path) / model / name
    path.write_text(json.dumps(damaged(json.loads(path.read_text()), data)))
    with or_a_clear_error():
        assert explain(load_model(path.parent), "a fire", "pe" if model == "protolm" else "mrd")


@settings(in_one_folder, max_examples=25)
@given(st.data())
def test_a_saved_evaluation(tmp_path, data):
    path = unpacked(RELEASE / "models.zip", tmp_path) / "mrd/evaluation.json"
    path.write_text(json.dumps(damaged(json.loads(path.read_text()), data)))
    with or_a_clear_error("evaluation.json"):
        assert model_report(read_runs(path.parent)).sections


@pytest.fixture
def study_with_p1(db, build_study, client):
    client.post((study := build_study()).join_path + "?id=p1")
    return study


@in_one_folder
@given(
    st.lists(st.tuples(st.sampled_from(["p1", "P1", "x", ""]), texts("1", ".", "£")), max_size=3)
)
def test_a_file_of_bonuses(tmp_path, db, study_with_p1, rows):
    (path := tmp_path / "pay.csv").write_bytes(csv_bytes(["annotator", "amount"], rows))
    with or_a_clear_error("pay.csv"):
        assert all(each > 0 for each in amounts_read(path, study_with_p1, "GBP", []).values())


def replying(monkeypatch, status, body):
    def send(*arguments, **options):
        reply = requests.Response()
        reply.status_code, reply._content = status, json.dumps(body).encode()
        return reply

    monkeypatch.setattr(requests.Session, "send", send)


@given(st.data())
def test_an_endpoints_reply(data):
    sound = completion([{"text": "a"}], odds=[{"a": 0.7, "b": 0.3}], reasoning="Hm")[1]
    body = damaged([sound | {"error": {"message": "No", "code": "x"}}, None], data)[0]
    assert Rejection.of(400, body, "Bad Request", "key").reply({}).status == "refused"
    with or_a_clear_error("The endpoint"):
        assert isinstance(reply_of(body, {}, 1).text, str)


@in_one_folder
@given(st.sampled_from([200, 400]), st.data())
def test_prolifics_reply(monkeypatch, settings, status, data):
    settings.PROLIFIC_TOKEN = "token"
    sound = {"results": [{}], "_links": {"next": {"href": None}}, "error": {"detail": ["No"]}}
    replying(monkeypatch, status, damaged([sound, None], data)[0])
    with or_a_clear_error("Prolific"):
        assert all(isinstance(each, dict) for each in islice(ProlificClient().submissions("a"), 9))
