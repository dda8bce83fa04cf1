"""The builder's live preview in Chromium, inside a form that counts what reaches it."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

from django.db import connection
from playwright.sync_api import expect

from apps.accounts.projects import project_get
from apps.builder.drafts import draft_create
from apps.corpora.uploads import upload_create
from ml.study.templates import STUDY_FILE, get_template
from tests.support.browsing import PHONE, check, connected
from tests.support.people import member
from tests.support.working import sent

HOST = """{% extends "researcher.html" %}
{% block content %}<h1>Edit</h1><form>{% include "builder/_preview.html" %}</form>{% endblock %}"""
COUNT_EDITS = """window.edits = 0;
for (const name of ["input", "change"]) document.addEventListener(name, () => edits++);"""
SAVED = "document.body.dispatchEvent(new Event('draft-saved'))"


def test_the_panel_follows_the_draft_and_keeps_its_choice(
    live_server, chromium, client, settings, tmp_path
):
    (tmp_path / "builder").mkdir()
    (tmp_path / "builder/edit.html").write_text(HOST)
    templates = deepcopy(settings.TEMPLATES)
    templates[0]["DIRS"].insert(0, tmp_path)
    settings.TEMPLATES = templates
    files = get_template("proto-lm").files("tiny")
    draft = draft_create(project=project_get(), text=files.pop(STUDY_FILE).decode())
    for name, content in files.items():
        upload_create(project=draft.project, file=sent(name, content))
    client.force_login(member("researcher"))
    session = {"name": "sessionid", "value": client.session.session_key, "url": live_server.url}

    with connected(chromium) as browser, ThreadPoolExecutor(1) as database:

        def save(old, new):
            draft.text = draft.text.replace(old, new)
            database.submit(lambda: (draft.save(), connection.close())).result()
            page.evaluate(SAVED)

        page, problems = browser.new_page(viewport=PHONE), []
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.context.add_cookies([session])
        page.goto(f"{live_server.url}/studies/tiny/edit/")
        page.evaluate(COUNT_EDITS)
        shown = page.frame_locator("iframe:last-child")
        page.get_by_label("Condition").select_option("lime")
        expect(shown.get_by_text("for the explanation, until")).to_be_visible()
        shown.get_by_label("Positive").check()
        shown.get_by_role("button", name="Next").click()
        expect(shown.get_by_label("Positive")).to_be_checked()
        check(page)

        page.get_by_label("Page", exact=True).select_option("Consent")
        save("items = 12", "items = 400")
        expect(page.get_by_role("status")).to_contain_text("400 asked for")
        expect(page.locator("iframe:last-child")).to_be_hidden()
        save("items = 400", "items = 7")
        expect(shown.get_by_text("You will read 7 texts")).to_be_visible()
        expect(page.get_by_label("Condition")).to_have_value("lime")
        assert page.evaluate("edits") == 0

        page.context.clear_cookies()
        page.evaluate(SAVED)
        expect(page.get_by_role("status")).to_contain_text("signed out")
    assert problems == []
