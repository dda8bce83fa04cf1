"""Exports and imports are made by jobs, and files are kept until they would change."""

import io
import zipfile
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.accounts.keys import token_create
from apps.accounts.models import Researcher
from apps.annotate.quality import annotator_exclude, exclusion_reword
from apps.annotate.services import annotator_withdraw, comment_record
from apps.installation import disk
from apps.jobs import in_requests
from apps.jobs.models import Job, Queue
from apps.jobs.running import jobs_run_queued
from apps.results import bundle_parts, downloads, exporting, fingerprints, people, services
from apps.results.amendments import amendment_reword, analysis_amend
from apps.results.exports import files_of
from apps.results.fingerprints import fingerprint_of
from apps.results.models import BundlePart, ScoreTable, StoredExport
from apps.results.records import source_get
from apps.studies.models import ImportedStudy
from apps.studies.seats import seats_raise
from apps.studies.services import study_set_admission
from ml.errors import InputError
from ml.study.fieldwork import RULES

pytestmark = pytest.mark.django_db

BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
POLLING = {"HX-Request": "true", "HX-Trigger": "work"}
RESPONSES = "/studies/tiny/responses.csv"


@pytest.fixture(autouse=True)
def _own_storage(settings, tmp_path):
    default = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": default}


@pytest.fixture
def study(build_study, finish):
    finish(study := build_study(design={"annotators": 3}))
    return study


@pytest.fixture
def runner(settings, tmp_path, monkeypatch):
    """The export queue has a runner, which takes its jobs when this is called."""
    settings.HOME = tmp_path
    monkeypatch.setattr(in_requests, "_HEARTBEAT_SECONDS", 3600)
    monkeypatch.setattr(downloads, "BROWSER_WAIT_SECONDS", 0)
    in_requests.export_heartbeat_send()
    return lambda: jobs_run_queued(Queue.EXPORT)


@pytest.fixture
def readings(monkeypatch):
    """Has an entry for each time that all of a study's answers are read."""
    found, read = [], people.study_answers
    monkeypatch.setattr(people, "study_answers", lambda study: found.append(1) or read(study))
    return found


def answers_in(response):
    assert response.status_code == 200
    return response.getvalue().count(b"\n") - 1


def stored(folder="exports"):
    names = default_storage.listdir(folder)[1] if default_storage.exists(folder) else []
    return [default_storage.open(f"{folder}/{name}").read() for name in names]


def test_all_files_come_from_one_reading_and_are_kept(researcher, study, readings):
    for name in ("study.toml", "audits.csv", "analysis.R", "comments.csv"):
        assert researcher.get(f"/studies/tiny/{name}").status_code == 200
    assert researcher.get("/studies/tiny/typo.csv").status_code == 404
    assert not readings
    names = ["responses.csv", "scores.csv", "results.tex", "bundle.zip"]
    got = {name: researcher.get(f"/studies/tiny/{name}").getvalue() for name in names}
    assert len(readings) == 1
    with CaptureQueriesContext(connection) as queries:
        assert researcher.get(RESPONSES).getvalue() == got["responses.csv"]
    assert all(query["sql"].startswith("SELECT") for query in queries)
    for name in ("study.toml", "audits.csv", "analysis.R", *names):
        assert researcher.get(f"/studies/tiny/{name}").getvalue() == files_of(study)[name]()


@pytest.mark.journey
def test_everything_is_one_download(researcher, study, readings):
    content = researcher.get("/studies/tiny/everything.zip").getvalue()
    assert len(readings) == 1
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == list(files_of(study))


def test_the_fingerprint_follows_every_change(study, client, begin, answer, monkeypatch):
    person, seen, address = study.annotators.get(), set(), begin(study)
    for number, change in enumerate(
        [
            lambda: None,
            lambda: answer(address, 0),
            lambda: study.annotators.filter(finished_at=None).update(lease_ends_at=timezone.now()),
            lambda: client.post(study.join_path + "?id=newcomer"),
            lambda: comment_record(person, "Hello"),
            lambda: annotator_exclude(person, reason="A pilot", by="researcher"),
            lambda: exclusion_reword(person, reason="Our pilot"),
            lambda: analysis_amend(study, {}, reason="A reviewer", by="researcher"),
            lambda: amendment_reword(study, 1, reason="The editor"),
            lambda: study.looks.create(number=1, annotators=1, tests=[]),
            lambda: seats_raise(study, 4),
            lambda: study_set_admission(study, "closed"),
            lambda: annotator_withdraw(person),
            lambda: monkeypatch.setattr(fingerprints, "_SOURCE_CODE", "upgraded"),
        ]
    ):
        change()
        seen |= {fingerprint_of([source_get("tiny")], follows_answers=True) for _ in range(2)}
        assert len(seen) == number + 1


def test_a_new_answer_replaces_the_file_and_a_lost_file_is_made_again(researcher, study, finish):
    assert answers_in(researcher.get(RESPONSES)) == 4
    finish(study)
    assert answers_in(researcher.get(RESPONSES)) == 8
    assert len(stored()) == StoredExport.objects.count() == 1
    default_storage.delete(f"exports/{StoredExport.objects.get().pk.hex}")
    assert answers_in(researcher.get(RESPONSES)) == 8


def test_a_browser_watches_its_download_end_though_answers_keep_coming(
    researcher, study, runner, finish, readings
):
    waiting = researcher.get(RESPONSES, headers=BROWSER).url
    page = researcher.get(waiting, headers=BROWSER).text
    assert "Making responses.csv" in page
    assert '<noscript><meta http-equiv="refresh"' in page
    assert researcher.get(RESPONSES, headers=BROWSER).url == waiting
    assert not readings
    runner()
    finish(study)

    assert researcher.get(waiting, headers=POLLING)["HX-Refresh"]
    ready = researcher.get(waiting, headers=BROWSER)["Refresh"].removeprefix("0; url=")
    assert answers_in(researcher.get(ready, headers=BROWSER)) == 4
    assert researcher.get(RESPONSES, headers=BROWSER).url != waiting
    # A bookmark of the address does not keep giving the old file.
    Job.objects.update(finished_at=timezone.now() - timedelta(minutes=6))
    assert researcher.get(ready, headers=BROWSER).status_code == 302


def test_a_program_waits_for_the_runner(client, study, researcher, runner, readings, monkeypatch):
    def sleep(seconds):
        assert not readings
        runner()

    monkeypatch.setattr(in_requests.time, "sleep", sleep)
    headers = BROWSER | {"Authorization": f"Bearer {token_create(Researcher.objects.get(), 't')}"}
    results = client.get("/api/v1/studies/tiny/results", headers=headers).json()
    assert sum(score["answers"] for score in results["scores"]) == 4
    assert len(readings) == 1


def test_a_file_made_while_answers_arrive_goes_only_to_those_who_waited(
    researcher, study, finish, monkeypatch
):
    make = exporting.MAKERS["file"]
    with monkeypatch.context() as patched:
        patched.setitem(exporting.MAKERS, "file", lambda *given: (make(*given), finish(study))[0])
        assert answers_in(researcher.get(RESPONSES)) == 4
    assert answers_in(researcher.get(RESPONSES)) == 8


def test_a_withdrawal_erases_the_files_with_answers(
    researcher, study, django_capture_on_commit_callbacks
):
    for path in (RESPONSES, "/combined/combined.csv?study=tiny", "/studies/tiny/study.toml"):
        last = researcher.get(path).getvalue()
    assert len(stored()) == 3
    with django_capture_on_commit_callbacks(execute=True):
        annotator_withdraw(study.annotators.get())
    assert stored() == [last]
    assert answers_in(researcher.get(RESPONSES)) == 0


def test_a_file_is_made_again_if_someone_withdraws_meanwhile(researcher, study, monkeypatch):
    make, person = exporting.MAKERS["file"], study.annotators.get()

    def make_and_withdraw(*given):
        content = make(*given)
        if person.trials.exists():
            annotator_withdraw(person)
        return content

    monkeypatch.setitem(exporting.MAKERS, "file", make_and_withdraw)
    assert answers_in(researcher.get(RESPONSES)) == 0
    assert [person.pseudonym.encode() in content for content in stored()] == [False]


def test_a_failure_shows_its_cause_and_can_be_tried_again(researcher, study, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setitem(exporting.MAKERS, "file", lambda *given: 1 / 0)
        refused = researcher.get(RESPONSES)
        assert (refused.status_code, "ZeroDivisionError" in refused.text) == (500, True)
        page = researcher.get(RESPONSES, headers=BROWSER, follow=True).text
    assert "ZeroDivisionError" in page
    assert f'href="{RESPONSES}">Try again' in page
    assert not StoredExport.objects.exists()
    assert answers_in(researcher.get(RESPONSES, headers=BROWSER)) == 4


def test_only_a_missing_export_is_a_missing_page(researcher, study, monkeypatch):
    def refuse(*given):
        raise InputError("These cannot be scored.")

    monkeypatch.setitem(exporting.MAKERS, "file", refuse)
    refused = researcher.get(RESPONSES)
    assert (refused.status_code, refused.text) == (400, "These cannot be scored.\n")
    page = researcher.get(RESPONSES, headers=BROWSER, follow=True).text
    assert all(words in page for words in ("The export failed", "These cannot be scored."))


def test_exports_make_room_and_then_use_the_reserve(researcher, study, monkeypatch):
    def leave_free(megabytes):
        free = megabytes * disk.MEGABYTE
        monkeypatch.setattr(disk, "free_bytes", lambda folder: free - sum(map(len, stored())))

    def download(name):
        assert len(researcher.get(f"/studies/tiny/{name}").getvalue()) == disk.MEGABYTE
        return len(stored())

    monkeypatch.setitem(exporting.MAKERS, "file", lambda *given: bytes(disk.MEGABYTE))
    leave_free(499)
    assert [download("a.csv"), download("b.csv")] == [1, 2]
    StoredExport.objects.update(created_at=timezone.now() - timedelta(minutes=6))
    assert download("c.csv") == 1
    leave_free(51)
    assert download("d.csv") == 1

    leave_free(50)
    headers = {"Authorization": f"Bearer {token_create(Researcher.objects.get(), 't')}"}
    for path in (RESPONSES, "/api/v1/studies/tiny/exports/responses.csv"):
        refused = researcher.get(path, headers=headers)
        assert (refused.status_code, "not enough room" in refused.text) == (507, True)
    failed = researcher.get(RESPONSES, headers=BROWSER).url
    assert researcher.get(failed, headers=POLLING)["HX-Refresh"]
    assert "not enough room" in researcher.get(failed, headers=BROWSER).text
    leave_free(499)
    assert "Your file is ready" in researcher.get(failed, headers=BROWSER).text


def test_a_researchers_change_ends_a_pages_claim_to_its_file(researcher, study, runner, finish):
    first, second = study.annotators.get(), finish(study)
    ready = researcher.get(RESPONSES, headers=BROWSER).url + "&ready=1"
    runner()
    before = researcher.get(ready, headers=BROWSER).getvalue()
    annotator_exclude(second, reason="speeding", by=RULES)
    assert researcher.get(ready, headers=BROWSER).getvalue() == before

    annotator_exclude(first, reason="A pilot", by="researcher")
    waiting = researcher.get(ready, headers=BROWSER).url
    runner()
    after = researcher.get(waiting + "&ready=1", headers=BROWSER).getvalue()
    assert before != after == files_of(source_get("tiny"))["responses.csv"]()


def test_files_are_deleted_after_a_week(researcher, study):
    researcher.get(RESPONSES)
    old = StoredExport.objects.filter(pk=StoredExport.objects.get().pk)
    for days, left in [(6, 2), (8, 1)]:
        old.update(created_at=timezone.now() - timedelta(days=days))
        researcher.get("/studies/tiny/study.toml")
        assert len(stored()) == StoredExport.objects.count() == left


def test_heavy_pages_leave_their_work_to_the_runner(researcher, study, runner, readings):
    for path, shown in {
        "/combined/?study=tiny": "Replication by study",
        "/studies/tiny/audit/?gain=10&rate=9&pilot=tiny": "A pilot needs a condition",
        "/studies/tiny/plan/preregistration.zip": "Your file is ready",
    }.items():
        readings.clear()
        waiting = researcher.get(path, headers=BROWSER).url
        assert not readings
        runner()
        assert shown in researcher.get(waiting, headers=BROWSER).text


def test_deleting_a_study_erases_its_files(
    researcher, build_study, django_capture_on_commit_callbacks
):
    study = build_study(opened=False)
    researcher.get("/studies/tiny/study.toml")
    assert stored()
    with django_capture_on_commit_callbacks(execute=True):
        study.delete()
    assert not stored()


def test_an_upload_is_imported_by_a_job_in_parts(researcher, study, runner, monkeypatch):
    def send(content, slug):
        form = {"bundle": io.BytesIO(content), "slug": slug}
        return researcher.post("/import/", form, headers=BROWSER).url

    def follow(address):
        response = researcher.get(address, headers=BROWSER, follow=True)
        return response.text, [address, *(to for to, _ in response.redirect_chain)][-1]

    monkeypatch.setattr(bundle_parts, "PART_BYTES", 8000)
    bundle = files_of(study)["bundle.zip"]()
    good, cut, taken = send(bundle, "copy"), send(bundle[:-30], "cut"), send(bundle, "")
    assert "Importing" in follow(good)[0]
    assert (len(stored("imports")), ImportedStudy.objects.count()) == (3, 0)
    runner()

    assert not stored("imports")
    assert "not a whole ZIP" in follow(cut)[0]
    assert "Import it under another slug" in follow(taken)[0]
    indexing = follow(good)[1]
    runner()
    assert researcher.get(indexing, headers=POLLING)["HX-Refresh"]
    assert "the tables are the same" in follow(indexing)[0]
    assert BundlePart.objects.count() == -(-len(bundle) // 8000) > 1
    assert files_of(ImportedStudy.objects.get())["bundle.zip"]() == bundle


def test_an_import_that_breaks_off_leaves_nothing(researcher, study, monkeypatch):
    monkeypatch.setattr(ImportedStudy.objects, "create", lambda **fields: 1 / 0)
    form = {"bundle": io.BytesIO(files_of(study)["bundle.zip"]()), "slug": "copy"}
    assert "ZeroDivisionError" in researcher.post("/import/", form, follow=True).text
    assert not stored("imports")
    assert BundlePart.objects.count() == ImportedStudy.objects.count() == 0


def test_scoring_jobs_do_not_pile_up(researcher, study, finish, monkeypatch):
    queued = Job.objects.filter(kind="score", state=Job.State.QUEUED)
    finish(study)
    assert queued.count() == 1
    jobs_run_queued(Queue.CPU)
    assert ScoreTable.objects.get().answers == 8

    monkeypatch.setattr(services, "MAX_ANSWERS_SCORED_UNASKED", 7)
    finish(study)
    assert not queued.exists()
    assert "waiting to be scored" in researcher.get("/studies/tiny/").text
    assert queued.count() == 1
