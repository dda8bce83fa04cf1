"""A language model's study in the browser, with a Celery worker and a stand-in endpoint."""

import pytest
from playwright.sync_api import expect

from apps.accounts.projects import project_get
from apps.corpora.uploads import upload_create
from tests.support import tiny
from tests.support.browsing import PHONE, check, press, sign_in
from tests.support.endpoint import FILTERED, HANG, KEY, endpoint, weather_model
from tests.support.installation import on_the_tests_database, wait_until
from tests.support.servers import redis_server
from tests.support.working import do_jobs, sent

ROWS = tiny.examples(12)


def filtering_one_row(body):
    return FILTERED if f"Text: {ROWS[0].texts[0]}\\n" in str(body) else weather_model(body)


@pytest.fixture
def site(transactional_db, tmp_path, serve):
    """Gives the address and the stand-in, which hangs until a test mends it."""
    upload_create(project=project_get(), file=sent("rows.csv", tiny.table(ROWS)))
    do_jobs()
    with endpoint(lambda body: HANG) as model, redis_server() as redis:
        own = {"URL": model.url, "KEY": KEY, "MODEL": "stand-in", "TIMEOUT": "3600"}
        variables = {f"SECONDGUESS_LLM_{name}": value for name, value in own.items()}
        variables["REDIS_URL"] = redis.url
        with on_the_tests_database(tmp_path, **variables).running("worker"):
            yield serve(**variables), model


def test_a_language_model_is_studied_from_the_pages(site, browser):
    origin, model = site
    page = browser.new_page(viewport=PHONE)
    sign_in(page, origin)
    page.goto(f"{origin}/projects/lab/data/")
    press(page, "rows.csv", "link")
    page.get_by_label("“0”, in").fill("Cold")
    page.get_by_label("“1”, in").fill("Hot")
    press(page, "Confirm")
    prompt_the_model(page, origin, model)
    build_with_follow_ups(page)
    press(page, "Replies", "link")
    press(page, "1 refused", "link")
    expect(page.locator(".reply")).to_contain_text("The prompt was filtered")
    page.get_by_text("The prompt", exact=True).click()
    check(page)

    press(page, "Preview", "link")
    press(page, "Open the study")
    page.goto(page.locator("#entry").inner_text())
    press(page, "I agree")
    press(page, "Start")
    expect(page.locator("main")).to_contain_text("as it says <b>")
    check(page)


def prompt_the_model(page, origin, model):
    page.goto(f"{origin}/projects/lab/models/new/")
    page.get_by_role("radio", name="Prompt a language model").check()
    page.get_by_label("Use this server’s endpoint").check()
    check(page)
    with page.expect_navigation():
        page.locator("main form button").last.click()
    expect(page.locator("main")).to_contain_text("up to 24 new calls")
    check(page)
    press(page, "Start")
    wait_until(lambda: model.bodies)
    # The only worker would be held for an hour, unless cancelling frees it.
    press(page, "Cancel")
    model.reply = filtering_one_row
    press(page, "Try again")
    expect(page.locator(".report")).to_contain_text("1 refused (row 1)", timeout=60_000)
    check(page)


def build_with_follow_ups(page):
    press(page, "Design a study", "link")
    for name in ("name", "title"):
        page.locator(f"input[name={name}]").fill("Follow-ups")
    with page.expect_navigation():
        page.locator("button[value=design]").click()
    page.get_by_role("radio", name="Counterfactual simulation").check()
    page.get_by_label("The edits are").select_option("(follow-ups)")
    page.get_by_label("Items per annotator").fill("3")
    page.locator("input[name=conditions][value=ne]").uncheck()
    check(page)
    press(page, "Build and preview")
    expect(page.locator("main")).to_contain_text("new calls")
    check(page)
    press(page, "Build it")
    page.get_by_role("link", name="Read the follow-ups").click(timeout=60_000)
    page.get_by_label("Strike out").first.check()
    press(page, "Save and build again")
    press(page, "Build it")
    page.get_by_role("link", name="Read the follow-ups").click(timeout=60_000)
    expect(page.locator("summary", has_text="Struck out (1)")).to_be_visible()
    check(page)
