"""The whole job in Chromium, against a real server, with no barrier on any page."""

import io
import json
import re

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from apps.accounts.keys import invitation_create
from apps.accounts.models import Role
from apps.accounts.projects import project_get
from tests.support import tiny
from tests.support.browsing import check, press, sign_in
from tests.support.installation import on_the_tests_database
from tests.support.scripted import Page, read_csv

LONG = 120_000


def choose_file(page, label, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label(label, exact=True).set_input_files(file)


def upload_texts(page, name, content):
    choose_file(page, "File", name, content)
    press(page, "Upload")
    expect(page.get_by_role("heading", name="Are these the right columns?")).to_be_visible(
        timeout=LONG
    )
    for value, shown in tiny.LABELS.pairs():
        page.get_by_label(f"“{value}”, in").fill(shown)


def start_a_design(page, name):
    press(page, "Design a study", "link")
    page.get_by_label("Title").fill("Can you predict the model?")
    page.get_by_label("Short name").fill(name)


def build(page):
    press(page, "Build and preview")
    expect(page.get_by_text("The study is built")).to_be_visible(timeout=LONG)


def open_and_take_part(page, seats):
    """Gives the rows of responses.csv."""
    press(page, "Open the study")
    page.get_by_role("button", name="Copy the link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    for _ in range(seats):
        Page(link).finish()
    expect(page.get_by_text(f"{seats} of {seats}", exact=True)).to_be_visible(timeout=LONG)
    check(page)
    press(page, "Results", "link")
    expect(page.locator(".chart")).to_be_visible(timeout=LONG)
    with page.expect_download() as download:
        page.get_by_role("link", name="responses.csv").click()
    return read_csv(download.value.path())


@pytest.fixture
def site(serve, tmp_path, backbone):
    (tmp_path / "home/library").mkdir(parents=True)
    (tmp_path / "home/library/tiny-bert").symlink_to(backbone)
    return serve()


def test_training_proto_lm_on_a_workbook(site, page):
    page.goto(site)
    check(page)
    sign_in(page, site)
    press(page, "Get started", "link")
    check(page)
    press(page, "Upload data", "link")
    check(page)
    book = Workbook()
    for row in [["Weather"], ["Text", "Label"], *([*e.texts, e.label] for e in tiny.examples(60))]:
        book.active.append(row)
    book.save(packed := io.BytesIO())
    upload_texts(page, "weather.xlsx", packed.getvalue())
    check(page)
    press(page, "Confirm the columns")
    press(page, "Choose a model", "link")
    page.get_by_label("Pretrained model", exact=True).fill("tiny-bert")
    page.get_by_text("More settings").click()
    page.get_by_label("Maximum epochs").fill("3")
    check(page)
    press(page, "Start")
    expect(page.get_by_text("Training the Proto-lm model")).to_be_visible(timeout=LONG)
    check(page)
    expect(page.get_by_role("heading", name="Prototypes", exact=True)).to_be_visible(timeout=LONG)
    assert (
        page.evaluate("Promise.all([...document.images].map(i => i.decode())).then(d => d.length)")
        == 3
    )
    check(page)

    start_a_design(page, "Weather")
    check(page)
    press(page, "Choose its conditions")
    expect(page.locator("#seats")).to_have_text("20")
    power = page.locator("#power").inner_text()
    page.get_by_text("The build should take about").click(timeout=LONG)
    expect(page.locator("#build-time")).to_contain_text("Explaining with pe")
    page.get_by_label("PE+Output").check()
    page.get_by_label("Items per annotator").fill("4")
    page.get_by_label("Annotators per group").fill("1")
    page.get_by_label("Hourly pay").fill("30")
    expect(page.locator("#forecast dd")).to_have_text(["3", "4", "6.00", re.compile("%")])
    assert page.locator("#power").inner_text() != power
    page.get_by_text("Consent, instructions and other pages").click()
    check(page)
    build(page)
    check(page)
    press(page, "Preview every condition", "link")
    expect(page.locator(".side-by-side h3")).to_have_text(
        [
            "NE (no explanation)",
            "PE (prototype explanations)",
            "PE+Output (prototype explanations and the model output)",
        ]
    )
    check(page)
    answers = open_and_take_part(page, 3)
    assert sorted(row["condition"] for row in answers) == sorted(["ne", "pe", "pe_output"] * 4)


@pytest.fixture
def invitation(tmp_path, transactional_db, postgres_url, redis_url):
    """To a server with a Celery worker."""
    path = invitation_create(project=project_get(), role=Role.VIEWER, by=None)
    site = on_the_tests_database(tmp_path, REDIS_URL=redis_url)
    with site.running("worker", "--queues", "cpu"), site.serving() as origin:
        yield origin + path


def test_an_invited_student_brings_predictions_and_explanations(invitation, page):
    page.goto(invitation)
    page.get_by_label("Username").fill("student")
    for label in ("Password", "The same again"):
        page.get_by_label(label, exact=True).fill("a long password")
    check(page)
    press(page, "Make my account")
    press(page, "Projects", "link")
    press(page, "New project", "link")
    page.get_by_label("Name").fill("Thesis")
    check(page)
    press(page, "Create the project")
    press(page, "Upload data", "link")
    upload_texts(page, "items.csv", tiny.table(tiny.items()).replace(",", ";").encode("utf-16"))
    press(page, "Confirm the columns")
    scores = ([float(word in tiny.KEYWORDS) for word in e.texts[0].split()] for e in tiny.items())
    files = {
        "Shades.jsonl": "\n".join(json.dumps({"scores": each}) for each in scores),
        "Reasons.jsonl": tiny.reasons(tiny.items()),
    }
    texts = page.url
    for name, content in files.items():
        page.goto(texts)
        choose_file(page, "File of JSON Lines", name, content.encode())
        if name == "Reasons.jsonl":
            page.get_by_text("The format of an explanation file").click()
            check(page)
        press(page, "Upload and check")
        expect(page.get_by_text("Every line fits")).to_be_visible(timeout=LONG)
    check(page)
    press(page, "Choose a model", "link")
    expect(page.get_by_label("Use predictions made elsewhere")).to_be_checked()
    press(page, "Start")
    expect(page.get_by_text("The model is ready")).to_be_visible(timeout=LONG)
    start_a_design(page, "Mine")
    press(page, "Choose its conditions")
    page.get_by_label("Annotators per group").fill("1")
    build(page)
    press(page, "Preview every condition", "link")
    expect(page.locator(".side-by-side h3")).to_have_text(
        ["NE (no explanation)", "Shades", "Reasons"]
    )
    expect(page.get_by_text(re.compile("It says <b>(snow|fire)</b>"))).to_be_visible()
    check(page)
    answers = open_and_take_part(page, 3)
    assert sorted(row["condition"] for row in answers) == sorted(["ne", "Shades", "Reasons"] * 8)

    press(page, "Make a copy")
    press(page, "Edit it as a study file", "link")
    for link in ["Thesis", "Data", "Models", "Members"]:
        check(page)
        press(page, link, "link")
    press(page, "Make a link")
    for link in ["Projects", "student", "the API’s reference"]:
        check(page)
        press(page, link, "link")
    page.get_by_text("Create study").click()
    check(page)
