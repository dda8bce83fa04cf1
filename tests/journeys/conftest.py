from contextlib import ExitStack

import pytest

from tests.support.installation import on_the_tests_database


@pytest.fixture
def serve(tmp_path, transactional_db, django_user_model):
    """Serve the test's studies to a browser. Gives the address, where `researcher` can sign in."""

    def serve():
        django_user_model.objects.create_user("researcher", password="a long password")
        return stack.enter_context(on_the_tests_database(tmp_path).serving())

    with ExitStack() as stack:
        yield serve
