"""A page gives something away if it would be different had that thing been different.

So each test builds twin studies that differ only in one secret, and compares every page of every
seat, with its address and headers.
"""

import copy
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client

from apps.accounts.projects import project_get
from apps.annotate.models import Annotator
from apps.annotate.seat_pages import cached_pages
from apps.classifiers.models import Explanation
from apps.studies.building import study_build
from apps.studies.models import Card
from apps.studies.services import study_open
from apps.studies.work import ModelWork
from apps.studies.writing import study_write
from ml.conditions import CONDITIONS
from ml.study.conditions import nameable_blocks
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny
from tests.support.every_kind import SHOWN, every_block

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def twins(django_db_setup, django_db_blocker, backbone, tmp_path_factory):
    """Every page of three copies of one built study, by question and condition."""
    changes = {"mrd": tiny.MRD | {"epochs": 5}, "model": {"epochs": 1}}
    path = tiny.write_study(tmp_path_factory.mktemp("twins"), backbone, **changes)
    with django_db_blocker.unblock(), transaction.atomic():
        cached_pages.cache_clear()
        twin = twin_maker(make_plan(load_study(path)))
        pages = SimpleNamespace(
            plain=twin(), other_gold=twin(flip_gold=True), other_output=twin(flip_output=True)
        )
        transaction.set_rollback(True)
    return pages


def twin_maker(plan):
    original, client = study_build(plan), Client()
    rows = {item.texts[0]: item.row for item in plan.provisional.items}
    slugs = iter(["first", "second", "third"])

    def twin(flip_gold=False, flip_output=False):
        def regraded(examples):
            return [replace(example, label=example.label ^ flip_gold) for example in examples]

        file = plan.study.file.model_copy(update={"slug": next(slugs)})
        loaded = replace(plan.study, file=file, items=regraded(plan.study.items))
        explanations = {method.name: {} for method in plan.methods(plan.provisional)}
        for explanation in copy.deepcopy(list(Explanation.objects.all())):
            explanation.content["target"] ^= flip_output
            explanations[explanation.content["method"]][rows[explanation.texts[0]]] = explanation
        outputs = {e.row: (e.row - 1) % 2 ^ flip_output for e in loaded.items}
        work = ModelWork(original.classifier, outputs, explanations=explanations)
        study = study_write(
            project=project_get(),
            plan=replace(plan, study=loaded),
            drawn=replace(plan.provisional, items=regraded(plan.provisional.items)),
            transcript=None,
            fingerprint=file.slug,
            work=work,
            own={"mrd": replace(work, classifier=original.own_models.get().classifier)},
        )
        study_open(study)
        return dict(walk(client, study) for _ in plan.seats)

    return twin


def walk(client, study):
    client.cookies.clear()
    responses = [client.get(study.join_path)]
    while form := re.search(r'<form[^>]* action="(.*?)"', responses[-1].text):
        responses.append(client.post(form[1], {"answer": 0}, follow=True))
    annotator = Annotator.objects.latest("pk")
    # These are drawn at random, apart from any item or condition.
    drawn = f"{annotator.pseudonym}-[0-9a-f]+|{annotator.completion_code}|[0-9a-f]{{20,}}"
    pages = []
    for response in responses:
        headers = {name: value for name, value in response.items() if name != "Expires"}
        pages.append(re.sub(drawn, "…", f"{response.wsgi_request.path} {headers} {response.text}"))
    assert len(pages) == 1 + 1 + 4 + 1
    questionnaire = annotator.seat.questionnaire
    return (questionnaire.question, questionnaire.condition), pages


def test_no_page_depends_on_the_gold_label(twins):
    pages = twins.plain
    assert len(pages) == 16
    assert pages == twins.other_gold


def test_only_pe_outputs_pages_depend_on_the_models_output(twins):
    pages, flipped = twins.plain, twins.other_output
    assert {cell[1] for cell in pages if pages[cell] != flipped[cell]} == {"pe_output"}
    for page in pages["accuracy", "pe_output"][2:-1]:
        item = re.search(r'<p class="text".*?</p>', page)[0]
        name = tiny.LABELS.names["fire" in item]
        assert f'The model decided: <strong dir="auto">{name}<' in page


def test_no_page_names_its_condition(twins):
    names = "|".join([*CONDITIONS, "prototypes?", "gradients?", "backprop", "simulatability"])
    for pages in twins.plain.values():
        assert not re.search(rf"\b({names})\b", " ".join(pages), re.IGNORECASE)


@pytest.mark.parametrize(("one", "other"), [("pe", "random"), ("lime", "ig")])
def test_conditions_of_one_shape_share_their_wording_and_layout(twins, one, other):
    def skeletons(pages):
        emptied = r'(<p class="text".*?>).*?</p>|(<span class="tag".*?>).*?</span>'
        return [re.sub(r"'Content-Length': '\d+'", "", re.sub(emptied, r"\1\2", p)) for p in pages]

    pages = twins.plain
    assert skeletons(pages["simulatability", one]) == skeletons(pages["simulatability", other])


@pytest.fixture
def supplied_twin(client, build_study, tmp_path):
    """The same for a study of a model that ran elsewhere, with every block that `show` can name."""
    slugs = iter(["first", "second"])

    def twin(**flips):
        study = build_study(slug=next(slugs), **every_block(tmp_path, **flips))
        return dict(walk(client, study) for _ in SHOWN)

    return twin


def test_no_block_depends_on_the_gold_label(supplied_twin):
    assert supplied_twin() == supplied_twin(flip_gold=True)
    tested = {block.kind for card in Card.objects.all() for block in card.blocks}
    assert tested == {*nameable_blocks(), "words", "examples"}


def test_only_blocks_that_name_a_class_depend_on_the_models_output(supplied_twin):
    pages, flipped = supplied_twin(), supplied_twin(flip_output=True)
    assert {cell[1] for cell in pages if pages[cell] != flipped[cell]} == {"Advice", "Classes"}


def test_the_audit_finds_the_blocks_that_give_the_output_away(build_study, tmp_path, exported):
    build_study(**every_block(tmp_path))
    leaks = {row["condition"] for row in exported("audits.csv") if row["leaks"] == "true"}
    assert leaks == {"Advice", "Classes"}
