"""What the signals' script counts of a real browser's events."""

from playwright.sync_api import expect

from apps.annotate.models import Trial
from tests.support.browsing import press

WHY = {"name": "why", "kind": "text", "question": "Why?", "required": True}
STUDY = {"checks": {"signals": True}, "design": {"extras": [WHY]}}
# A headless browser's tab is never hidden, so the page is told that it was, for so many seconds.
LEAVE_THE_TAB = """(seconds) => {
  const now = Date.now();
  for (const hidden of [true, false]) {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    Date.now = () => now + (hidden ? 0 : 1000 * seconds);
    document.dispatchEvent(new Event("visibilitychange"));
  }
}"""


def send(page):
    page.get_by_label("Cold").check()
    press(page, "Next")


def stored_counts():
    """Gives the counts above zero on each answered page, or None where there are no counts."""
    pages = Trial.objects.filter(answers__isnull=False).values_list("signals", flat=True)
    return [counts and {name: n for name, n in counts.items() if n} for counts in pages]


def test_copying_pasting_leaving_and_typing_are_counted(visit):
    with visit(STUDY) as page:
        box, item = page.get_by_label("Why?"), page.locator(".trial .item .text")
        length = len(item.inner_text())
        item.select_text()
        page.keyboard.press("Control+c")
        page.evaluate(LEAVE_THE_TAB, 7)
        page.reload()
        box.press("Control+v")
        page.keyboard.press("Control+z")
        page.keyboard.press("Control+Shift+z")
        send(page)

        # Spaces alone are a fault. The number keys still work beside the hidden input.
        page.keyboard.type("1  ")
        expect(box).to_have_value("  ")
        press(page, "Next")
        box.fill("")
        box.press_sequentially("my words")
        for key in "axv":
            page.keyboard.press(f"Control+{key}")
        send(page)

        box.focus()
        keyboard = page.context.new_cdp_session(page)
        for text in ("ゆ", "ゆき"):
            place = {"selectionStart": len(text), "selectionEnd": len(text)}
            keyboard.send("Input.imeSetComposition", {"text": text} | place)
        page.keyboard.insert_text("ゆき")
        page.keyboard.insert_text(" was dictated")
        send(page)

        box.evaluate("box => (box.value = 'by a script', box.dispatchEvent(new Event('input')))")
        page.get_by_label("Cold").check()
        press(page, "Finish")
    assert stored_counts() == [
        {"copies": 1, "pastes": 1, "pasted_characters": length, "sent_characters": length}
        | {"tab_switches": 1, "seconds_away": 7},
        {"typed_characters": 10, "sent_characters": 8},
        {"typed_characters": 15, "sent_characters": 15},
        {"sent_characters": 11},
    ]


def test_without_javascript_an_answer_is_stored_with_no_counts(visit):
    with visit(STUDY, java_script_enabled=False) as page:
        page.get_by_label("Why?").fill("It is about the weather.")
        send(page)
    assert stored_counts() == [None]
