"""Each protocol from its study file to its exports. The annotators are scripts."""

import html
import io
import random
import re
from collections import Counter
from datetime import timedelta
from itertools import product

import pytest
from django.db import transaction
from django.utils import timezone

from apps.accounts.projects import project_get
from apps.annotate.arrivals import Refused
from apps.annotate.models import Annotator, Trial
from apps.annotate.quality import annotator_exclude
from apps.annotate.seating import seat_claim, ticket_new
from apps.annotate.services import annotator_withdraw
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from apps.results.records import record_of
from apps.studies.models import Card
from apps.studies.seats import seats_raise
from ml.errors import InputError
from tests.support import tiny
from tests.support.commands import run
from tests.support.protocols import DESIGNS, REASONS, changes_for, output_of

pytestmark = pytest.mark.django_db


@pytest.fixture
def build(build_study, tmp_path):
    def build(name, tables=(), **design):
        return build_study(**changes_for(tmp_path, name, **design) | dict(tables))

    return build


def judged_text(page):
    """As the model reads it: the last text on the page, less what is struck out."""
    panel = r'<div class="panel item".*?>\s*<p class="text".*?>(.*?)</p>'
    shown = re.findall(panel, page.partition("<form")[0], re.S)[-1]
    return html.unescape(re.sub(r'<span class="removed".*?</span>|<.*?>', "", shown))


def walk(client, study, fill=lambda page: {"answer": 0}):
    """Gives every page of a new participant."""
    client.cookies.clear()
    pages = [client.get(study.join_path).text]
    while form := re.search(r'<form[^>]* action="(.*?)"', pages[-1]):
        pages.append(client.post(form[1], fill(pages[-1]), follow=True).text)
        assert "error-summary" not in pages[-1]
    return pages


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.journey
def test_a_planted_effect_comes_out_and_a_placebo_has_none(client, build, exported, tmp_path, name):
    items, people = (24, 9) if name == "within" else (12, 5)
    pool = {"pool": 20} if name == "pool" else {}
    study = build(name, conditions=["ne", *REASONS], items=items, annotators=people, **pool)
    rng = random.Random(1)
    for _ in range(study.seats.count()):
        state = {"has_learned": False}

        def fill(page, state=state):
            is_helped = REASONS["useful"] in page
            if 'name="answer"' not in page:
                state["has_learned"] |= is_helped
                return {}
            chance = 0.95 if is_helped or state["has_learned"] else 0.45
            return {"answer": output_of(judged_text(page)) ^ (rng.random() > chance)}

        walk(client, study, fill)

    rows = {
        (r["a"], r["b"]): r for r in exported("comparisons.csv") if r["metric"] == "replication"
    }
    useful, placebo = rows["ne", "useful"], rows["ne", "placebo"]
    assert 0 < float(useful["low"]) < 0.5 < float(useful["high"])
    assert float(placebo["low"]) < 0 < float(placebo["high"])
    assert useful["effect"] == ("change" if name == "learn_test" else "score")
    assert useful["design"] == ("within" if name == "within" else "between")

    exported("responses.csv")
    (again,) = run("score", tmp_path / "responses.csv", "--json")
    assert again["comparisons"][1]["p"] == pytest.approx(float(useful["p"]))
    bundle = io.BytesIO(files_of(study)["bundle.zip"]())
    copy, outcome = bundle_import(bundle, project=project_get(), slug="copy")
    assert outcome.is_same
    assert record_of(copy).analysis == record_of(study).analysis


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.journey
def test_every_page_of_a_researcher_opens(researcher, build, finish, name):
    person = finish(study := build(name, tiny.EVERY_PAGE | {"practice": {"items": 2}}), answer=1)
    row = person.trials.filter(kind="item").first().card.item.row
    cell = f"simulatability/{person.seat.questionnaire.condition}"
    paths = ["", "audit/", "items/", f"items/{row}/", "annotators/", f"annotators/{person}/"]
    paths += ["live/", f"live/{person}/", "preview/", "recruiting/", "results.tex", "methods.md"]
    for path in paths:
        assert researcher.get(f"/studies/tiny/{path}").status_code == 200, path
    address, pages = f"/studies/tiny/preview/{cell}/1/", 0
    while "<form" in researcher.get(address).text:
        address, pages = researcher.post(address.partition("?")[0], {"answer": 1}).url, pages + 1
    assert pages == 2 + person.trials.count() + 1
    assert study.annotators.count() == 1


def test_learning_comes_twice_and_nothing_that_is_judged_is_explained(client, build, exported):
    study = build("learn_test", {"checks": {"attention": 2}})
    walks = {}
    for _ in range(2):
        pages = walk(client, study)[1:-1]
        walks[study.annotators.latest("pk").seat.questionnaire.condition] = pages
    headings = [re.search("<h1.*?>(.*?)<", page)[1] for page in walks["useful"][1:]]
    studying, judging = (
        ["Example 1 of 2", "Example 2 of 2"],
        [f"Text {n} of 5" for n in range(1, 6)],
    )
    assert headings == [
        *("Part 1 of 4", *studying, "Part 2 of 4", *judging),
        *("Part 3 of 4", *studying, "Part 4 of 4", *judging),
    ]
    assert [n for n, page in enumerate(walks["useful"]) if REASONS["useful"] in page] == [11, 12]
    assert [n for n, page in enumerate(walks["ne"]) if 'class="decision"' in page] == [2, 3, 11, 12]
    assert "There are 14 texts" in walks["ne"][0]
    main = [re.search("<main>.*<form", walks[name][0], re.S)[0] for name in walks]
    assert main[0] == main[1]

    answers = [row for row in exported("responses.csv") if row["condition"] == "ne"]
    assert [row["phase"] for row in answers] == ["before"] * 4 + ["after"] * 4
    assert set(Counter(row["item"] for row in answers).values()) == {2}
    assert not study.items.filter(is_learning=True, row__in=[row["item"] for row in answers])
    assert {row["answers"] for row in exported("scores.csv")} == {"4"}
    assert [row["difference"] for row in exported("annotator_changes.csv")] == ["0.0"] * 4


@pytest.mark.parametrize("name", ["learn_test", "counterfactual", "within"])
def test_no_page_depends_on_a_judged_items_gold_label(client, build, name):
    def pages(study):
        drawn = r'/(take|join)/[\w-]+|name="ticket" value="\w+"|completion-code.*'
        return [re.sub(drawn, "", page) for _ in study.seats.all() for page in walk(client, study)]

    first = build(name)
    studied = set(first.items.filter(is_learning=True).values_list("row", flat=True))
    second = build(name, {"slug": "second"}, flip_gold=set(range(1, 81)) - studied)
    assert first.model_accuracy != second.model_accuracy
    assert pages(first) == pages(second)


def test_an_edit_is_shown_marked_beside_its_original_and_scored_by_its_own_output(
    client, build, exported
):
    study = build("counterfactual", items=8, conditions=["useful"], annotators=1)
    pages = walk(client, study)
    changed = 0
    for page, row in zip(pages[2:-1], exported("responses.csv"), strict=True):
        page = page.partition("<form")[0]
        shown = re.search("The model decided: <strong.*?>(.*?)<", page)[1]
        original = re.search('<p class="text".*?>(.*?)</p>', page)[1]
        assert shown == tiny.LABELS.names[output_of(original)]
        assert row["model_output"] == tiny.LABELS.names[output_of(judged_text(page))]
        (added,) = re.findall('<p class="text".*<span class="added".*?>(.*?)<', page)
        assert (added == "too") == (shown == row["model_output"])
        changed += shown != row["model_output"]
    assert changed == 4
    assert "You are not told" not in pages[1]
    assert all(row["original_text"] not in ("", row["text"]) for row in exported("items.csv"))
    (audit,) = exported("audits.csv")
    assert (audit["rule"], audit["leaks"]) == (
        "keep or change the decision by how much was edited",
        "true",
    )
    assert "output in 4 and left it in 4" in files_of(study)["methods.md"]().decode()


@pytest.mark.parametrize("protocol", ["learn_test", "counterfactual", "within"])
@pytest.mark.journey
def test_every_condition_works_in_every_protocol(
    researcher, build_study, backbone, masked_model, finish, exported, tmp_path, protocol
):
    (tmp_path / "more.csv").write_text(tiny.table(tiny.examples(24, seed=9)))
    own = {"learn_test": {"learning_items": 2}, "within": {"items": 16}}.get(protocol, {})
    study = build_study(
        backbone,
        items={"file": "more.csv"},
        design={"protocol": protocol, "questions": ["simulatability"], "items": 2} | own,
        mrd=tiny.MRD | {"epochs": 5},
        practice={"items": 1},
        **{"edits": {"backbone": masked_model, "tries": 6}} if protocol == "counterfactual" else {},
    )
    for _ in study.seats.all():
        finish(study)
    scores = exported("scores.csv")
    assert [row["answers"] for row in scores] == ["2"] * 8
    assert {row["accuracy"] == "" for row in scores} == {protocol == "counterfactual"}
    assert {r["condition"] for r in exported("faithfulness.csv")} == {"lime", "ig", "gb", "mrd"}
    assert any("look the same" in caution for caution in study.cautions) == (protocol != "within")
    for path in ["audit/", "items/", "bundle.zip"]:
        assert researcher.get(f"/studies/tiny/{path}").status_code == 200
    assert masked_model not in files_of(study)["study.toml"]().decode()
    if protocol == "within":
        blocks = study.questionnaires.get().instructions.page.blocks
        assert sum(getattr(block, "style", "") == "subsection" for block in blocks) == 6


def test_too_few_edits_that_change_the_output_are_refused(build_study, backbone, masked_model):
    with pytest.raises(InputError, match=r"need 4 whose edit changes .* raise edits\.tries"):
        build_study(
            backbone,
            model={"kind": "huggingface"},
            design={"protocol": "counterfactual", "items": 8, "conditions": ["ne"]},
            edits={"backbone": masked_model, "tries": 1, "words": 1},
        )


@pytest.mark.parametrize("name", ["within", "pool"])
@pytest.mark.journey
def test_whoever_drops_out_or_comes_back_a_full_study_is_balanced(build, name):
    study = build(name, items=4, pool=8, annotators=4)
    seats_raise(study, 8)
    cards = list(Card.objects.values_list("pk", flat=True))
    for seed in range(8):
        with transaction.atomic():
            fill_with_drop_outs(study, random.Random(seed))
            firsts = {person.seat_id: person for person in Annotator.objects.seated()}
            trials = Trial.objects.filter(annotator__in=firsts.values())
            judged = Counter(trials.values_list("card", flat=True))
            assert {judged[card] for card in cards} == {2 if name == "within" else 4}
            placed = Counter(trials.values_list("position", "card__condition"))
            assert len({placed[key] for key in product(range(1, 5), ["ne", "useful"])}) == 1
            transaction.set_rollback(True)


def fill_with_drop_outs(study, rng):
    gone = []
    while True:
        try:
            person = seat_claim(study=study, ticket=ticket_new())
        except Refused:
            return
        same, fate = Annotator.objects.filter(pk=person.pk), rng.random()
        if fate < 0.3:
            same.update(lease_ends_at=timezone.now() - timedelta(minutes=1))
            gone.append(same)
        elif fate < 0.4:
            annotator_withdraw(person)
        elif fate < 0.5:
            annotator_exclude(person, reason="Too quick", by="a test")
        elif gone and fate < 0.8:
            gone.pop().update(finished_at=timezone.now())
