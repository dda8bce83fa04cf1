import pytest

from apps.builder.drafts import draft_build, draft_copy, draft_save
from apps.builder.saving import EditConflict, EditingTab, working_copy, working_copy_save
from apps.builder.training import model_create
from apps.corpora.models import Upload
from apps.lifecycle.references import with_upload_renamed
from apps.rehearsals.selectors import rehearsals_of
from apps.rehearsals.services import rehearsal_create
from apps.studies.freezing import frozen_hash
from apps.studies.models import Draft, Study
from apps.studies.services import study_open
from ml.study.documents import parse_document
from tests.support.working import do_jobs

SETTINGS = "/studies/tiny/settings/"


def change_slug(client, slug, of="tiny"):
    return client.post(f"/studies/{of}/settings/", {"action": "slug", "slug": slug}, follow=True)


def test_a_built_study_changes_its_slug_and_keeps_its_build(researcher, make_draft):
    study = make_draft().study
    later = make_draft(built=False, slug="later", recruiting={"exclusive_of": ["tiny"]})
    rehearsal = rehearsal_create(study, gains={})

    assert "is now “pilot-1”" in change_slug(researcher, "pilot-1").text

    draft = Draft.objects.get(slug="pilot-1")
    later.refresh_from_db()
    assert draft.is_built
    assert draft.text.startswith('# My note\n"slug" = "pilot-1"')
    assert parse_document(later.text)["recruiting"]["exclusive_of"] == ["pilot-1"]
    draft_build(draft)
    do_jobs()
    renamed = Study.objects.get(slug="pilot-1")
    assert (renamed.pk, renamed.join_code) == (study.pk, study.join_code)
    assert renamed.document["slug"] == "pilot-1"
    assert [rehearsal_create(renamed, gains={})] == list(rehearsals_of(renamed)) == [rehearsal]
    assert rehearsal_create(make_draft().study, gains={}) != rehearsal


def test_a_slug_is_refused_when_it_is_bad_taken_or_relied_on(researcher, make_draft):
    draft = make_draft()
    make_draft(slug="later", recruiting={"exclusive_of": ["tiny"]})
    assert "without spaces" in change_slug(researcher, "a b", of="later").text
    assert "Another study" in change_slug(researcher, "tiny", of="later").text
    assert "uses it to exclude" in change_slug(researcher, "new").text
    draft_build(Draft.objects.get(slug="later"))
    assert "is being built" in change_slug(researcher, "new", of="later").text
    study_open(draft.study)
    assert "once a study has opened" in change_slug(researcher, "new").text
    assert sorted(Study.objects.values_list("slug", flat=True)) == ["later", "tiny"]


def test_a_name_outlasts_a_rebuild_and_never_reaches_annotators(researcher, make_draft):
    draft = make_draft(built=False)
    researcher.post(SETTINGS, {"action": "name", "name": "<i>Decoy arm"})
    draft_build(draft)
    do_jobs()
    study_open(study := Study.objects.get())
    assert "&lt;i&gt;Decoy arm" in researcher.get("/studies/tiny/live/").text
    researcher.post(SETTINGS, {"action": "name", "name": "Decoy arm 2"})
    study.refresh_from_db()
    assert "Decoy arm 2</a><small><code>tiny</code>" in researcher.get("/").text
    assert "Decoy" not in researcher.get(study.join_path).text
    assert frozen_hash(study) == study.frozen_hash


def test_drafts_and_models_follow_an_uploads_name_and_stay_built(researcher, make_draft):
    opened, unopened = make_draft(), make_draft(slug="next", items={"file": "data/items.csv"})
    study_open(study := opened.study)
    model = model_create(project=opened.project, name="Mine", text=opened.text)
    address = f"/projects/lab/data/{Upload.objects.get().pk}/rename/"
    assert "being trained" in researcher.post(address, {"name": "new.csv"}).text
    do_jobs()
    assert "Keep the ending “.csv”" in researcher.post(address, {"name": "new.json"}).text
    builds, old_text = list(Study.objects.order_by("pk").values()), unopened.text

    researcher.post(address, {"name": 'the "雪" rows'})

    model.refresh_from_db()
    for each in [*Draft.objects.all(), model, draft_copy(Study.objects.get(pk=study.pk))]:
        assert parse_document(each.text)["items"]["file"] == 'the "雪" rows.csv'
        assert [reading["name"] for reading in each.readings] == ['the "雪" rows.csv']
        assert not each.file_changes()
    assert [draft.is_built for draft in Draft.objects.exclude(job=None)] == [True, True]
    draft_build(unopened := Draft.objects.get(slug="next"))
    do_jobs()
    assert list(Study.objects.order_by("pk").values()) == builds
    draft_save(unopened, old_text)
    draft_build(unopened)
    assert Draft.objects.get(slug="next").job.payload["text"] == old_text


def test_unfinished_edits_survive_a_rename(researcher, make_draft):
    draft = make_draft(built=False)
    unfinished = "conditions = 3\n" + draft.text
    working_copy_save(draft, unfinished, tab := EditingTab("tab", "someone", draft.text))
    researcher.post(f"/projects/lab/data/{Upload.objects.get().pk}/rename/", {"name": "new.csv"})
    change_slug(researcher, "renamed")

    copy = working_copy(draft := Draft.objects.get())
    assert copy.text == unfinished.replace("items.csv", "new.csv").replace('"tiny"', '"renamed"')
    assert not draft.set_aside_versions.exists()
    with pytest.raises(EditConflict):
        working_copy_save(draft, unfinished, tab)


def test_every_key_that_names_a_file_follows_it():
    text = """
        slug = "s"  # Kept.
        title = "a.csv"
        train = { file = "a.csv", text = "text", label = "label" }
        items = { file = 'a.csv', learning_file = "old/a.csv", text = "text", label = "label" }
        model = { kind = "external", predictions = "a.csv" }
        conditions.one.file = "a.csv"
        conditions.two.show = [{ file = "a.csv" }, { file = "other.csv" }]
    """
    renamed = with_upload_renamed(text, Upload(name="a.csv"), "b.csv")
    assert (renamed.count('"b.csv"'), renamed.count("a.csv"), "# Kept." in renamed) == (6, 1, True)


def test_projects_and_models_are_renamed(researcher, make_draft):
    draft = make_draft(built=False)
    model = model_create(project=draft.project, name="Mine", text=draft.text)
    researcher.post(f"/projects/lab/models/{model.pk}/rename/", {"name": "Baseline"})
    researcher.post("/projects/lab/settings/", {"action": "name", "name": "Thesis"})
    page = researcher.get("/projects/lab/models/").text
    assert ("Baseline" in page, "Thesis" in page) == (True, True)
