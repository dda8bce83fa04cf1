import shutil

import pytest
from playwright.sync_api import expect

from tests.support import tiny
from tests.support.commands import run
from tests.support.scripted import read_csv

PHONE = {"width": 320, "height": 640}


def complete_questionnaire(page, link):
    """Answer "Hot" throughout. Return what stood beside the texts, and the completion code."""
    page.context.clear_cookies()
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    for position in range(1, 5):
        expect(page.get_by_role("heading", name=f"Text {position} of 4")).to_be_visible()
        if position == 2:
            page.reload()
            expect(page.get_by_role("radio", checked=True)).to_have_count(0)
            expect(page.get_by_role("heading", name="Text 2 of 4")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            parts = [".key", ".examples li", ".decision", ".key .chosen"]
            beside = tuple(page.locator(".trial").locator(part).count() for part in parts)
        page.get_by_label("Hot").check()
        page.get_by_role("button").click()
    return beside, page.locator("#completion-code").inner_text()


@pytest.fixture
def study(transactional_db, build_study, backbone, serve):
    study = build_study(backbone, design={"questions": ["simulatability"]}, mrd=tiny.MRD)
    study.origin = serve()
    return study


def test_every_condition_is_completed_on_a_phone_and_the_table_fills(study, browser):
    results, problems = browser.new_page(), []
    results.on("console", lambda message: problems.append(message.text))
    results.goto(study.origin)
    results.get_by_label("Username").fill("researcher")
    results.get_by_label("Password").fill("a long password")
    results.get_by_role("button", name="Sign in").click()

    phone = browser.new_page(viewport=PHONE, java_script_enabled=False)
    sittings = [complete_questionnaire(phone, study.origin + study.join_path) for _ in range(8)]

    results.get_by_role("link", name="A tiny study").click()
    expect(results.locator(".scores strong")).to_have_count(16, timeout=90_000)
    expect(results.locator(".bars rect")).to_have_count(16)
    with results.expect_download() as download:
        results.get_by_role("link", name="responses.csv").click()
    responses = read_csv(download.value.path())
    results.get_by_role("link", name="Live").click()
    seen = {}
    for beside, code in sittings:
        row = results.get_by_role("row").filter(has_text=code)
        seen[row.get_by_role("cell").nth(1).inner_text().partition(", ")[2]] = beside

    assert seen == {
        "NE": (0, 0, 0, 0),
        "PE+Output": (0, 5, 1, 0),
        **dict.fromkeys(["Random", "PE"], (0, 5, 0, 0)),
        **dict.fromkeys(["LIME", "IG", "GB"], (1, 0, 0, 0)),
        "MRD": (1, 0, 0, 1),
    }
    assert [row["answer"] for row in responses] == ["Hot"] * 32
    assert problems == []

    results.clock.install()
    results.reload()
    other = {
        "csrfmiddlewaretoken": results.locator("[name=csrfmiddlewaretoken]").first.input_value()
    }
    results.request.post(results.url, form=other | {"action": "close"})
    results.clock.fast_forward(5_000)
    expect(results.get_by_text("Closed.", exact=True)).to_be_visible()
    results.wait_for_load_state()
    results.context.clear_cookies()
    results.clock.fast_forward(5_000)
    expect(results.get_by_role("alert")).to_contain_text("You have been signed out")
    expect(results.get_by_text("Answering now")).to_be_visible()


def test_a_report_opens_alone_on_a_phone_and_its_prototypes_can_be_searched(
    tmp_path, backbone, browser
):
    study = tiny.write_study(tmp_path, backbone)
    run("model", "train", study, "--out", tmp_path / "model", "--json")
    run("model", "report", tmp_path / "model", "--json")
    alone = shutil.copy(tmp_path / "model/report/report.html", tmp_path / "alone.html")
    page, requests, problems = browser.new_page(viewport=PHONE), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(alone.as_uri())

    shown = page.get_by_role("list", name="Prototypes").get_by_role("listitem")
    expect(shown).to_have_count(30)
    page.get_by_label("Class").first.select_option("Hot")
    expect(shown).to_have_count(15)
    page.get_by_label("Search").fill("SNOW")
    expect(shown).to_have_count(0)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert problems == []
