"""What only a real browser shows: keys, taps, marks and layout."""

import pytest
from playwright.sync_api import expect

from apps.annotate.models import Trial
from tests.support import tiny
from tests.support.browsing import check, press
from tests.support.every_kind import (
    EXTRAS,
    every_block,
    every_question,
    multiple_choice,
    write_lines,
    write_rows,
)
from tests.support.protocols import changes_for


def showing(folder, condition):
    changes = every_block(folder)
    changes["design"]["conditions"] = [condition]
    return changes


def stored_answers():
    return [trial.answers for trial in Trial.objects.filter(answers__isnull=False)]


def type_and_send(page, keys):
    for key in keys:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_number_keys_answer_each_question_in_turn(visit, tmp_path):
    classes = {str(number): f"Class {number}" for number in range(9)}
    design = {"extras": [{"name": "confidence", "points": 10}], "items": 6}
    with visit({"labels": classes, "design": design}) as page:
        for keys in ("38", "310", "11", "110"):
            type_and_send(page, keys)
        page.get_by_label("Class 4").click()
        type_and_send(page, "2")
    given = [(each["answer"], each["confidence"]) for each in stored_answers()]
    assert given == [(2, 8), (2, 10), (0, 1), (0, 10), (4, 2)]


def test_number_keys_are_off_where_two_digits_could_be_one_answer_or_two(visit, tmp_path):
    with visit(every_question(tmp_path, extras=EXTRAS[2:4])) as page:
        page.keyboard.type("210")
        expect(page.locator("form input:checked")).to_have_count(0)


def test_enter_goes_on_from_feedback(visit):
    with visit({"practice": {"items": 1}}) as page:
        type_and_send(page, "1")
        expect(page.locator(".verdict")).to_be_visible()
        type_and_send(page, "")
        expect(page.get_by_role("heading", name="Text 1 of 4")).to_be_visible()


@pytest.mark.parametrize("has_script", [True, False])
def test_a_double_tap_skips_no_example(visit, tmp_path, has_script):
    changes = changes_for(tmp_path, "learn_test", learning_items=3)
    with visit(changes, java_script_enabled=has_script) as page:
        press(page, "Next")
        button = page.get_by_role("button", name="Next")
        button.hover()
        # With the page's clock stopped, the second tap is quick however slow the machine is.
        (clock := page.context.new_cdp_session(page)).send("Animation.enable")
        clock.send("Animation.setPlaybackRate", {"playbackRate": 0})
        press(page, "Next")
        page.wait_for_timeout(800)
        button.click(force=True)
        clock.send("Animation.setPlaybackRate", {"playbackRate": 1})
        press(page, "Next")
        expect(page.get_by_role("heading", name="Example 3 of 3")).to_be_visible()


def test_shading_has_no_signs_and_needs_no_colour(visit, tmp_path):
    look = """word => {
        const line = getComputedStyle(word), added = getComputedStyle(word, "::after").content;
        return [line.borderBottomStyle, line.borderBottomWidth, added.split(" / ")[0]];
    }"""
    with visit(showing(tmp_path, "Words"), start=False) as page:
        check(page)
        press(page, "Start")
        words = page.locator(".trial .text span").all()
        assert [word.evaluate(look) for word in words] == [
            ["solid", "6px", '""'],
            ["dashed", "3px", '""'],
        ]


def test_an_arabic_text_that_begins_in_latin_letters_runs_right_to_left(visit, tmp_path):
    write_rows(tmp_path / "ar.csv", [{"text": "iPhone هاتف رائع", "label": 0, "predicted": 0}])
    changes = {"items": {"file": "ar.csv"}, "design": {"items": 1}, "pages": {"language": "ar"}}
    with visit(changes) as page:
        expect(page.locator(".trial .text")).to_have_css("direction", "rtl")


def test_on_a_phone_the_text_stays_in_view_and_long_examples_are_shortened(visit, tmp_path):
    changes = showing(tmp_path, "Cases")
    changes["design"]["extras"] = [{"name": "confidence", "points": 10}]
    examples = [{"text": "a long story " * 200, "label": "Hot"}] * 5
    write_lines(tmp_path / "cases.jsonl", [{"examples": examples}] * len(tiny.items()))
    with visit(changes) as page:
        assert page.evaluate("document.documentElement.scrollHeight") < 3500
        page.get_by_role("button", name="Next").scroll_into_view_if_needed()
        expect(page.locator(".trial > .item .text")).to_be_in_viewport()
        expect(page.get_by_role("radio", name="Cold")).to_be_in_viewport()
        points = page.locator(".scale .choice").all()
        assert len({point.bounding_box()["y"] for point in points}) == 1
        page.locator(".shortened summary").first.click()
        expect(page.locator(".shortened details .text").first).to_be_visible()
        check(page)


def test_options_have_no_barrier(visit, tmp_path):
    with visit(multiple_choice(tmp_path, shuffle_options=True)) as page:
        check(page)


@pytest.mark.parametrize("has_script", [True, False])
def test_every_kind_of_question_can_be_answered(visit, tmp_path, has_script):
    def go_on(button="Next"):
        if has_script:
            check(page)
        press(page, button)

    changes = every_question(tmp_path, items=2)
    with visit(changes, start=False, java_script_enabled=has_script) as page:
        page.get_by_label("Cook").check()
        page.get_by_label("Years in it?").fill("12")
        go_on()
        press(page, "Start")
        for number in range(2):
            page.get_by_label("I cannot tell").check()
            page.get_by_role("radio", name="10").check()
            if has_script:
                page.get_by_role("slider").press("End")
            else:
                page.get_by_role("spinbutton").fill("100")
            page.locator(".markable input").first.check()
            go_on()
            if not number:
                page.get_by_label("So-so").check()
                go_on()
        for point in page.get_by_role("radio", name="4").all():
            point.check()
        page.get_by_label("Luck").check()
        go_on("Finish")
        go_on()
        expect(page.locator("#completion-code")).to_be_visible()
    start, item, middle, _, end = stored_answers()
    assert start | middle == {"job": "Cook", "years": 12, "mood": 2}
    assert item.pop("cues")[:2] == [1, 0]
    assert item == {"answer": "abstained", "confidence": 10, "chance": 100}
    assert end == {"trust": [4, 4, 4], "used": ["Luck"]}
