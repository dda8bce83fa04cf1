import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from apps.accounts.models import Role
from apps.accounts.projects import project_get
from apps.builder.drafts import draft_build, draft_create, draft_save
from apps.corpora.uploads import upload_create, upload_delete
from apps.fieldwork.checklist import launch_checklist
from apps.installation.models import InstallationState
from apps.studies.models import ImportedStudy, Study
from apps.studies.services import study_open, study_set_admission
from tests.support import tiny
from tests.support.people import member
from tests.support.working import do_jobs, sent

pytestmark = pytest.mark.django_db


def entry(title):
    return next(each for each in launch_checklist(Study.objects.get()) if each.title == title)


def test_a_public_address_is_one_with_https_that_others_can_reach(build_study, settings):
    build_study()
    for url, words in [
        (None, "The server has no public address"),
        ("https://localhost:8443", "cannot be reached"),
        ("https://192.168.1.20", "cannot be reached"),
        ("https://[::1]", "cannot be reached"),
        ("https://laptop.local", "cannot be reached"),
        ("http://study.example.org", "unencrypted"),
    ]:
        settings.PUBLIC_URL = url
        assert entry("Public address").state == "not ready"
        assert words in entry("Public address").text
    settings.PUBLIC_URL = "https://study.example.org"
    assert entry("Public address").state == "ready"


def test_a_contact_and_a_leak_follow_the_latest_build(build_study):
    told = {"show": ["output"]}
    design = {"conditions": ["ne", "told"], "questions": ["simulatability"], "items": 8}
    build_study(opened=False, design=design, conditions={"told": told})
    assert (entry("Contact").state, entry("Leakage").state) == ("not ready", "not ready")
    assert entry("Leakage").text.startswith("In told, the model’s output can be inferred")
    assert entry("Files").state == "unknown"
    build_study(opened=False, pages={"contact": "Write to ada@example.org."})
    assert (entry("Contact").state, entry("Leakage").state) == ("ready", "ready")


def test_files_are_stale_from_a_change_until_the_next_build(tmp_path):
    text, project = tiny.write_study(tmp_path).read_text(), project_get()
    rows = (tmp_path / "items.csv").read_text()

    def upload(content):
        return upload_create(project=project, file=sent("items.csv", content), replace=True)

    def build():
        draft_build(draft)
        do_jobs()
        assert entry("Files").state == "ready"

    upload(rows)
    draft = draft_create(project=project, text=text)
    build()
    upload(rows)
    assert entry("Files").state == "ready"
    # A blank line changes the file but not the study, which the next build keeps.
    upload(rows + "\n")
    assert "items.csv was replaced" in entry("Files").text
    build()
    draft_save(draft, text + "\n")
    assert entry("Files").text == "The study's design has changed since the last build."
    build()

    study_open(Study.objects.get())
    replacement = upload(rows)
    assert "close the study and make a copy" in entry("Files").text
    upload_delete(replacement)
    assert entry("Files").state == "ready"


def test_a_backup_is_recent_for_a_day_or_until_someone_answers(build_study, finish):
    study, now = build_study(), timezone.now()
    assert entry("Backup").text.startswith("No backup has been made.")
    InstallationState.store(backed_up_at=now - timedelta(days=2))
    assert "before this study was built" in entry("Backup").text
    Study.objects.update(created_at=now - timedelta(days=3))
    assert entry("Backup").state == "ready"
    finish(study)
    assert entry("Backup").state == "not ready"
    assert "1 person has answered since" in entry("Backup").text
    InstallationState.store(backed_up_at=now - timedelta(hours=2))
    assert entry("Backup").state == "ready"
    assert "1 person has answered since" in entry("Backup").text
    InstallationState.store(backed_up_at=timezone.now())
    assert "no one has answered since" in entry("Backup").text


def test_it_is_shown_to_editors_while_people_may_come(
    build_study, researcher, django_assert_max_num_queries
):
    study = build_study(opened=False)
    for path in ("/studies/tiny/", "/studies/tiny/preview/"):
        assert "3 not ready" in researcher.get(path).text
    with django_assert_max_num_queries(2):
        launch_checklist(study)
    (viewer := Client()).force_login(member("viewer", Role.VIEWER))
    assert "Launch checklist" not in viewer.get("/studies/tiny/").text
    call_command("study", "status", "tiny", stdout=(out := io.StringIO()))
    assert "\nNot ready: Backup. No backup has been made." in out.getvalue()

    study_open(study)
    study_set_admission(study, "closed")
    assert "Launch checklist" not in researcher.get("/studies/tiny/").text
    assert launch_checklist(build_study(slug="scripted", simulated=True)) == []
    assert launch_checklist(ImportedStudy()) == []
