import pytest

from ml.models.mrd import network


@pytest.fixture
def selecting_nothing(monkeypatch):
    """Every trained selector has collapsed."""
    monkeypatch.setattr(network, "likeliest", lambda log_odds, read: read * 0)


@pytest.fixture
def begin(client):
    """Consent and pass the instructions. Gives the address of the annotator's current page."""

    def begin(study):
        address = client.post(study.join_path).url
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
