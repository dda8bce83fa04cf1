from contextlib import ExitStack, contextmanager

import pytest

from tests.support.browsing import PHONE, connected, press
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


@pytest.fixture
def visit(live_server, chromium, build_study):
    """Build a study, consent on a phone, and yield the page."""

    @contextmanager
    def visit(changes, *, start=True, **options):
        address = live_server.url + build_study(**changes).join_path
        with connected(chromium) as browser:
            page, errors = browser.new_page(viewport={"width": 390, "height": 760}, **options), []
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(address)
            press(page, "I agree")
            if start:
                press(page, "Start")
            yield page
        assert errors == []

    return visit


@pytest.fixture
def page(browser):
    """A page on a phone, on which any error in the console fails the test."""
    page = browser.new_context(
        viewport=PHONE, permissions=["clipboard-read", "clipboard-write"]
    ).new_page()
    problems = []
    # This is also where a breach of the content security policy shows.
    page.on("console", lambda said: said.type == "error" and problems.append(said.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    assert problems == []
