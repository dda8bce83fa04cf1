"""Each kind of page of advice, comparison, rating and annotation, in a real browser."""

import pytest
from playwright.sync_api import expect

from apps.annotate.models import Annotator, Trial
from apps.results.people import study_answers
from apps.studies.models import Study
from tests.support.browsing import DESKTOP, check, press
from tests.support.designs import changes_for


def stored_marks():
    return [trial.answers["why"] for trial in Trial.objects.filter(answers__isnull=False)]


def centre(page, index):
    box = page.locator(".markable input").nth(index).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def label_and_send(page):
    page.get_by_label("Cold").check()
    press(page, "Next")


@pytest.mark.parametrize(
    ("name", "has_script"),
    [
        *((name, True) for name in ("advice", "compare", "pointing", "annotation", "stakes")),
        # Only these two have pages that the script changes.
        *((name, False) for name in ("annotation", "stakes")),
    ],
)
def test_a_design_is_completed_and_axe_finds_nothing(visit, tmp_path, name, has_script):
    keys = {"conditions": ["Reason"]} if name == "advice" else {}
    changes = changes_for(tmp_path, name, items=1, **keys)
    with visit(changes, start=False, java_script_enabled=has_script) as page:
        for _ in range(5):
            if has_script:
                check(page)
            if not page.locator("main form").count():
                break
            for group in page.locator("main form fieldset").all():
                group.locator("input").first.check()
            with page.expect_navigation():
                page.locator("main form button").press("Enter")
        expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    assert Annotator.objects.get().finished_at


def test_two_explanations_stand_side_by_side_where_there_is_room(visit, tmp_path):
    with visit(changes_for(tmp_path, "compare")) as page:
        first, second = (each.bounding_box() for each in page.locator(".sides section").all())
        assert second["y"] > first["y"]
        page.set_viewport_size(DESKTOP)
        first, second = (each.bounding_box() for each in page.locator(".sides section").all())
        assert (first["y"], first["width"]) == (second["y"], second["width"])


def test_words_are_marked_by_clicking_and_dragging(visit, tmp_path):
    def drag(*words):
        page.mouse.move(*centre(page, words[0]))
        page.mouse.down()
        for word in words[1:]:
            page.mouse.move(*centre(page, word), steps=3)
        page.mouse.up()

    with visit(changes_for(tmp_path, "annotation", items=5)) as page:
        for drags in ([(1, 3)], [(3, 0), (1, 2)], [(1, 3, 1)], [(0,), (2,), (0,)]):
            page.locator(".markable").scroll_into_view_if_needed()
            for words in drags:
                drag(*words)
            label_and_send(page)
    assert stored_marks() == [[0, 1, 1, 1], [1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0]]


def test_words_are_marked_by_tapping_and_swiping(visit, tmp_path):
    with visit(changes_for(tmp_path, "annotation"), has_touch=True) as page:
        page.touchscreen.tap(*centre(page, 0))
        touch, (start, y), (end, _) = (
            page.context.new_cdp_session(page),
            *map(centre, [page] * 2, (2, 3)),
        )
        path = [{"x": start + (end - start) * step / 8, "y": y} for step in range(9)]
        events = [("Start", path[:1]), *(("Move", [point]) for point in path[1:]), ("End", [])]
        for kind, points in events:
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        label_and_send(page)
    assert stored_marks() == [[1, 0, 1, 1]]


def test_words_are_marked_by_keyboard_and_are_one_stop_for_tab(visit, tmp_path):
    with visit(changes_for(tmp_path, "annotation")) as page:
        for key in ("2", "ArrowRight", "Space", "Shift+ArrowRight", "Home", "Tab"):
            page.keyboard.press(key)
        expect(page.get_by_role("button", name="Next")).to_be_focused()
        press(page, "Next")
    assert stored_marks() == [[0, 1, 1, 0]]


def test_number_keys_answer_a_page_that_has_only_a_rating(visit, tmp_path):
    with visit(changes_for(tmp_path, "pointing")) as page:
        page.keyboard.press("6")
        press(page, "Next")
    assert Trial.objects.get(position=1).answers == {"importance": 6}


def test_the_countdown_ends_and_a_late_answer_is_still_taken(visit, tmp_path):
    with visit(changes_for(tmp_path, "stakes", time_limit=1)) as page:
        expect(page.get_by_role("status")).to_have_text("The time has ended. Please answer now.")
        check(page)
        label_and_send(page)
    (response,), _ = study_answers(Study.objects.get())
    assert (response.answer, response.late) == ("Cold", True)
