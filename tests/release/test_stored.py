"""What earlier releases stored opens whole."""

import re
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from apps.results.exports import files_of
from apps.results.records import source_get
from ml.api import explain, load_model
from ml.explain.registry import parse_method
from ml.models.reports.overview import model_report
from ml.models.runs import read_runs
from tests.release.stored import PASSWORD, RELEASES, assert_holds, expected_of, unpacked
from tests.support.commands import run
from tests.support.installation import Installation, scratch_database
from tests.support.scripted import CODE, Page

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def assert_serves_everything(site, expected):
    with site.serving() as origin, requests.Session() as session:
        session.headers["Authorization"] = f"Bearer {expected['token']}"

        def get(path):
            (reply := session.get(origin + path)).raise_for_status()
            return reply

        # Each request waits for a job, so a few are sent at once.
        with ThreadPoolExecutor(3) as pool:
            for slug, files in expected["exports"].items():
                paths = [f"/api/v1/studies/{slug}/exports/{name}" for name in files]
                for reply, rows in zip(pool.map(get, paths), files.values(), strict=True):
                    assert_holds(reply.content, rows)
        (pilot,) = get("/api/v1/studies/within/pilots").json()
        (model,) = get("/api/v1/projects/lab/models").json()
        (upload,) = get("/api/v1/projects/lab/files").json()
        assert (len(pilot["scores"]), model["accuracy"], upload["summary"]["rows"]) == (2, 0.75, 8)
        assert get("/api/v1/studies/draft/forecast").json()["seats"] == 8

        ticket = re.search(r'csrfmiddlewaretoken" value="(\w+)', get("/accounts/login/").text)[1]
        form = {"username": "researcher", "password": PASSWORD, "csrfmiddlewaretoken": ticket}
        assert "Sign out" in session.post(f"{origin}/accounts/login/", form).text
        for slug in expected["exports"]:
            has_scores = slug not in ("compare", "pointing", "annotation")
            assert ("Agreement and time" if has_scores else "<table") in get(
                f"/studies/{slug}/"
            ).text
        assert ",0.50" in get("/studies/paid/recruiting/payments.csv").text
        assert get(f"/projects/lab/data/{upload['id']}/content").text.count("\n") == 9

        part_way = Page(origin + expected["part_way"])
        assert part_way.heading == "Text 3 of 5"
        assert part_way.finish().find(CODE)
        assert Page(origin + expected["join_path"]).finish(answer=1).find(CODE)
    folders = list((site.folder / "home/files/models").iterdir())
    assert len(folders) == 3
    for folder in folders:
        assert load_model(folder).predict([("the film was fire",)]).argmax() == 1


@pytest.mark.journey
def test_its_database_is_migrated_and_its_studies_go_on(release, tmp_path):
    unpacked(release / "home.zip", tmp_path / "home")
    assert_serves_everything(Installation(tmp_path), expected_of(release))


@pytest.mark.journey
def test_its_backup_is_restored_to_postgres(release, tmp_path, postgres_url):
    with scratch_database(postgres_url) as url:
        (site := Installation(tmp_path, DATABASE_URL=url)).json("restore", release / "backup.zip")
        assert_serves_everything(site, expected_of(release))


def test_its_models_predict_explain_and_report_as_they_did(release, tmp_path):
    expected, folder = expected_of(release), unpacked(release / "models.zip", tmp_path)
    for name, then in expected["models"].items():
        model, explained = load_model(folder / name), then["explanation"]
        probabilities = model.predict([(text,) for text in expected["texts"]])
        assert probabilities.tolist() == [pytest.approx(p, abs=1e-5) for p in then["probabilities"]]
        method = parse_method(explained["method"], then.get("settings", {}))
        method = method if "settings" in then else method.as_in_format1()
        now = explain(model, expected["texts"][0], method.name, **method.model_dump())
        assert now.keys() >= explained.keys()
        assert now.get("examples") == explained.get("examples")
        assert now.get("scores", []) == pytest.approx(explained.get("scores", []), abs=1e-5)
        facts = dict(model_report(read_runs(folder / name)).facts)
        assert facts["Accuracy"] == f"{then['accuracy']:.1%}"


@pytest.mark.django_db
def test_its_bundles_give_the_same_tables(release):
    bundles = list(release.glob("bundles/*.zip"))
    assert len(bundles) >= 4
    for path in bundles:
        assert run("study", "import", path, "--json") == [{"slug": path.stem, "reproduced": True}]
        files, stored = files_of(source_get(path.stem)), expected_of(release)["exports"][path.stem]
        for name in stored.keys() - {"comments.csv", "free_text.csv", "exclusions.csv"}:
            assert_holds(files[name](), stored[name])
    if release.name == "0.1.0":
        assert_keeps_the_first_defaults()


def assert_keeps_the_first_defaults():
    # Guided Backprop was signed, and is still described so.
    paragraph = files_of(source_get("paper"))["methods.md"]().decode()
    assert "words shaded by Guided Backprop (GB)" in paragraph
    assert not re.search("mattered|norm of", paragraph)
    # Its study file says so too, or building that would show people other explanations.
    file = tomllib.loads(files_of(source_get("paper"))["study.toml"]().decode())
    assert (file["explain"]["gb"]["signed"], file["model"]["attention_layer"]) == (True, "last")
