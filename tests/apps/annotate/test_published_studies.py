"""Published studies, from their real items. The annotators are scripts."""

import html
import json
import re
from pathlib import Path

import pytest

from apps.annotate.seating import seat_claim, ticket_new
from apps.annotate.services import annotator_withdraw
from apps.studies.building import study_build
from apps.studies.services import study_open
from ml.study.loading import load_study
from ml.study.plan import make_plan

pytestmark = pytest.mark.django_db

EXAMPLES = Path(__file__).parents[2] / "published"


@pytest.fixture
def pages_of(shared, take_part):
    """Build an example, and give the pages of one seat in a condition."""

    def pages_of(name, condition):
        loaded = load_study(EXAMPLES / f"{name}.toml")
        assert loaded.notes == []
        study_open(study := study_build(make_plan(loaded)))
        # With one seat taken in every other condition, the next newcomer gets this one.
        for _ in study.questionnaires.all():
            seat_claim(study=study, ticket=ticket_new())
        annotator_withdraw(study.annotators.get(seat__questionnaire__condition=condition))
        return [page.partition('<details class="reminder"')[0] for page in take_part(study)]

    return pages_of


def test_lsat_questions_have_their_own_options_and_reasons(shared, pages_of, exported):
    pages = list(map(html.unescape, pages_of("lsat", "TopOne")))
    for item in json.loads((shared / "data/bansal2021/task-lsat.json").read_text()):
        (page,) = (page for page in pages if item["question"].strip()[:40] in page)
        texts = [choice["text"].strip() for choice in item["choices"].values()]
        assert re.findall('name="answer".*?<span.*?>(.*?)</span>', page, re.S) == texts
        assert f"{float(item['jarvisConf1']):.0%}" in page
        reasons = {key: choice["explanation"].strip() for key, choice in item["choices"].items()}
        shown = [key for key, reason in reasons.items() if reason and reason in page]
        assert shown == [item["jarvisAnswer1"]]
    assert {row["answer"] for row in exported("responses.csv", "lsat")} == {"choices.A.text"}


@pytest.mark.journey
def test_beer_reviews_keep_the_experts_highlights_in_their_classes(shared, pages_of):
    def highlights(pattern, source):
        return [
            (index, " ".join(text.split())) for index, text in re.findall(pattern, source, re.S)
        ]

    pages = pages_of("beer", "Expert")[2:-1]
    marked = r'data-class="(\d)">(.*?)</span>'
    shown = [highlights(marked, html.unescape(page.partition('class="key"')[0])) for page in pages]
    items = json.loads((shared / "data/bansal2021/task-sentiment-beer.json").read_text())
    given = [highlights(r"class='class(\d)'>(.*?)</span>", item["expert"]) for item in items]
    assert sorted(shown) == sorted(given)


def test_hases_examples_are_explained_and_rated_only_the_second_time(pages_of, exported):
    pages = pages_of("hase", "Anchor")
    explained = [page for page in pages if "Conditions for model predicting" in page]
    assert explained == [page for page in pages if 'name="rating"' in page] == pages[53:69]
    phases = [row["phase"] for row in exported("responses.csv", "hase")]
    assert phases == ["before"] * 32 + ["after"] * 32
    assert len(exported("learning.csv", "hase")) == 16
