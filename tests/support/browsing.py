"""Driving Chromium, under axe's rules for WCAG 2.2 AA."""

import os
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

PHONE = {"width": 320, "height": 640}
DESKTOP = {"width": 1200, "height": 800}

_RULES = {
    "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"],
    # Every rule still runs. Describing each element that passes would take most of the time.
    "resultTypes": ["violations"],
}
_AXE, _SHOTS = Axe(), count(1)


@contextmanager
def connected(chromium):
    """Yields the browser. Meanwhile Django will not query in this thread, as an event loop runs."""
    with sync_playwright() as driver, closing(driver.chromium.connect_over_cdp(chromium)) as own:
        yield own


def check(page):
    """On a phone. With SCREENSHOTS set to a folder, on a desktop too, and both are saved there."""
    page.wait_for_load_state()
    folder, name = os.environ.get("SCREENSHOTS"), f"{os.getpid()}-{next(_SHOTS):02}"
    for size in [DESKTOP, PHONE] if folder else [PHONE]:
        page.set_viewport_size(size)
        if folder:
            page.screenshot(path=Path(folder) / f"{name}-{size['width']}.png", full_page=True)
        found = _AXE.run(page, options=_RULES)
        assert not found.violations_count, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def sign_in(page, origin):
    page.goto(origin)
    page.get_by_label("Username").fill("researcher")
    page.get_by_label("Password").fill("a long password")
    press(page, "Sign in")
