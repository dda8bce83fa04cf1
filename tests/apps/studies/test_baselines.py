"""Studies with unsigned scores, and with the conditions that are used only when named."""

import json
import re
from importlib.metadata import EntryPoint

import pytest

from apps.classifiers.models import Explanation
from apps.results.exports import files_of
from apps.results.records import source_get
from apps.studies.models import Card
from ml.conditions import BASELINES
from ml.errors import InputError
from ml.explain import plugins
from ml.models.mrd import LEARNED_INSTEAD, training
from ml.models.mrd.embeddings import pretrained_table
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny
from tests.support.commands import run

pytestmark = pytest.mark.django_db

CLASSIFIER = {"model": {"kind": "huggingface"}}
TRAIN = {"file": "train.csv", "text": "text", "label": "label"}


def design(*conditions, **keys):
    return {"conditions": conditions, "questions": ["simulatability"], **keys}


def paragraph():
    return files_of(source_get("tiny"))["methods.md"]().decode().replace("\\", "")


def blocks(condition):
    return [card.blocks[-1] for card in Card.objects.filter(condition=condition).order_by("item")]


def plan_of(folder, backbone=None, **changes):
    return make_plan(load_study(tiny.write_study(folder, backbone, **changes)))


def test_unsigned_scores_are_never_said_to_be_for_or_against(
    build_study, backbone, tmp_path, take_part
):
    tiny.write_study(tmp_path)
    lines = run("explain", tmp_path / "items.csv", "--model", backbone, "--method", "gb")
    (tmp_path / "gb.jsonl").write_text("\n".join(map(json.dumps, lines)))
    own = {"Uploaded": {"file": "gb.jsonl"}}
    study = build_study(backbone, **CLASSIFIER, conditions=own, design=design("gb", "Uploaded"))
    assert blocks("gb") == blocks("Uploaded")
    pages = " ".join(take_part(study))
    assert "marked to show how important they were to the model" in pages
    assert re.search(r'class="for-3" data-said="very important"[^>]*>(fire|snow)<', pages)
    assert not re.search("towards|away from|pushed|against-", pages)
    assert "In GB and Uploaded, shading showed how much each word mattered" in paragraph()


def test_signed_gb_reads_as_it_did(build_study, backbone, take_part):
    signed = {"explain.gb": {"signed": True}}
    study = build_study(backbone, **CLASSIFIER, **signed, design=design("gb"))
    assert "pushed the model towards its decision" in " ".join(take_part(study))
    assert not re.search("mattered|norm of", paragraph())


@pytest.mark.parametrize(
    "condition",
    [{"method": "gb", "colour": "class"}, {"show": [{"method": "gb", "only_output": True}]}],
)
def test_unsigned_scores_cannot_be_divided_by_class(tmp_path, backbone, condition):
    with pytest.raises(InputError, match=r"Mine: .* needs scores for or against.*signed = true"):
        plan_of(tmp_path, backbone, conditions={"Mine": condition})
    plan_of(tmp_path, backbone, conditions={"Mine": condition}, **{"explain.gb": {"signed": True}})


def test_a_classifier_has_every_baseline_and_other_training_rows_are_searched_afresh(
    build_study, backbone
):
    build_study(backbone, **CLASSIFIER, design=design(*BASELINES), opened=False)
    kinds = [blocks(name)[0].kind for name in BASELINES]
    assert kinds == ["words", "words", "words", "examples"]
    assert "the model's representations, and shown with their classes" in paragraph()
    unlabelled = design("nearest", show_labels=False)
    build_study(backbone, **CLASSIFIER, design=unlabelled, train={"rows": 6})
    assert Explanation.objects.filter(content__method="nearest").count() == 8
    assert {example.label for block in blocks("nearest") for example in block.examples} == {None}


def test_a_model_that_ran_elsewhere_has_a_placebo_and_examples_that_are_no_items(
    build_study, take_part
):
    train = TRAIN | {"file": "items.csv"}
    study = build_study(train=train, design=design("random_words", "nearest"))
    shown = {e.texts[0][0][0] for block in blocks("nearest") for e in block.examples}
    items = {item.texts[0] for item in study.items.all()}
    assert shown == {item.texts[0] for item in tiny.items()} - items
    pages = " ".join(take_part(study) + take_part(study))
    assert "pushed the model towards its decision" in pages
    assert not re.search("random|placebo", pages, re.IGNORECASE)
    assert "character n-grams" in paragraph()


def test_an_endpoint_is_called_only_for_the_baselines_that_vary_the_text(
    build_study, operators_endpoint
):
    changes = {"model": {"kind": "llm", "endpoint": True}, "items": {"output": None}}
    build_study(**changes, train=TRAIN, design=design("ne", items=1), opened=False)
    calls = len(operators_endpoint.bodies)
    build_study(
        **changes, train=TRAIN, design=design("random_words", "nearest", items=1), opened=False
    )
    assert len(operators_endpoint.bodies) == calls
    assert len(blocks("nearest")[0].examples) == 5


def test_the_command_shows_no_row_that_it_explains(tmp_path, backbone):
    tiny.write_study(tmp_path)
    (tmp_path / "few.csv").write_text(tiny.table(tiny.items()[:6]))
    command = ["explain", tmp_path / "few.csv", "--model", backbone, "--method", "nearest"]
    lines = run(*command, "--train", tmp_path / "items.csv", "--label", "label")
    shown = {(tuple(e["texts"]), e["label"]) for line in lines for e in line["examples"]}
    assert shown == {(item.texts, item.label) for item in tiny.items()[6:]}


def test_nearest_needs_training_rows(tmp_path):
    with pytest.raises(InputError, match=r"'nearest' shows training examples.* \[train\] table"):
        plan_of(tmp_path, design=design("nearest"))


def own_method(model, texts, target, *, depth: int = 1):
    return {"scores": [depth] * len(texts[0].split())}


def test_a_plugin_and_a_files_own_condition_keep_a_baselines_name(
    build_study, backbone, monkeypatch
):
    point = EntryPoint("shap", f"{__name__}:own_method", plugins.GROUP)
    monkeypatch.setitem(plugins.installed(), "shap", point)
    tables = {"explain.shap": {"depth": 3}, "conditions": {"nearest": {"show_output": True}}}
    study = build_study(backbone, **CLASSIFIER, **tables, design=design("shap", "nearest"))
    assert {score for each in Explanation.objects.all() for score in each.content["scores"]} == {3}
    assert study.document["conditions"]["shap"] == {"method": "shap"}
    assert "explanations by the method “shap” (shap)" in paragraph()
    assert not re.search("SHAP|training examples", paragraph())


def test_the_methods_paragraph_names_limes_mask(build_study, backbone):
    mask = {"explain.lime": {"mask": "delete"}}
    build_study(backbone, **CLASSIFIER, **mask, design=design("lime", items=2))
    assert "LIME hid a word by deleting it." in paragraph()


def test_mrd_without_its_default_embeddings_learns_them_and_warns(
    build_study, backbone, monkeypatch
):
    missing = "nobody/nothing"
    monkeypatch.setattr(training, "pretrained_table", lambda source: pretrained_table(missing))
    model = {key: value for key, value in tiny.MRD.items() if key != "embeddings"}
    study = build_study(
        backbone, model=model | {"epochs": 2, "backbone": "gru"}, design=design("mrd", items=2)
    )
    assert LEARNED_INSTEAD in study.cautions
