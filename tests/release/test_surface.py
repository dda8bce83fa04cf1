import json

import pytest

from tests.release.stored import RELEASES
from tests.release.surface import PAGE, page, surface


@pytest.fixture(scope="module")
def found():
    return surface(RELEASES[-1])


def names_in(sections):
    return {
        (section, row, name)
        for section, rows in sections.items()
        for row, names in rows.items()
        for name in [None, *names]
    }


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_nothing_that_was_released_has_gone(found, release):
    released = json.loads((release / "surface.json").read_text())
    assert names_in(released) - names_in(found) == set()
    for name, parameters in released["Python"].items():
        by_place = [each for each in parameters if each.isidentifier()]
        assert found["Python"][name][: len(by_place)] == by_place


def test_the_reference_page_lists_all_that_is_public(found):
    assert PAGE.read_text() == page(found), "Run: python -m tests.release.surface"
