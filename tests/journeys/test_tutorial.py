"""The manual's first tutorial: an advice study on a spreadsheet, made in the browser alone.

With MANUAL_PICTURES set to a folder, the test also saves the tutorial's screenshots there.
"""

import io
import os
from pathlib import Path

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.support.browsing import DESKTOP, PHONE, check, press, sign_in
from tests.support.installation import ROOT
from tests.support.scripted import read_csv

LONG = 120_000
ROWS = read_csv(ROOT / "study_templates/advice/items.csv")
COLUMNS = {
    "Question": "question",
    "Correct answer": "label",
    "Model answer": "brief_output",
    "Explanation": "brief_rationale",
}


@pytest.fixture
def origin(serve):
    return serve()


def workbook():
    book = Workbook()
    for row in [list(COLUMNS), *([row[name] for name in COLUMNS.values()] for row in ROWS)]:
        book.active.append(row)
    book.save(packed := io.BytesIO())
    return {"name": "quiz.xlsx", "mimeType": "application/zip", "buffer": packed.getvalue()}


def picture(page, name, top=None):
    """Check the page, and save it at desktop width from `top` down if pictures are wanted."""
    check(page)
    if folder := os.environ.get("MANUAL_PICTURES"):
        page.set_viewport_size(DESKTOP)
        scroll = "element => scrollBy(0, element.getBoundingClientRect().top - 90)"
        (top or page.locator("body")).evaluate(scroll)
        page.screenshot(path=Path(folder) / f"{name}.png")
        page.set_viewport_size(PHONE)


def start_from_the_spreadsheet(page):
    picture(page, "gallery")
    press(page, "Advice taking", "link")
    check(page)
    page.get_by_label("Spreadsheet").set_input_files(workbook())
    press(page, "Upload")
    heading = page.get_by_role("heading", name="Which column is which?")
    expect(heading).to_be_visible(timeout=LONG)
    page.get_by_label("Text", exact=True).select_option("Question")
    page.get_by_label("Gold label", exact=True).select_option("Correct answer")
    page.get_by_label("Model output").select_option("Model answer")
    for value in ("yes", "no"):
        page.get_by_label(f"“{value}”, in").fill(value.title())
    expect(page.get_by_role("checkbox", name="Explanation")).to_be_checked()
    page.get_by_label("Title").fill("Answer questions with advice")
    page.get_by_label("Short name").fill("quiz")
    picture(page, "columns", heading)
    press(page, "Create the draft")


def add_a_check_and_a_survey(page):
    page.get_by_text("Comprehension checks, attention checks and exclusions").click()
    page.get_by_role("button", name="Add a comprehension check").click()
    row = page.get_by_role("group", name="Comprehension check 1")
    row.get_by_label("Question", exact=True).fill("Is the computer always right?")
    row.get_by_label("Choices").fill("Always\nNot always")
    expect(row.get_by_label("Correct answer")).to_have_attribute("aria-invalid", "true")
    row.get_by_label("Correct answer").select_option("Not always")

    page.get_by_text("Survey and extra questions").click()
    page.get_by_role("button", name="Add a question").click()
    survey = page.get_by_role("group", name="Question 1")
    survey.get_by_label("Kind of answer").select_option("One choice")
    survey.get_by_label("Choices").fill("Never\nSometimes\nEvery day")
    survey.get_by_label("Question", exact=True).fill("How often do you use a chatbot?")
    survey.get_by_label("Short name").fill("chatbot_use")
    survey.get_by_label("When it is asked").select_option("At the end")
    expect(page.locator("#saved")).to_have_text("All changes are saved.")
    expect(page.locator("#saved")).to_be_visible()
    page.get_by_label("Page", exact=True).select_option("Comprehension check")
    shown = page.frame_locator("iframe:last-child")
    expect(shown.get_by_text("Is the computer always right?")).to_be_visible()
    picture(page, "checks", row)


def take_part(page, link):
    """Always answer No alone, and Yes after the advice. Return whether it was explained."""
    page.goto(link)
    press(page, "I agree")
    press(page, "Start")
    page.get_by_label("Not always").check()
    press(page, "Next")
    explained = set()
    for _ in range(2):
        (row,) = (row for row in ROWS if row["question"] in page.locator("main").inner_text())
        assert row["brief_rationale"] not in page.content()
        expect(page.locator(".decision")).to_have_count(0)
        page.get_by_role("radio", name="No").check()
        press(page, "Next")
        expect(page.locator(".decision")).to_contain_text(row["brief_output"].title())
        explained.add(row["brief_rationale"] in page.locator("main").inner_text())
        page.get_by_role("radio", name="Yes").check()
        press(page, "Next")
    page.get_by_label("Sometimes").check()
    check(page)
    press(page, "Finish")
    expect(page.get_by_role("heading", name="Thank you")).to_be_visible()
    (is_explained,) = explained
    return is_explained


def downloaded(page, name):
    press(page, "Results", "link")
    with page.expect_download(timeout=LONG) as download:
        page.get_by_role("link", name=name).click()
    return read_csv(download.value.path())


def test_a_student_runs_an_advice_study_with_her_own_check_and_survey(origin, page, browser):
    sign_in(page, origin)
    press(page, "Get started", "link")
    check(page)
    press(page, "New study", "link")
    start_from_the_spreadsheet(page)
    expect(page.frame_locator("iframe:last-child").get_by_role("radio").first).to_be_visible()
    picture(page, "design")
    page.get_by_label("Items per annotator").fill("2")
    page.get_by_label("Annotators per group").fill("1")
    add_a_check_and_a_survey(page)
    press(page, "Build and preview")
    expect(page.get_by_text("The study is built")).to_be_visible(timeout=LONG)
    press(page, "Preview every condition", "link")
    check(page)
    press(page, "Open the study")
    page.get_by_role("button", name="Copy the link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")

    assert {take_part(browser.new_page(viewport=PHONE), link) for _ in range(2)} == {True, False}

    press(page, "Results", "link")
    expect(page.locator(".chart").first).to_be_visible(timeout=LONG)
    check(page)
    answers = downloaded(page, "responses.csv")
    assert sorted((row["condition"], row["phase"], row["answer"]) for row in answers) == sorted(
        (condition, *step)
        for condition in ("Output", "Explanation")
        for step in [("before", "No"), ("after", "Yes")] * 2
    )
    assert [row["chatbot_use"] for row in downloaded(page, "annotators.csv")] == ["Sometimes"] * 2
