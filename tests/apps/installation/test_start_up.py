"""A secret key or a storage that is not the database's own."""

import shutil
from datetime import timedelta

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from apps.accounts.projects import project_get
from apps.corpora.uploads import upload_create
from apps.installation.models import InstallationState
from apps.server.database import prepare_database
from apps.studies.models import Study
from config import environment
from ml.errors import InputError
from tests.support.commands import run
from tests.support.working import sent

pytestmark = pytest.mark.django_db

WRONG_KEY = r"secret key in .* is not the one .* secondguess accept key"
WRONG_STORAGE = r"is not the one that holds .* secondguess accept storage"


@pytest.fixture(autouse=True)
def _no_search_for_migrations(monkeypatch):
    """The tests' database is migrated, and finding that out takes most of a start's time."""
    monkeypatch.setattr("apps.server.database._migrate", lambda: None)


@pytest.fixture
def use_storage_of(settings):
    def use(home):
        settings.STORAGES = settings.STORAGES | {"default": environment.storage(home)}

    return use


@pytest.fixture
def earlier_study(build_study):
    """A study that was opened by a release that remembered neither key nor storage."""
    build_study()
    Study.objects.update(opened_at=timezone.now() - timedelta(days=365))


def start():
    prepare_database(needs_key=True, needs_storage=True)


def test_a_new_home_is_refused_each_time_and_leaves_the_old_one_working(
    storage, settings, use_storage_of, tmp_path
):
    start()
    key, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    use_storage_of(tmp_path / "new")
    for _ in range(2):
        with pytest.raises(InputError, match=rf"{WRONG_KEY}\n.*{WRONG_STORAGE}"):
            start()
    assert not (tmp_path / "new").exists()
    settings.SECRET_KEY = key
    use_storage_of(tmp_path)
    start()


def test_only_commands_that_sign_or_copy_the_key_need_it(storage, settings, build_study, tmp_path):
    build_study(recruiting={"platform": "personal"})
    start()
    settings.SECRET_KEY = "another"
    for command in [
        ("study", "links", "tiny", "--out", tmp_path / "links.csv"),
        ("account", "reset", "researcher"),
        ("backup", tmp_path / "lab.zip"),
    ]:
        with pytest.raises(InputError, match=WRONG_KEY):
            run(*command)
    assert run("study", "status", "tiny", "--json")[0]["state"] == "open"


def test_a_worker_needs_the_storage_but_neither_needs_nor_sets_the_key(
    storage, settings, use_storage_of, tmp_path, monkeypatch
):
    settings.REDIS_URL, started = "redis://unused", []
    module = "apps.console.management.commands.worker"
    monkeypatch.setattr(f"{module}.run_celery_worker", lambda *options: started.append(options))
    run("worker", "--queues", "cpu")
    settings.SECRET_KEY = "the server's"
    start()
    settings.SECRET_KEY = "a worker's"
    run("worker", "--queues", "cpu")
    use_storage_of(tmp_path / "new")
    with pytest.raises(InputError, match=WRONG_STORAGE):
        run("worker", "--queues", "cpu")
    assert len(started) == 2


def test_a_storage_may_move_as_a_whole(storage, use_storage_of, tmp_path):
    start()
    before = InstallationState.load().storage_marker
    shutil.move(storage, tmp_path / "moved/files")
    use_storage_of(tmp_path / "moved")
    start()
    assert InstallationState.load().storage_marker == before


def test_a_new_key_can_be_accepted_and_then_the_old_one_is_refused(storage, settings):
    start()
    key, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    assert run("accept", "key", "--json") == [{"changed": True}]
    assert run("accept", "key", "--json") == [{"changed": False}]
    start()
    settings.SECRET_KEY = key
    with pytest.raises(InputError, match=WRONG_KEY):
        start()


def test_a_first_start_refuses_a_storage_that_lacks_files(storage, use_storage_of, tmp_path):
    upload = upload_create(project=project_get(), file=sent("items.csv", "text,label\n"))
    use_storage_of(tmp_path / "new")
    with pytest.raises(InputError, match=rf"lacks 1 stored file\(s\), such as {upload.stored}"):
        start()
    assert not InstallationState.objects.exists()
    assert run("accept", "storage", "--json") == [{"changed": True, "missing": [upload.stored]}]
    start()
    use_storage_of(tmp_path)
    with pytest.raises(InputError, match=WRONG_STORAGE):
        start()


def test_a_generated_key_cannot_be_that_of_an_earlier_study(
    storage, earlier_study, settings, tmp_path, monkeypatch
):
    monkeypatch.delenv("SECONDGUESS_SECRET_KEY", raising=False)
    for _ in range(2):
        settings.SECRET_KEY = environment.secret_key(tmp_path)
        with pytest.raises(InputError, match=WRONG_KEY):
            start()
    settings.SECRET_KEY = "the earlier release's"
    start()


def test_an_earlier_session_tells_which_key_is_right(storage, earlier_study, settings):
    settings.SECRET_KEY = "the earlier release's"
    SessionStore().create()
    settings.SECRET_KEY = "mistyped"
    with pytest.raises(InputError, match=WRONG_KEY):
        start()
    settings.SECRET_KEY = "the earlier release's"
    start()
