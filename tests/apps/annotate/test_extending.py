"""A new block and a new question, each as one module, one template and one registry line.

The modules and templates are those that CONTRIBUTING.md prints.
"""

import io
import re
import sys
from importlib import import_module

import pytest

import ml.pages.blocks
import ml.pages.questions
from apps.accounts.projects import project_get
from apps.annotate.models import Trial
from apps.pilots.prompts import prompts_of
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from tests.support.every_kind import every_block
from tests.support.installation import ROOT

RECIPES = re.findall(
    r"Write `(.*?)`.*?```\w+\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S
)


@pytest.fixture
def extended(tmp_path, monkeypatch, settings):
    assert [path for path, _ in RECIPES] == [
        *("ml/pages/blocks/quote.py", "templates/blocks/quote.html"),
        *("ml/pages/questions/clock.py", "templates/questions/clock.html"),
    ]
    for path, source in RECIPES:
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(source)
    for package in (ml.pages.blocks, ml.pages.questions):
        folder = tmp_path / package.__name__.replace(".", "/")
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    engine, *others = settings.TEMPLATES
    settings.TEMPLATES = [engine | {"DIRS": [*engine["DIRS"], tmp_path / "templates"]}, *others]
    quote, clock = map(import_module, ["ml.pages.blocks.quote", "ml.pages.questions.clock"])
    monkeypatch.setitem(ml.pages.blocks.BLOCKS, "quote", quote.Quote)
    monkeypatch.setitem(ml.pages.questions.QUESTION_KINDS, "clock", clock.ClockTime)
    yield
    del sys.modules[quote.__name__], sys.modules[clock.__name__]


@pytest.mark.django_db
def test_they_are_served_stored_and_exported(extended, build_study, tmp_path, take_part, exported):
    woke = {"name": "woke", "kind": "clock", "question": "When did you wake?"}
    study = build_study(
        items=every_block(tmp_path)["items"],
        conditions={"Quoted": {"show": [{"block": "quote", "column": "why_hot"}]}},
        design={"conditions": ["Quoted"], "questions": ["accuracy"], "extras": [woke]},
    )

    page = take_part(study, lambda page: {"woke": "07:30"})[2]

    assert '<blockquote class="panel text" dir="auto">Steam.</blockquote>' in page
    assert '<input type="time" id="question-woke" name="woke"' in page
    assert Trial.objects.first().answers == {"answer": 0, "woke": "07:30"}
    assert [row["woke"] for row in exported("responses.csv")] == ["07:30"] * 4
    assert "Quotation: Steam." in next(prompts_of(study)).prompt
    files = files_of(study)
    assert re.search("saw a quotation.*a time of day", files["methods.md"]().decode())
    copy, _ = bundle_import(io.BytesIO(files["bundle.zip"]()), project=project_get(), slug="copy")
    assert b"07:30" in files_of(copy)["responses.csv"]()
