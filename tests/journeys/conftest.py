from contextlib import ExitStack

import pytest

from tests.support.installation import on_the_tests_database
from tests.support.people import member


@pytest.fixture
def serve(tmp_path, transactional_db):
    """Serve the test's studies to a browser. Gives the address, where `researcher` can sign in."""

    def serve(**variables):
        member("researcher", password="a long password")
        return stack.enter_context(on_the_tests_database(tmp_path, **variables).serving())

    with ExitStack() as stack:
        yield serve
