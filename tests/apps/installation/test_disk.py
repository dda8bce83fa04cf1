"""The disk's reserve, and writes that fail."""

import resource
from contextlib import contextmanager

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from apps.accounts.keys import token_create
from apps.accounts.models import Researcher
from apps.corpora.models import Upload
from apps.installation.disk import MEGABYTE, free_bytes
from apps.installation.storage import EssentialFile
from ml.errors import InputError
from tests.support.commands import run
from tests.support.working import sent

ROWS = "text,label\n" + "It snows.,cold\n" * 200_000
NO_ROOM = "not enough room on the server"


@pytest.fixture
def no_room(settings):
    settings.DISK_RESERVE_MB = free_bytes(settings.HOME) // MEGABYTE + 10_000


@contextmanager
def writes_failing_after(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_refused_exactly_when_it_would_take_from_the_reserve(storage, monkeypatch):
    monkeypatch.setattr("apps.installation.disk.free_bytes", lambda folder: 501 * MEGABYTE)
    default_storage.save("fits", ContentFile(bytes(MEGABYTE)))
    with pytest.raises(InputError, match=r"500 MB are kept free .* Free 1 MB"):
        default_storage.save("too-large", ContentFile(bytes(MEGABYTE + 1)))
    assert files_in(storage) == [storage / "fits"]


def test_essential_files_together_take_half_of_the_free_space(storage, monkeypatch):
    monkeypatch.setattr("apps.installation.disk._FLOOR_BYTES", 0)
    monkeypatch.setattr(
        "apps.installation.disk.free_bytes", lambda folder: (4 - len(files_in(storage))) * MEGABYTE
    )
    for name in "ab":
        default_storage.save(name, EssentialFile(bytes(MEGABYTE)))
    with pytest.raises(InputError, match="needs 1 MB, 2 MB are free, and 2 MB of room are kept"):
        default_storage.save("c", EssentialFile(bytes(5000)))


def test_a_write_that_fails_leaves_no_part_of_its_file(storage):
    failing = pytest.raises(InputError, match="could not store the file: File too large")
    with failing, writes_failing_after(MEGABYTE):
        default_storage.save("uploads/large", ContentFile(ROWS))
    assert files_in(storage) == []


def test_every_kind_of_upload_is_refused_with_the_reason(researcher, storage, no_room):
    token = token_create(Researcher.objects.get(), "notebook")
    for path, field, status in [
        ("/projects/lab/data/", "file", 200),
        ("/projects/lab/studies/new/", "file", 200),
        ("/import/", "bundle", 200),
        ("/api/v1/projects/lab/files", "file", 400),
    ]:
        form = {"action": "upload", field: sent("items.csv", "text,label\n")}
        response = researcher.post(path, form, headers={"Authorization": f"Bearer {token}"})
        assert (response.status_code, NO_ROOM in response.text) == (status, True), path
    assert not Upload.objects.exists()
    assert files_in(storage) == []


def test_an_upload_needs_room_for_its_later_copies_too(researcher, storage, monkeypatch):
    monkeypatch.setattr("apps.installation.disk.free_bytes", lambda folder: 505 * MEGABYTE)
    assert NO_ROOM in researcher.post("/import/", {"bundle": sent("bundle.zip", ROWS)}).text


def test_a_large_upload_that_fails_as_it_arrives_can_be_sent_again(researcher, storage):
    def upload():
        form = {"action": "upload", "file": sent("items.csv", ROWS)}
        return researcher.post("/projects/lab/data/", form)

    with writes_failing_after(len(ROWS) - 1):
        refused = upload()
    assert "could not store the file: File too large" in refused.text
    assert files_in(storage) == []
    assert upload().status_code == 302
    assert Upload.objects.get().file.content() == ROWS.encode()


@pytest.mark.django_db
def test_no_model_is_trained_without_room_for_it(build_study, no_room):
    with pytest.raises(InputError, match=NO_ROOM):
        build_study("never/loaded", design={"conditions": ["pe"]})


def test_a_backup_keeps_the_reserve_too(transactional_db, no_room, tmp_path):
    with pytest.raises(InputError, match=rf"lab\.zip: There is {NO_ROOM}"):
        run("backup", tmp_path / "backups/lab.zip")
    assert files_in(tmp_path / "backups") == []
