"""The Recruiting tab in Chromium: personal links, and Prolific from a draft to a settled bonus."""

from playwright.sync_api import expect

from tests.support.browsing import check, connected, press, sign_in
from tests.support.people import member
from tests.support.prolific import TOKEN, Prolific
from tests.support.scripted import Page, read_csv


def test_an_owner_issues_links_and_spends_on_prolific(live_server, chromium, build_study, settings):
    build_study(slug="personal", recruiting={"platform": "personal"})
    study = build_study(recruiting={"platform": "prolific"})
    member("researcher", password="a long password")
    with Prolific() as prolific, connected(chromium) as browser:
        settings.PROLIFIC_API_URL, settings.PROLIFIC_TOKEN = prolific.url, TOKEN
        settings.PUBLIC_URL = origin = live_server.url
        sign_in(page := browser.new_page(), origin)
        page.goto(f"{origin}/studies/personal/recruiting/")
        issue_links(page)
        page.goto(f"{origin}/studies/tiny/recruiting/")
        publish(page)
        submission = prolific.accept("AWAITING REVIEW")
        Page(origin + study.join_path + submission["query"]).finish()
        prolific.fail("/pay/", 500, after_acting=True)
        pay(page)
    assert (submission["status"], submission["bonus_payments"]) == ("APPROVED", [50])


def issue_links(page):
    press(page, "Issue new links")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download batch 1").click()
    first, _ = read_csv(download.value.path())
    page.get_by_label("IDs, one per line").fill(f"ann\n{first['id']}")
    press(page, "Issue links for these IDs")
    expect(page.get_by_text("were issued before")).to_be_visible()
    check(page)


def publish(page):
    page.get_by_label("Reward per annotator").fill("1.50")
    press(page, "Create the draft")
    check(page)
    press(page, "Publish")
    expect(page.locator("#cost")).to_contain_text("£4.20 with Prolific's fee and tax")
    check(page)
    press(page, "Publish")


def pay(page):
    press(page, "Approve")
    press(page, "Approve and pay")
    page.get_by_text("Pay a bonus").click()
    page.get_by_label("An amount for everyone").fill("0.50")
    press(page, "Show the bonus")
    press(page, "Pay the bonus")
    page.get_by_text("Pay a bonus").click()
    check(page)
    press(page, "Settle")
    check(page)
    press(page, "It was paid")
