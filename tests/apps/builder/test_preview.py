"""The preview of a study that is not built."""

import re
from pathlib import Path

import pytest
from django.conf import settings

from apps.accounts.models import Role
from apps.accounts.projects import project_get
from apps.annotate.pages import PageRenderer
from apps.annotate.seat_pages import pages_of
from apps.builder.drafts import draft_create
from apps.builder.preview import StudyPreview
from apps.corpora.uploads import upload_create
from apps.fieldwork.walkthrough import render_stop, stops_of
from ml.errors import InputError
from ml.study.templates import get_template, list_templates
from tests.support import every_kind, tiny
from tests.support.commands import run
from tests.support.people import member
from tests.support.protocols import changes_for
from tests.support.working import sent

PANEL = "/studies/tiny/edit/preview/"


def template_preview(name):
    return StudyPreview.of_file(get_template(name).folder / "study.toml")


def main_of(html):
    return re.sub(r"<form.*?>", "<form>", html[html.index("<main>") : html.index("</main>")])


@pytest.mark.parametrize("design", ["forward", "learn_test", "counterfactual", "within", "advice"])
def test_each_page_is_one_that_the_built_study_shows(design, db, build_study, tmp_path):
    if design == "advice":
        own = {"protocol": "advice", "questions": ["accuracy"], "feedback": "each"}
        changes = every_kind.every_question(tmp_path, **own)
    else:
        changes = changes_for(tmp_path, design)
    study = build_study(**changes | tiny.EVERY_PAGE)
    preview = StudyPreview.of_file(tmp_path / "study.toml")
    shown = preview.questionnaire(list(preview.conditions)[-1])
    cell = {"question": shown.question, "condition__in": [shown.condition, "all"]}
    seat = pages_of(study.questionnaires.get(**cell).seats.earliest("number"))
    renderer = PageRenderer(study, preview={"cell": "any"})
    built = [
        main_of(render_stop(renderer, seat, stop, action="", previous_address="").text)
        for stop in stops_of(seat)
    ]
    places = [built.index(main_of(shown.html(key))) for key in shown.pages]
    assert places == sorted(set(places))
    assert {"consent", "instructions", "comprehension", "practice", "item"} <= shown.pages.keys()
    assert "Placeholder" not in shown.html()


@pytest.mark.parametrize("template", list_templates(), ids=lambda template: template.name)
def test_every_template_has_a_picture_and_previews_without_a_database(template):
    picture = (Path(settings.ROOT) / "static/gallery" / f"{template.name}.png").read_bytes()
    assert picture[16:24] == (800).to_bytes(4) + (600).to_bytes(4)
    assert len(picture) < 35_000
    preview = template_preview(template.name)
    rows = set()
    for condition in preview.conditions:
        shown = preview.questionnaire(condition, same_items=True)
        assert 'class="panel item"' in shown.html()
        rows.add(shown._offered[shown.default_page].planned.card.item.row)
    assert len(rows) == 1


def test_the_first_page_offered_is_the_one_that_shows_the_condition():
    advice = template_preview("advice").questionnaire()
    assert advice.pages[advice.default_page] == "Item, step 2"
    assert "The model decided" in main_of(advice.html())
    assert 'class="decision"' not in advice.html("item")


@pytest.mark.parametrize(
    ("template", "condition", "named", "shown"),
    [
        ("proto-lm", "lime", "the explanation", 'class="for-3"'),
        ("proto-lm", "pe_output", "the model output and the explanation", "[model output]"),
        ("language-model", "self_highlight", "the explanation", 'class="chosen"'),
        ("llm-follow-ups", "ne", "the model output and the second text", "will write this text"),
    ],
)
def test_what_a_model_would_make_is_marked_as_a_placeholder(template, condition, named, shown):
    questionnaire = template_preview(template).questionnaire(condition)
    assert f"<strong>Placeholder</strong> for {named}," in questionnaire.html()
    assert shown in questionnaire.html()
    assert "Placeholder" not in questionnaire.html("instructions")


def test_a_model_at_an_endpoint_needs_no_endpoint(tmp_path):
    model, design = {"kind": "llm", "endpoint": True}, {"conditions": ["reasoning"]}
    path = tiny.write_study(tmp_path, model=model, design=design, items={"output": None})
    assert "explanation will appear here" in StudyPreview.of_file(path).questionnaire().html()


def test_the_command_gives_pages_that_load_and_send_nothing(tmp_path):
    path = tiny.write_study(tmp_path, title="<b>Mine</b>")
    (only,) = run("study", "preview", path, "--json")[0]["previews"]
    assert (only["condition"], only["page"]) == ("ne", "item")
    assert not re.search(r"<link|<script[^>]*src=|<form[^>]*post|<b>Mine", only["html"])
    assert all(part in only["html"] for part in ("--paper:", "function enableSlider"))
    options = ("--page", "consent", "--out", tmp_path, "--json")
    (file,) = run("study", "preview", path, *options)[0]["files"]
    assert "I agree to take part" in Path(file).read_text("utf-8")
    with pytest.raises(InputError, match=r"no page 'survey'\. It has 'consent', 'instructions'"):
        run("study", "preview", path, "--page", "survey", "--json")


def test_the_panel_shows_the_saved_draft_or_says_why_it_cannot(client, db, tmp_path, build_study):
    client.force_login(member("viewer", Role.VIEWER))
    text = tiny.write_study(tmp_path).read_text()
    draft = draft_create(project=project_get(), text=text)
    assert "needs items.csv" in client.get(PANEL).json()["obstacle"]
    upload_create(
        project=draft.project, file=sent("items.csv", (tmp_path / "items.csv").read_text())
    )

    contents = client.get(PANEL, {"page": "consent", "condition": "removed"}).json()
    assert [menu["chosen"] for menu in contents["menus"].values()] == [
        *("ne", "simulatability", "consent")
    ]
    assert "You will read 4 texts" in contents["html"]
    assert contents["note"] == "NE: no explanation."

    draft.text = tiny.write_study(tmp_path, pages={"consent": "Our *own* words"}).read_text()
    draft.save()
    assert "Our <em>own</em> words" in client.get(PANEL, {"page": "consent"}).json()["html"]
    other = (tmp_path / "items.csv").read_text().replace("snow", "sleet").replace("fire", "sleet")
    upload_create(project=draft.project, file=sent("items.csv", other), replace=True)
    assert "sleet" in client.get(PANEL).json()["html"]

    draft.text = tiny.write_study(tmp_path, design={"items": 400}).read_text()
    draft.save()
    assert "400 asked for" in client.get(PANEL).json()["obstacle"]
    build_study()
    assert "has been opened" in client.get(PANEL).json()["obstacle"]
