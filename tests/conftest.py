import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from ml.models.protolm import ProtoLM
from ml.progress import silent
from ml.study.loading import load_study
from ml.study.plan import make_plan

pytest.register_assert_rewrite("tests.support", "tests.release.stored")

from tests.support import tiny  # noqa: E402
from tests.support.browsing import connected  # noqa: E402
from tests.support.endpoint import KEY, endpoint, weather_model  # noqa: E402
from tests.support.servers import chromium_server  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "journeys":
            item.add_marker("journey")
    yield
    # Upgrading an old installation takes longest. Run last, it would leave the other workers idle.
    items.sort(key=lambda item: item.path.parent.name != "release" or not is_journey(item))


def is_journey(item):
    return item.get_closest_marker("journey") is not None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def _forget_pages():
    """Pages are cached by their seat's id, which SQLite gives out again after a test."""
    from apps.annotate.seat_pages import cached_pages

    cached_pages.cache_clear()


@pytest.fixture(scope="session", autouse=True)
def _empty_tables_quickly():
    """After a test that commits, truncating and remaking unused permissions would take 0.4 s."""
    from django.db.backends.postgresql.operations import DatabaseOperations
    from django.db.models.signals import post_migrate

    def deletions(self, style, tables, **options):
        return [f"DELETE FROM {self.quote_name(table)}" for table in tables]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DatabaseOperations, "sql_flush", deletions)
        patch.setattr(post_migrate, "receivers", [])
        yield


def _service(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is unset: see .ci/with-services")


@pytest.fixture(scope="session")
def postgres_url():
    return _service("TEST_DATABASE_URL")


@pytest.fixture
def redis_url(tmp_path_factory, testrun_uid):
    """Lent to one test at a time, since tests that run side by side would share its queues."""
    with FileLock(tmp_path_factory.getbasetemp().parent / f"redis-{testrun_uid}.lock"):
        yield _service("TEST_REDIS_URL")


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """The address of the one browser that all tests share, each in contexts of its own."""
    with chromium_server(tmp_path_factory.mktemp("chromium")) as server:
        yield server.url


@pytest.fixture
def browser(chromium):
    with connected(chromium) as browser:
        yield browser


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    return folder if folder.is_dir() else pytest.skip("the reference data is not in ../shared")


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """The folder of a BERT classifier that has learned the planted words."""
    return tiny.save_model(tmp_path_factory.mktemp("bert"), steps=60)


@pytest.fixture(scope="session")
def masked_model(tmp_path_factory):
    return tiny.save_language_model(tmp_path_factory.mktemp("masked"), "MaskedLM", "distilbert")


@pytest.fixture(scope="session")
def protolm(backbone):
    kind = ProtoLM(backbone=backbone, epochs=10, settling_steps=50)
    return kind.build(tiny.LABELS, tiny.examples(80), 0, silent)


@pytest.fixture
def operators_endpoint(settings):
    """A stand-in as the installation's endpoint. Its `reply` can be changed."""
    with endpoint(weather_model) as server:
        settings.LLM_URL, settings.LLM_KEY, settings.LLM_MODEL = server.url, KEY, "stand-in"
        yield server


@pytest.fixture
def build_study(tmp_path):
    """Build and open a study, from the arguments of `tiny.write_study`."""
    from apps.studies.building import study_build
    from apps.studies.services import study_open

    def build(backbone=None, *, opened=True, **changes):
        study = study_build(make_plan(load_study(tiny.write_study(tmp_path, backbone, **changes))))
        if opened:
            study_open(study)
        return study

    return build
