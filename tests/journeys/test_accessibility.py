"""Every page in Chromium, 320 px wide, under axe's rules for WCAG 2.2 AA."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from apps.annotate.models import Trial
from tests.support import tiny
from tests.support.browsing import PHONE, check, press, sign_in
from tests.support.racing import at_once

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


def test_no_page_has_a_barrier(site, page):
    """One test, since most of its time goes on building the study."""
    take_part(site, page)
    look_around(site, page)
    for condition in ("gb", "pe_output"):
        preview_every_script(site, page, condition)


def take_part(site, page):
    page.goto(site.origin + site.join_path + "?id={{id}}")
    check(page)
    page.goto(site.origin + site.join_path + "?id=p1")
    check(page)
    press(page, "I agree")
    check(page)
    press(page, "Start")
    page.evaluate("document.forms[0].noValidate = true")
    press(page, "Next")
    expect(page.get_by_role("alert")).to_contain_text("Choose an answer")

    # From here on by the keyboard alone: a wrong try, a right one, practice and five texts.
    for step, key in enumerate(["1", "2", "2", None, *"12121"]):
        if step < 4:
            check(page)
        with page.expect_navigation():
            if key:
                page.keyboard.press(key)
            else:
                page.keyboard.press("Tab")
            page.keyboard.press("Enter")
    check(page)
    page.get_by_role("textbox").fill("<b>مرحبا</b>")
    press(page, "Finish")
    check(page)
    stored = Trial.objects.filter(position__gt=4).values_list("answers__answer", flat=True)
    # In a thread, since Django will not query beside Playwright's event loop.
    assert at_once(list, [stored]) == [[0, 1, 0, 1, 0]]
    page.get_by_role("link", name="Withdraw").click()
    check(page)


def look_around(site, page):
    page.goto(site.origin + "/take/nobody/")
    check(page)
    sign_in(page, site.origin)
    page.get_by_role("link", name="A tiny study").click()
    expect(page.locator(".chart")).to_be_visible(timeout=60_000)
    links = [
        "Results by annotator",
        "Audit",
        "Recruiting",
        "Live",
        re.compile("^a[0-9a-f]{12}$"),
    ]
    for link in links:
        check(page)
        press(page, link, "link")
    expect(page.get_by_text("<b>مرحبا</b>")).to_be_visible()
    for link in ["Their answers", "<img src=x", "All items"]:
        check(page)
        press(page, link, "link")
    check(page)
    for path in ["/combined/?study=tiny", "/import/"]:
        page.goto(site.origin + path)
        check(page)


def preview_every_script(site, page, condition):
    directions = {}
    for number in [2, *range(7, 12)]:
        page.goto(f"{site.origin}/studies/tiny/preview/accuracy/{condition}/{number}/")
        check(page)
        if number > 2 and (text := page.locator(".trial .item .text")).count():
            shown = text.text_content()
            directions[shown] = text.evaluate("element => getComputedStyle(element).direction")
            marked = text.locator("span").all_text_contents()
            assert ("fire" in marked) == (condition == "gb")
            if shown == TEXTS[0]:
                assert set(marked) <= set(shown.split())
            assert not page.locator("main img").count()
    assert directions == dict(zip(TEXTS, ["ltr", "rtl", "ltr", "ltr"], strict=True))
