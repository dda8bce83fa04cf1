import io
from pathlib import Path

import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.accounts.keys import token_create
from apps.accounts.models import Project, Researcher, Role
from apps.accounts.projects import project_create, project_get
from apps.annotate.models import Annotator, Trial
from apps.annotate.tokens import token_for
from apps.backups.writing import backup
from apps.builder.drafts import draft_build
from apps.builder.training import model_cancel, model_create
from apps.classifiers.models import StoredModel
from apps.corpora.models import Upload
from apps.jobs import steps
from apps.jobs.models import Job
from apps.lifecycle.deleting import study_delete, upload_delete_if_idle
from apps.lifecycle.obstacles import fieldwork_obstacles
from apps.lifecycle.study_sets import StudySet
from apps.lifecycle.weights import weights_delete_unused
from apps.recruiting.models import Listing, Submission
from apps.recruiting.personal_links import links_issue
from apps.rehearsals.services import rehearsal_create
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from apps.studies.models import Item, Study
from apps.studies.services import study_open, study_set_admission
from tests.support.people import member
from tests.support.working import do_jobs

DELETE = "/studies/tiny/settings/delete/"
CONFIRMED = {"typed": "tiny", "all_are_paid": "on"}


def tables_with_rows():
    ours = (m for m in apps.get_models() if m.__module__.startswith("apps."))
    return {m.__name__ for m in ours if m._base_manager.exists()} - {"Researcher", "Job"}


@pytest.fixture
def answered(make_draft, finish):
    """A closed study that one person has finished."""
    study_open(study := make_draft().study)
    finish(study, "?id=worker-1")
    study_set_admission(study, "closed")
    return study


def test_peoples_answers_need_an_owner_who_types_the_name(researcher, answered):
    editor = Client()
    editor.force_login(by := member("editor", Role.EDITOR))
    assert "only an owner" in editor.get("/studies/tiny/settings/").text
    assert editor.post(DELETE, CONFIRMED).status_code == 403
    assert editor.post("/projects/lab/settings/delete/", {"typed": "Lab"}).status_code == 403
    with pytest.raises(PermissionDenied):
        study_delete(StudySet(answered.project, "tiny"), by=by, typed="tiny", all_are_paid=True)
    page = researcher.post(DELETE).text
    for said in ("4 answers from 1 annotator", "4 items and 2 seats", "everything.zip", "exactly"):
        assert said in page
    assert "replies from a language model" in page.partition("What is kept")[2]
    assert "Type “tiny” exactly" in researcher.post(DELETE, CONFIRMED | {"typed": "Tiny"}).text
    assert "Confirm that no one is waiting" in researcher.post(DELETE, {"typed": "tiny"}).text
    do_jobs()
    assert Trial.objects.exclude(answers=None).count() == 4


def test_a_study_vanishes_at_once_and_is_erased_despite_a_crash(
    researcher, answered, files, monkeypatch, make_draft
):
    address = f"/take/{token_for(answered.annotators.get().pseudonym)}/"
    assert researcher.get("/studies/tiny/responses.csv").status_code == 200
    assert files("exports")

    with CaptureQueriesContext(connection) as queries:
        assert researcher.post(DELETE, CONFIRMED).url == "/projects/lab/"

    assert not [q for q in queries if q["sql"].startswith('DELETE FROM "annotate')]
    gone = [address, answered.join_path, "/studies/tiny/", "/studies/tiny/edit/", DELETE]
    assert {researcher.get(each).status_code for each in gone} == {404}
    write_in_steps = steps.write_in_steps

    def crash_half_way(*arguments):
        if not Trial.objects.exists():
            raise SystemExit
        write_in_steps(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(steps, "write_in_steps", crash_half_way)
        with pytest.raises(SystemExit):
            do_jobs()
    assert Annotator.objects.exists()
    do_jobs()
    assert tables_with_rows() == {"Project", "Membership", "Upload"}
    assert (files("exports"), Job.objects.filter(state=Job.State.FAILED).count()) == ([], 0)
    assert not Job.objects.filter(kind__in=["build", "find_weights"]).exists()
    assert make_draft().study.slug == "tiny"


def test_a_study_stays_while_it_is_open_or_people_are_unpaid(researcher, answered):
    def refusal():
        return " ".join(each.text for each in fieldwork_obstacles(StudySet(answered.project)))

    person = answered.annotators.get()
    study_set_admission(answered, "paused")
    assert "is paused. Close it first" in researcher.post(DELETE, CONFIRMED).text
    study_set_admission(answered, "closed")
    terms = {"reward": 100, "minutes": 5, "places": 2}
    Listing.objects.create(study=answered, status="ACTIVE", **terms)
    assert "Prolific is still recruiting" in refusal()
    Listing.objects.update(status="AWAITING REVIEW")
    assert "without being paid on Prolific" in refusal()
    Listing.objects.update(synced_at=timezone.now())
    for status in ("AWAITING REVIEW", "TIMED-OUT"):
        Submission.objects.update_or_create(annotator=person, defaults={"status": status})
        assert "without being paid on Prolific" in refusal()
    Submission.objects.update(status="APPROVED")
    Annotator.objects.update(bonus_earned=50)
    assert "no record of paying 1 annotator" in researcher.get(DELETE).text
    person.bonuses.create(name="earned", amount=50)
    assert "has not confirmed 1 bonus" in refusal()
    person.bonuses.update(is_paid=True)
    answered.spendings.create(key="k")
    assert researcher.post(DELETE, {"typed": "tiny"}).status_code == 302
    do_jobs()
    assert tables_with_rows() == {"Project", "Membership", "Upload"}


def test_a_study_stays_while_another_needs_its_ids(researcher, answered, make_draft):
    draft = make_draft(slug="later", built=False, recruiting={"exclusive_of": ["tiny"]})
    assert "delete that draft first" in researcher.post(DELETE, CONFIRMED).text
    draft_build(draft)
    do_jobs()
    assert researcher.post(DELETE, CONFIRMED).text.count("needs their ids") == 1
    study_open(later := Study.objects.get(slug="later"))
    study_set_admission(later, "closed")
    assert "no longer turn away" in researcher.get(DELETE).text
    assert researcher.post(DELETE, CONFIRMED).status_code == 302


def test_an_editor_deletes_what_has_no_peoples_answers(client, make_draft):
    client.force_login(member("editor", Role.EDITOR))
    draft = make_draft()
    copy = rehearsal_create(draft.study, gains={}).study
    upload = f"/projects/lab/data/{Upload.objects.get().pk}/delete/"
    draft_build(draft)
    for address in (DELETE, upload):
        assert "is being built" in client.post(address).text
    do_jobs()
    assert "Studies that have not opened yet: “tiny”" in client.get(upload).text
    assert [client.post(address).status_code for address in (upload, DELETE)] == [302, 302]
    do_jobs()
    assert "which has been deleted" in client.get(f"/studies/{copy.slug}/rehearsal/").text
    assert Item.objects.count() == 4
    address = f"/studies/{copy.slug}/settings/delete/"
    assert "8 simulated answers from 2 scripts" in client.get(address).text
    client.post(address)
    do_jobs()
    assert tables_with_rows() == {"Project", "Membership"}


def test_the_earlier_buttons_and_the_api_make_the_same_checks(researcher, answered):
    def post(address):
        return researcher.post(address, {"action": "delete"}, follow=True).text

    assert "Type “tiny” exactly" in post("/studies/tiny/build/")
    model = model_create(project=answered.project, name="Mine", text=answered.draft.text)
    upload = Upload.objects.get().pk
    addresses = [f"/projects/lab/models/{model.pk}/", f"/projects/lab/data/{upload}/"]
    assert ["being trained" in post(address) for address in addresses] == [True, True]
    headers = {"Authorization": f"Bearer {token_create(Researcher.objects.get(), 'script')}"}
    refused = researcher.delete(f"/api/v1/projects/lab/files/{upload}", headers=headers)
    assert (refused.status_code, "being trained" in refused.text) == (400, True)
    model_cancel(model)
    assert ["has been deleted" in post(address) for address in addresses] == [True, True]
    assert Study.objects.get() == answered


def test_a_project_goes_with_all_that_is_in_it_and_nothing_else(
    researcher, answered, make_draft, files
):
    lab, bundle = answered.project, files_of(answered)["bundle.zip"]()
    for slug in ("theirs", "theirs-2"):
        bundle_import(io.BytesIO(bundle), project=lab, slug=slug)
    researcher.post("/studies/theirs-2/settings/", {"action": "slug", "slug": "renamed"})
    assert "1 imported bundle" in researcher.post("/studies/renamed/settings/delete/").text
    researcher.post("/studies/renamed/settings/delete/", {"typed": "renamed"})
    assert [each.slug for each in lab.imported_studies.all()] == ["theirs"]
    links_issue(make_draft(slug="linked", recruiting={"platform": "personal"}).study, 3, by="me")
    answered.pilots.create(source="m", at_endpoint=True)
    model_create(project=lab, name="Mine", text=answered.draft.text)
    address, confirmed = "/projects/lab/settings/delete/", CONFIRMED | {"typed": "Lab"}
    assert "being trained" in researcher.post(address, confirmed).text
    other = make_draft(project_create(name="Other", owner=None), slug="kept")
    page = researcher.post(address, CONFIRMED).text
    for said in ("3 studies", "3 personal links", "1 model pilot", "1 uploaded file", "Type “Lab”"):
        assert said in page

    assert researcher.post(address, confirmed).url == "/"

    researcher.force_login(member("admin", project=other.project, is_superuser=True))
    assert ">Lab</a>" not in researcher.get("/").text
    assert project_get() != lab
    do_jobs()
    assert Project.all_objects.get(pk=lab.pk).name == ""
    assert (list(Study.all_objects.all()), len(files("uploads"))) == ([other.study], 1)
    assert not tables_with_rows() & {"BundlePart", "LinkBatch", "Annotator", "ProjectModel"}


def test_no_later_project_takes_a_deleted_ones_slug_and_its_right_to_spend(researcher):
    project_create(name="Funded", owner=Researcher.objects.get())
    assert researcher.post("/projects/funded/settings/delete/", {"typed": "Funded"}).url == "/"
    do_jobs()
    assert researcher.post("/projects/new/", {"name": "Funded"}).url == "/projects/funded-2/"
    assert researcher.get("/projects/funded/").status_code == 404


@pytest.mark.django_db(transaction=True)
def test_a_backup_goes_on_when_a_file_is_deleted_under_it(make_draft, tmp_path):
    def delete_upload(activity, done, total):
        if activity == "files":
            upload_delete_if_idle(Upload.objects.get())

    make_draft(built=False)
    assert backup(tmp_path / "backup.zip", delete_upload)["files"] == 0


def test_weights_go_with_the_last_thing_that_uses_them(
    researcher, make_draft, backbone, settings, files
):
    def delete(address):
        assert researcher.post(address).status_code == 302
        do_jobs()
        return StoredModel.objects.count(), bool(files("models"))

    settings.LIBRARY = Path(backbone).parent
    changes = {
        "model": {"kind": "huggingface", "backbone": Path(backbone).name},
        "items": {"output": None},
        "design": {"conditions": ["ne"]},
    }
    draft = make_draft(**changes)
    make_draft(slug="copy", built=False, **changes)
    assert draft.study.classifier
    assert delete(DELETE) == (1, True)
    own = draft.project.project_models.create(name="Mine", kind="huggingface", text=draft.text)
    Upload.objects.update(name="missing.csv")
    weights_delete_unused([draft.study.classifier.folder], draft.project_id)
    assert StoredModel.objects.exists(), "A model keeps its weights while its data is missing."
    Upload.objects.update(name="items.csv")
    own.delete()
    elsewhere = project_create(name="Other", owner=draft.project.memberships.get().researcher)
    text = make_draft(elsewhere, slug="other", built=False, **changes).text
    model = elsewhere.project_models.create(name="Theirs", kind="huggingface", text=text)
    assert delete("/studies/copy/settings/delete/") == (1, True)
    assert delete("/studies/other/settings/delete/") == (1, True)
    assert delete(f"/projects/other/models/{model.pk}/delete/") == (0, False)
