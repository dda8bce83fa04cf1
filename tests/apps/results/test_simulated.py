"""Scripts' answers are marked wherever they go, and never join people's."""

import io

import pytest
from openpyxl import load_workbook

from apps.annotate.services import comment_record
from apps.results.exports import files_of
from apps.results.records import source_get
from ml.errors import InputError
from ml.study.loading import load_study
from tests.support import tiny
from tests.support.commands import run
from tests.support.scripted import read_csv

pytestmark = pytest.mark.django_db

DESIGN = {"questions": ["simulatability"], "annotators": 2}
MARK = "Simulated answers"


@pytest.fixture
def scripted(build_study, finish):
    study = build_study(simulated=True, design=DESIGN)
    comment_record(finish(study), "Beep")
    finish(study, answer=1)
    return study


def test_every_export_says_so(scripted, tmp_path):
    run("study", "export", "tiny", "--out", out := tmp_path / "out", "--json")
    run("study", "combine", "tiny", "--out", out, "--json")
    for path in out.glob("*.csv"):
        assert path.read_text().splitlines()[0].split(",").count("simulated") == 1, path.name
        assert all(row["simulated"] == "true" for row in read_csv(path)), path.name
    assert read_csv(out / "comments.csv")
    for stem in ("results", "combined"):
        tex, markdown = ((out / f"{stem}.{suffix}").read_text() for suffix in ("tex", "md"))
        assert tex.count(r"\caption{" + MARK) == tex.count(r"\caption") > 0
        assert markdown.count(f"## {MARK}") == markdown.count("## ") > 0
        for sheet in load_workbook(io.BytesIO((out / f"{stem}.xlsx").read_bytes())):
            assert "simulated" in next(sheet.values)
    assert (out / "methods.md").read_text().startswith("The answers here were simulated")


def test_its_figures_say_so(scripted, monkeypatch):
    monkeypatch.setattr("ml.plots.style.figure_bytes", lambda figure, _: figure.axes[0].get_title())
    files = files_of(scripted)
    assert all(files[f"{name}.pdf"]().startswith(MARK) for name in ("scores", "differences"))


def test_its_pages_say_so_and_so_do_those_of_its_bundle(scripted, researcher, tmp_path):
    run("study", "bundle", "tiny", "--out", tmp_path / "tiny.zip", "--json")
    run("study", "import", tmp_path / "tiny.zip", "--slug", "theirs", "--json")
    for path in ("tiny/", "tiny/items/", "tiny/live/", "theirs/", "theirs/annotators/"):
        assert "Scripts answer this study" in researcher.get(f"/studies/{path}").text, path
    assert MARK in files_of(source_get("theirs"))["results.tex"]().decode()


@pytest.mark.parametrize("simulated", [True, False])
def test_a_copy_of_a_rehearsal_says_that_it_keeps_the_mark(build_study, researcher, simulated):
    build_study(simulated=simulated)
    page = researcher.post("/studies/tiny/copy/", follow=True).text
    assert ("It is marked as simulated too" in page) is simulated
    file = researcher.get("/studies/tiny-copy/edit/study.toml").getvalue()
    assert (b"simulated = true" in file) is simulated


def test_a_person_who_finds_its_link_is_warned(build_study, client):
    assert "Please do not take part" in client.get(build_study(simulated=True).join_path).text


def test_they_never_join_peoples_answers(scripted, build_study, finish, researcher, tmp_path):
    finish(build_study(slug="real", design=DESIGN))
    with pytest.raises(InputError, match="'tiny' has simulated answers and 'real' has people's"):
        run("study", "combine", "real", "tiny", "--out", tmp_path)
    assert "cannot share a table" in researcher.get("/combined/?study=real&study=tiny").text

    paths = [tmp_path / f"{slug}.csv" for slug in ("tiny", "real")]
    for path in paths:
        path.write_bytes(files_of(source_get(path.stem))["responses.csv"]())
    assert [each["simulated"] for each in run("score", *paths, "--json")] == [True, False]
    with pytest.raises(InputError, match=r"tiny.csv, line 2: is marked as simulated, and .*real"):
        run("score", *paths, "--together")
    (overruled,) = run("score", paths[0], "--set", "simulated=false", "--json")
    assert overruled["simulated"] is False


def test_the_mark_cannot_be_taken_off_an_open_study(scripted, build_study):
    with pytest.raises(InputError, match="open"):
        build_study(design=DESIGN)


def test_no_one_is_paid_to_take_it(tmp_path):
    path = tiny.write_study(tmp_path, None, simulated=True, recruiting={"platform": "prolific"})
    with pytest.raises(InputError, match="cannot recruit people on Prolific"):
        load_study(path)
