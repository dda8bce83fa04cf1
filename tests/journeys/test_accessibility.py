"""Every page in Chromium, 320 px wide, under axe's rules for WCAG 2.2 AA."""

import re
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from apps.annotate.models import Trial
from tests.support import tiny
from tests.support.racing import at_once

PHONE = {"width": 320, "height": 640}
RULES = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}
TEXTS = [
    "👩‍👩‍👧 fire 👍🏽 and 🇯🇵 snow",
    "הסרט היה fire מאוד, (באמת)!",
    "这部电影很 fire 好看。雪が降る",
    "<img src=x onerror=alert(1)> fire &amp; " + "long" * 30,
]


@pytest.fixture
def site(transactional_db, tmp_path, build_study, backbone, serve):
    rows = [f'"{text}",{row % 2}\n' for row, text in enumerate(["the snow", *TEXTS])]
    (tmp_path / "scripts.csv").write_text("text,label\n" + "".join(rows), encoding="utf-8")
    design = {"questions": ["accuracy"], "conditions": ["gb", "pe_output"]}
    study = build_study(backbone, design=design, items={"file": "scripts.csv"}, **tiny.EVERY_PAGE)
    return SimpleNamespace(join_path=study.join_path, origin=serve())


@pytest.fixture
def page(browser):
    return browser.new_page(viewport=PHONE)


@pytest.fixture
def check(page):
    axe = Axe()

    def check():
        page.wait_for_load_state()
        found = axe.run(page, options=RULES)
        assert not found.violations_count, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url

    return check


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()


def sign_in(page, site):
    page.goto(site.origin)
    page.get_by_label("Username").fill("researcher")
    page.get_by_label("Password").fill("a long password")
    press(page, "Sign in")


def test_no_page_has_a_barrier(site, page, check):
    """One test, since most of its time goes on building the study."""
    take_part(site, page, check)
    look_around(site, page, check)
    for condition in ("gb", "pe_output"):
        preview_every_script(site, page, check, condition)


def take_part(site, page, check):
    page.goto(site.origin + site.join_path + "?id={{id}}")
    check()
    page.goto(site.origin + site.join_path + "?id=p1")
    check()
    press(page, "I agree")
    check()
    press(page, "Start")
    page.evaluate("document.forms[0].noValidate = true")
    press(page, "Next")
    expect(page.get_by_role("alert")).to_contain_text("Choose an answer")

    # From here on by the keyboard alone: a wrong try, a right one, practice and five texts.
    for step, key in enumerate(["1", "2", "2", None, *"12121"]):
        if step < 4:
            check()
        with page.expect_navigation():
            if key:
                page.keyboard.press(key)
            else:
                page.keyboard.press("Tab")
            page.keyboard.press("Enter")
    check()
    page.get_by_role("textbox").fill("<b>مرحبا</b>")
    press(page, "Finish")
    check()
    stored = Trial.objects.filter(position__gt=4).values_list("answer", flat=True)
    # In a thread, since Django will not query beside Playwright's event loop.
    assert at_once(list, [stored]) == [[0, 1, 0, 1, 0]]
    page.get_by_role("link", name="Withdraw").click()
    check()


def look_around(site, page, check):
    page.goto(site.origin + "/take/nobody/")
    check()
    page.goto(site.origin)
    check()
    sign_in(page, site)
    check()
    page.get_by_role("link", name="A tiny study").click()
    expect(page.locator(".chart")).to_be_visible(timeout=60_000)
    links = [
        "Each annotator",
        "Design",
        "Preview",
        "Recruiting",
        "Live",
        re.compile("^a[0-9a-f]{12}$"),
    ]
    for link in links:
        check()
        press(page, link, "link")
    expect(page.get_by_text("<b>مرحبا</b>")).to_be_visible()
    for link in ["Their answers", "<img src=x", "All items"]:
        check()
        press(page, link, "link")
    check()
    for path in ["/combined/?study=tiny", "/import/"]:
        page.goto(site.origin + path)
        check()


def preview_every_script(site, page, check, condition):
    directions = {}
    for number in [2, *range(7, 12)]:
        page.goto(f"{site.origin}/studies/tiny/preview/accuracy/{condition}/{number}/")
        check()
        if number > 2 and (text := page.locator(".item .text")).count():
            shown = text.text_content()
            directions[shown] = text.evaluate("element => getComputedStyle(element).direction")
            marked = text.locator("span").all_text_contents()
            assert ("fire" in marked) == (condition == "gb")
            if shown == TEXTS[0]:
                assert set(marked) <= set(shown.split())
            assert not page.locator("main img").count()
    assert directions == dict(zip(TEXTS, ["ltr", "rtl", "ltr", "ltr"], strict=True))
