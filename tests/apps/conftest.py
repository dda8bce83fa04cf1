import re

import pytest

from apps.results.exports import files_of
from apps.results.records import source_get
from ml.models.mrd import network
from tests.support.people import member
from tests.support.scripted import read_csv
from tests.support.transcripts import answers_for


@pytest.fixture
def selecting_nothing(monkeypatch):
    """Every trained selector has collapsed."""
    monkeypatch.setattr(network, "likeliest", lambda log_odds, read: read * 0)


@pytest.fixture
def begin(client):
    """Consent and pass the instructions. Gives the address of the annotator's current page."""

    def begin(study, query=""):
        address = client.post(study.join_path + query).url
        client.post(address + "start/")
        return address

    return begin


@pytest.fixture
def answer(client):
    """Open and answer trials in turn, from position `first`."""

    def answer(address, *choices, first=1):
        for position, choice in enumerate(choices, first):
            client.get(address)
            client.post(f"{address}{position}/", {"answer": choice})

    return answer


@pytest.fixture
def finish(client, begin):
    """Take part to the end, with the same answer throughout. Gives the annotator."""

    def finish(study, query="", answer=0):
        page = client.get(begin(study, query))
        while form := re.search(r'<form[^>]* action="(.*?)"', page.text):
            page = client.post(form[1], {"answer": answer}, follow=True)
        return study.annotators.latest("pk")

    return finish


@pytest.fixture
def take_part(client):
    """Go through a study as a newcomer. `fill` gives a page's values, or leaves them to a script.

    Gives the source of every page.
    """

    def take_part(study, fill=lambda page: {}, number=0):
        client.cookies.pop("seat", None)
        pages = [client.get(study.join_path).text]
        while form := re.search(r'<form[^>]* action="(.*?)"', page := pages[-1]):
            typed = dict.fromkeys(re.findall(r'type="number"[^>]* name="(\w+)"', page), 7)
            values = answers_for(page, number) | typed | fill(page)
            pages.append(client.post(form[1], values, follow=True).text)
            assert "error-summary" not in pages[-1]
        return pages

    return take_part


@pytest.fixture
def researcher(client, db):
    client.force_login(member("researcher"))
    return client


@pytest.fixture
def exported(tmp_path):
    """Gives the rows of one of a study's exported files."""

    def exported(name, slug="tiny"):
        (tmp_path / name).write_bytes(files_of(source_get(slug))[name]())
        return read_csv(tmp_path / name)

    return exported
