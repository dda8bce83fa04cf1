"""Each protocol in Chromium, on a phone."""

import re

import pytest
from playwright.sync_api import expect

from apps.accounts.projects import project_get
from apps.builder.drafts import draft_create
from apps.corpora.uploads import upload_create
from tests.support import tiny
from tests.support.browsing import PHONE, check, press, sign_in
from tests.support.endpoint import KEY, endpoint
from tests.support.protocols import DESIGNS, REASONS, changes_for
from tests.support.scripted import read_csv
from tests.support.working import do_jobs, sent


@pytest.fixture
def site(transactional_db, tmp_path, build_study, serve):
    """Studies that were built from files, and a draft for the builder."""
    links = {}
    for name in DESIGNS:
        extras = {"within": ["helpful"], "learn_test": ["helpful_overall", "strategy"]}
        changes = changes_for(tmp_path, name, extras=extras.get(name, []))
        links[name] = build_study(slug=name, **changes).join_path
    changes = changes_for(tmp_path, "counterfactual") | {"edits": None, "slug": "built"}
    changes["design"] |= {"protocol": "forward"}
    for name in ("rows.csv", "useful.jsonl"):
        upload_create(project=project_get(), file=sent(name, (tmp_path / name).read_text()))
    do_jobs()
    draft_create(project=project_get(), text=tiny.write_study(tmp_path, **changes).read_text())
    with endpoint(lambda body: "Hot" if "fire" in str(body) else "Who knows?") as model:
        variables = {"URL": model.url, "KEY": KEY, "MODEL": "stand-in"}
        yield (
            serve(**{f"SECONDGUESS_LLM_{name}": value for name, value in variables.items()}),
            links,
        )


def test_each_protocol_is_taken_and_reported(site, browser):
    """One test, since much of its time goes on starting the server and the browser."""
    origin, links = site
    page = browser.new_page(viewport=PHONE)
    sign_in(page, origin)
    for part in (learn_test, within, pool):
        part(page, origin + links[part.__name__], f"{origin}/studies/{part.__name__}/")
    counterfactual(page, f"{origin}/studies/built/")
    pilot(page, f"{origin}/studies/forward/")


def begin(page, link):
    page.context.clear_cookies(name="seat")
    page.goto(link)
    press(page, "I agree")
    press(page, "Start")


def answer(page, times, choice="Hot"):
    """Gives each page's text."""
    seen = []
    for _ in range(times):
        seen.append(page.locator("main").inner_text())
        if page.get_by_role("radio").count():
            page.get_by_role("radio", name=choice, exact=True).check()
        press(page, re.compile("Next|Finish"))
    return seen


def downloaded(page, results, name):
    page.goto(results)
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    rows = read_csv(download.value.path())
    # A file that takes more than a moment leads to the page of its progress.
    page.goto(results)
    return rows


def learn_test(page, link, results):
    explained = []
    for _ in range(2):
        begin(page, link)
        seen = answer(page, 8, "Cold")
        expect(page.get_by_role("heading", name="Part 3 of 4")).to_be_visible()
        if is_explained := bool(page.locator(".sample").count()):
            check(page)
            press(page, "Next")
            check(page)
        seen += answer(page, 8 - is_explained)
        explained.append(sum(REASONS["useful"] in text for text in seen))
        assert page.get_by_role("radio").count() == 5 * is_explained
        if is_explained:
            check(page)
            page.get_by_label("4").check()
        page.get_by_label("How did you decide").fill("By the weather")
        press(page, "Finish")
    assert sorted(explained) == [0, 2]
    assert [r["answer"] for r in downloaded(page, results, "responses.csv")] == (
        ["Cold"] * 4 + ["Hot"] * 4
    ) * 2
    expect(page.locator(".changes tbody tr")).to_have_count(2, timeout=60_000)
    check(page)


def within(page, link, results):
    page.goto(link)
    press(page, "I agree")
    expect(page.get_by_role("heading", name="Kind of page")).to_have_count(2)
    check(page)
    press(page, "Start")
    for number in range(4):
        if (is_rated := page.locator(".scale").count()) and number < 2:
            check(page)
        # By the keyboard: on a scale, a digit is a point of that and not the answer.
        with page.expect_navigation():
            for key in ["2", *["Tab", "1"] * is_rated, "Enter"]:
                page.keyboard.press(key)
    rows = downloaded(page, results, "responses.csv")
    assert sorted((r["condition"], r["answer"], r["helpful"]) for r in rows) == [
        *[("ne", "Hot", "")] * 2,
        *[("useful", "Hot", "1.0")] * 2,
    ]


def pool(page, link, results):
    for _ in range(4):
        begin(page, link)
        answer(page, 4)
    assert [row["answers"] for row in downloaded(page, results, "items.csv")] == ["1"] * 16


def counterfactual(page, study):
    page.goto(study + "edit/")
    expect(page.get_by_label("The edits are")).to_be_hidden()
    page.get_by_role("radio", name="Within-subjects simulation").check()
    page.get_by_label("Items per annotator").fill("5")
    expect(page.locator("#errors")).to_contain_text("Set it to 4 or 6")
    page.get_by_role("radio", name="Counterfactual simulation").check()
    page.get_by_label("The edits are").select_option("id")
    page.get_by_label("Items per annotator").fill("4")
    page.get_by_text("A larger pool").click()
    expect(page.locator("#seats")).to_have_text("2")
    check(page)
    press(page, "Build and preview")
    page.get_by_role("link", name="Preview every condition").click(timeout=60_000)
    check(page)
    press(page, "Open the study")
    begin(page, page.locator("#entry").inner_text())
    expect(page.locator(".trial .text .added")).to_have_count(1)
    check(page)
    assert all("for the changed text?" in text for text in answer(page, 4))
    rows = [row for row in downloaded(page, study, "items.csv") if row["answers"] == "1"]
    assert sorted(r["model_output"] == r["original_output"] for r in rows) == [0, 0, 1, 1]


def pilot(page, study):
    page.goto(study + "pilots/")
    check(page)
    press(page, "Use this server’s endpoint")
    expect(page.locator(".pilot tbody tr")).to_have_count(2, timeout=60_000)
    expect(page.locator(".unparsed")).to_contain_text("Who knows?")
    check(page)
    assert downloaded(page, study, "responses.csv") == []
