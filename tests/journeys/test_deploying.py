"""Production settings, and moving an installation."""

import json
import zipfile

import pytest
import requests
from django.core.management import call_command
from django.test import Client

from apps.accounts.keys import token_create
from apps.backups import backup
from apps.builder.drafts import draft_create
from apps.builder.training import model_create
from apps.corpora.uploads import upload_create
from apps.installation.models import InstallationState
from apps.studies.models import Study
from ml.errors import InputError
from ml.hashing import folder_digest
from ml.progress import silent
from tests.support import tiny
from tests.support.commands import run
from tests.support.installation import (
    Installation,
    free_port,
    on_the_tests_database,
    scratch_database,
)
from tests.support.old_schema import FIRST, schema_at, write_first_study
from tests.support.people import member
from tests.support.scripted import Page
from tests.support.working import do_jobs, sent


def test_production_settings_are_clean_and_work_behind_a_proxy(tmp_path, transactional_db):
    site = on_the_tests_database(tmp_path, SECONDGUESS_URL="https://study.example.org")
    checked = site.run("check", "--deploy", "--fail-level", "WARNING")
    assert checked.stdout == "System check identified no issues (0 silenced).\n", checked.stderr
    with site.serving() as origin:

        def get(path, **headers):
            return requests.get(origin + path, headers=headers, allow_redirects=False)

        page = get("/accounts/login/", Host="study.example.org")
        chained = {"Host": "study.example.org", "X-Forwarded-Proto": "https, https"}
        assert get("/accounts/login/", **chained).status_code == 200
        plain = get("/accounts/login/", **{"X-Forwarded-Proto": "http"})
        assert (get("/health").text, get("/", Host="example.com").status_code) == ("ok\n", 400)
    assert plain.headers["Location"] == "https://study.example.org/accounts/login/"
    assert "max-age=" in page.headers["Strict-Transport-Security"]
    assert "Secure" in page.headers["Set-Cookie"]
    assert set(page.headers["Content-Security-Policy"].split("; ")) == {
        "default-src 'self'",
        "base-uri 'none'",
        "form-action 'self'",
        "object-src 'none'",
        "frame-ancestors 'none'",
    }


def contents(path):
    with zipfile.ZipFile(path) as archive:
        read = {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}
    # Postgres keeps an object's keys in an order of its own.
    return {
        name: list(map(json.loads, content.splitlines())) if name.startswith("tables/") else content
        for name, content in read.items()
    }


def test_everything_moves_to_sqlite_and_on_to_postgres(
    tmp_path, transactional_db, postgres_url, build_study, backbone, operators_endpoint
):
    build_study(slug="prompted", model={"kind": "llm", "endpoint": True}, items={"output": None})
    design = {"conditions": ["ne", "gb"], "questions": ["accuracy"]}
    study = build_study(backbone, model={"kind": "huggingface"}, design=design)
    text = tiny.write_study(tmp_path, slug="other").read_text()
    upload_create(
        project=study.project, file=sent("items.csv", (tmp_path / "items.csv").read_text())
    )
    model_create(project=study.project, name="雪", text=text)
    draft_create(project=study.project, text=text)
    token = token_create(member("researcher"), "notebook")
    client = Client()
    client.post((address := client.post(study.join_path).url) + "start/")
    client.get(address)
    client.post(f"{address}1/", {"answer": 1})
    run("study", "amend", "tiny", "--weight", "answers", "--reason", "A reviewer asked", "--json")
    run("study", "rehearse", "tiny", "--gain", "gb=10", "--json")
    do_jobs()
    run("backup", tmp_path / "first.zip", "--json")
    assert (tmp_path / "first.zip").stat().st_mode & 0o077 == 0
    assert InstallationState.load().backed_up_at > study.created_at

    laptop = Installation(tmp_path)
    laptop.json("restore", "first.zip")
    laptop.json("backup", "second.zip")
    with scratch_database(postgres_url) as url:
        server = Installation(tmp_path, SECONDGUESS_HOME=str(tmp_path / "server"), DATABASE_URL=url)
        server.json("restore", "second.zip")
        server.json("backup", "third.zip")
        first = contents(tmp_path / "first.zip")
        assert first == contents(tmp_path / "third.zip")
        assert {name for name, rows in first.items() if not rows} == {
            f"tables/{name}.jsonl"
            for name in [
                *("accounts.invitation", "annotate.decision", "jobs.order"),
                *("classifiers.storedevaluation", "classifiers.substitutions"),
                "classifiers.storedfaithfulness",
                *("builder.setasideversion", "builder.workingcopy"),
                *("pilots.pilot", "pilots.reply"),
                *("recruiting.bonus", "recruiting.listing", "recruiting.submission"),
                *("recruiting.linkbatch", "recruiting.spending"),
                *("results.interimlook", "studies.importedstudy", "studies.ownmodel"),
                *("results.bundleimport", "results.bundlepart", "results.storedbundle"),
                "results.storedexport",
            ]
        }
        folder = study.classifier.folder
        assert folder_digest(tmp_path / "server/files" / folder) == study.classifier.files_digest
        with server.serving() as origin:
            assert "Text 2 of 4" in Page(origin + address).source
            assert "Text 1 of 4" in Page(origin + study.join_path).submit().submit().source
            headers = {"Authorization": f"Bearer {token}"}
            listed = requests.get(f"{origin}/api/v1/projects/lab/studies", headers=headers)
            assert len(listed.json()) == 4
        refused = Installation(tmp_path, DATABASE_URL=url).run("serve", "--port", free_port())
        assert (refused.returncode, "accept storage" in refused.stderr) == (2, True)


def test_a_backup_from_before_a_migration_is_migrated(tmp_path, transactional_db):
    with schema_at(FIRST) as create:
        join_code = write_first_study(create).join_code
        backup(tmp_path / "old.zip", silent)
    with pytest.raises(InputError, match="not empty"):
        run("restore", tmp_path / "old.zip")
    call_command("flush", interactive=False, verbosity=0)

    with (
        zipfile.ZipFile(tmp_path / "old.zip") as old,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad,
    ):
        for name in old.namelist():
            bad.writestr(name, b"" if "studies.seat" in name else old.read(name))
    with pytest.raises(
        InputError, match=r"bad.zip: is not a whole backup: .*seat.jsonl has lost rows"
    ):
        run("restore", tmp_path / "bad.zip")
    run("restore", tmp_path / "old.zip", "--json")
    assert Study.objects.get(project__slug="lab").join_code == join_code
