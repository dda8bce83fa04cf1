import re
import shutil
import socket
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

from tests.support import tiny
from tests.support.installation import ROOT, Installation, query
from tests.support.scripted import Page


def assert_refused(result, message):
    assert (result.returncode, result.stdout) == (2, "")
    first, *others = result.stderr.splitlines()
    assert message in first
    assert len(others) <= 10
    assert all(", line " in line or "more bad row" in line for line in others)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"desing": {"items": 2}}, "study.toml: unknown key 'desing'. Did you mean 'design'?"),
        ({"items": {"text": "review"}}, "items.csv: there is no column 'review'"),
        ({"labels": {"0": None, "2": "Cold"}}, "train.csv, line 2: unknown label '0'"),
        ({"labels": None}, "study.toml: The model 'no/such-model' could not be loaded"),
    ],
)
def test_bad_input_gives_one_message_exit_2_and_no_study(tmp_path, changes, message):
    site, study = Installation(tmp_path), tiny.write_study(tmp_path, "no/such-model", **changes)
    assert_refused(site.run("study", "build", study, "--open", "--json"), message)
    database = tmp_path / "home/db.sqlite3"
    assert not database.exists() or not query(database, "SELECT 1 FROM studies_study")


@pytest.mark.parametrize(
    ("variable", "url", "message"),
    [
        ("DATABASE_URL", "postgres://me:secret@127.0.0.1:{}/db", "Cannot open the database"),
        ("DATABASE_URL", "secret", "DATABASE_URL: should look like"),
        ("REDIS_URL", "redis://:secret@127.0.0.1:{}/0", "cannot reach Redis"),
        ("REDIS_URL", "redis://:secret@127.0.0.1:{}?db=2", "REDIS_URL: should look like"),
        ("REDIS_URL", "secret", "REDIS_URL: should look like"),
    ],
)
def test_a_service_that_cannot_be_reached_is_named(tmp_path, variable, url, message):
    # Bound but not listening, so the port is ours and refuses connections.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        site = Installation(tmp_path, **{variable: url.format(closed.getsockname()[1])})
        result = site.run("study", "build", tiny.write_study(tmp_path, "some/model"))
    assert_refused(result, message)
    assert "secret" not in result.stderr


def test_another_projects_broker_is_not_taken_for_ours(tmp_path):
    site = Installation(
        tmp_path, REDIS_URL="rediss://127.0.0.1:9/1", CELERY_BROKER_URL="redis://127.0.0.1:9/2"
    )
    code = "from config.celery import app; c = app.connection(); print(c.virtual_host, c.ssl)"
    shown = site.run("shell", "--no-imports", "--command", code).stdout
    assert shown == "1 {'ssl_cert_reqs': <VerifyMode.CERT_REQUIRED: 2>}\n"


def test_with_no_command_it_lists_ours_and_its_version_is_its_own(tmp_path):
    site, ours = Installation(tmp_path), ROOT.glob("apps/console/management/commands/[a-z]*.py")
    assert set(re.findall(r"(?m)^  (\w+) ", site.run().stdout)) == {path.stem for path in ours}
    assert site.run("--version").stdout == f"secondguess {version('secondguess')}\n"


def test_a_port_in_use_is_named_before_the_demo_is_built(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = Installation(tmp_path).run("demo", "--port", taken.getsockname()[1])
    assert_refused(result, "Try another --port")


def test_an_external_study_and_the_server_never_import_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    site = Installation(tmp_path, PYTHONPATH=str(tmp_path))
    built = site.json("study", "build", tiny.write_study(tmp_path), "--open")
    with site.serving() as origin:
        assert "Text 1 of 4" in Page(origin + built["join_path"]).submit().submit().source
    assert "torch" not in site.server.log.read_text()
    (tmp_path / "a.csv").write_text("annotator,item,condition,answer,model_output\na,1,ne,x,x\n")
    assert site.json("score", "a.csv")["scores"][0]["replication"] == 1


def test_the_wheel_holds_one_package_and_serves_the_demo_from_any_folder(tmp_path, backbone):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "build", "dist", "*.egg-info")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, source], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed := tmp_path / "installed")
    assert [p.name for p in installed.iterdir() if p.suffix != ".dist-info"] == ["secondguess"]

    # Offline, so a tiny model stands in for the demo's checkpoint.
    demo = installed / "secondguess/demo/study.toml"
    checkpoint = '"distilbert/distilbert-base-uncased-finetuned-sst-2-english"'
    tiny_model = demo.read_text().replace(checkpoint, f"'{backbone}'\nepochs = 1")
    demo.write_text(tiny_model.replace("[explain.lime]", "[explain.lime]\nsamples = 50"))
    program = [sys.executable, "-c", "from secondguess.manage import main; main()"]
    site = Installation(tmp_path, program, PYTHONPATH=str(installed))

    site.json("study", "new", "proto-lm", tmp_path / "mine")
    assert (tmp_path / "mine/train.tsv").read_bytes() == (ROOT / "demo/train.tsv").read_bytes()

    first = site.json("demo", "--no-serve")
    with site.serving("demo") as origin:
        assert "Text 1 of 12" in Page(origin + first["join_path"]).submit().submit().source
        assert "Please do not take part" not in Page(origin + first["join_path"]).source
        assert "--paper" in Page(origin + "/static/site.css").source
    log = site.server.log.read_text()
    assert origin + first["join_path"] in log
    assert "Training" not in log
    assert f"{origin}/studies/demo-rehearsal/\n              (simulated results" in log
