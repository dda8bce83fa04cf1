import pytest

from config import environment


@pytest.fixture
def storage(settings, tmp_path):
    """The folder of a new, empty storage."""
    settings.STORAGES = settings.STORAGES | {"default": environment.storage(tmp_path)}
    return tmp_path / "files"
