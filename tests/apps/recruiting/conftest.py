import pytest

from apps.recruiting.prolific import admission, client
from tests.support.commands import run
from tests.support.prolific import TOKEN, Prolific


@pytest.fixture
def prolific(settings, monkeypatch):
    monkeypatch.setattr(client, "_BACKOFF_SECONDS", [0.01] * 3)
    monkeypatch.setattr(admission, "_POLL_SECONDS", 0)
    with Prolific() as stand_in:
        settings.PROLIFIC_API_URL, settings.PROLIFIC_TOKEN = stand_in.url, TOKEN
        settings.PUBLIC_URL = "https://study.example.org"
        yield stand_in


@pytest.fixture
def command():
    """Gives what `prolific ACTION tiny` prints."""
    return lambda action, *options: run("prolific", action, "tiny", "--json", *options)[0]


@pytest.fixture
def study(prolific, build_study):
    return build_study(recruiting={"platform": "prolific"}, design={"annotators": 2})


@pytest.fixture
def published(study, command):
    command("draft", "--reward", "1.50", "--minutes", 10)
    command("publish", "--yes")
    study.refresh_from_db()
    return study


@pytest.fixture
def take_part(prolific, published, finish):
    """Someone finishes here. Gives their submission, which has this status on Prolific."""

    def take_part(status="AWAITING REVIEW"):
        submission = prolific.accept(status)
        submission["annotator"] = finish(published, submission["query"])
        return submission

    return take_part
