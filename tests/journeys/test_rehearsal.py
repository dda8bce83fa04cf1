"""Rehearsing in a browser, and rehearsing what an earlier release built."""

import pytest

from tests.release.stored import HALF_ANSWERED, unpacked
from tests.support import designs
from tests.support.browsing import check, connected, press, sign_in
from tests.support.installation import Installation
from tests.support.people import member


def test_a_researcher_rehearses_reads_and_deletes(live_server, chromium, build_study, tmp_path):
    conditions = ["ne", "Output", "Reason", "Shaded"]
    build_study(opened=False, **designs.changes_for(tmp_path, "advice", conditions=conditions))
    member("researcher", password="a long password")
    with connected(chromium) as browser:
        page = browser.new_page()
        sign_in(page, live_server.url)
        page.goto(f"{live_server.url}/studies/tiny/rehearsal/")
        page.get_by_label("Reason").fill("15")
        page.get_by_label("Simulated annotators per questionnaire").fill("10")
        press(page, "Rehearse")
        assert "a gain of +15 points for Reason" in page.locator(".notice").first.inner_text()

        press(page, "Rehearsal", "link")
        check(page)
        page.locator(".notice").get_by_role("link", name="tiny").click()
        page.get_by_role("heading", name="Earlier rehearsals").wait_for()
        check(page)
        page.goto(f"{live_server.url}/projects/lab/")
        check(page)

        page.goto(f"{live_server.url}/studies/tiny-rehearsal/rehearsal/")
        press(page, "Delete this rehearsal")
        assert "tiny-rehearsal has been deleted" in page.locator("main").inner_text()

        press(page, "Settings", "link")
        check(page)
        page.goto(f"{live_server.url}/projects/lab/settings/delete/")
        page.get_by_label("To confirm").fill("lab")
        press(page, "Delete permanently")
        check(page)
        page.get_by_label("To confirm").fill("Lab")
        press(page, "Delete permanently")
        assert "“Lab” has been deleted" in page.locator("main").inner_text()


@pytest.mark.parametrize("folder", HALF_ANSWERED, ids=lambda path: path.parent.name)
def test_a_study_from_an_earlier_release_can_be_rehearsed(folder, tmp_path):
    unpacked(folder / "home.zip", tmp_path / "home")
    site = Installation(tmp_path)

    made = site.json("study", "rehearse", "within", "--annotators", 8)

    status = site.json("study", "status", made["slug"])
    assert (status["state"], {cell["finished"] for cell in status["cells"]}) == ("closed", {8})
