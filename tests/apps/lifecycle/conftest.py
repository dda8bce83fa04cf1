import pytest

from apps.accounts.projects import project_get
from apps.builder.drafts import draft_build, draft_create
from apps.corpora.uploads import upload_create, upload_named
from apps.studies.models import Draft
from tests.support import tiny
from tests.support.working import do_jobs, sent


@pytest.fixture(autouse=True)
def files(settings, tmp_path):
    """A storage for this test alone. Gives the paths of the files in one of its folders."""
    default = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": default}
    return lambda folder: [p for p in (tmp_path / "files" / folder).rglob("*") if p.is_file()]


@pytest.fixture
def make_draft(db, tmp_path):
    """Make and build a draft on an uploaded items.csv, from the arguments of `tiny.write_study`."""

    def make_draft(project=None, *, built=True, **changes):
        project = project or project_get()
        text = "# My note\n" + tiny.write_study(tmp_path, **changes).read_text()
        if not upload_named(project.pk, "items.csv"):
            items = sent("items.csv", (tmp_path / "items.csv").read_text())
            upload_create(project=project, file=items)
        draft = draft_create(project=project, text=text)
        if built:
            draft_build(draft)
        do_jobs()
        return Draft.objects.get(pk=draft.pk)

    return make_draft
