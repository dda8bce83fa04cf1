"""The real outputs of shap, lime and Captum, on models that go by one planted word."""

import sys

import numpy as np
import pandas as pd
import pytest
import shap
import torch
from captum.attr import LayerIntegratedGradients
from captum.attr._utils.visualization import VisualizationDataRecord
from lime.lime_text import LimeTextExplainer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ml import notebook as sg
from ml.study.loading import load_study
from tests.support import tiny

# Their alphabetical order differs from the order of the planted words.
NAMES = ["cold", "hot", "damp"]
TEXTS = ["The snow, a very long film.", "Fire! It was fire and old", "a scene of  mist"]


def fitted(classes=2, **options):
    rows = tiny.examples(90, classes=classes)
    pipeline = make_pipeline(CountVectorizer(**options), LogisticRegression())
    return pipeline.fit([e.texts[0] for e in rows], [NAMES[e.label] for e in rows])


def study_of(texts, outputs):
    frame = pd.DataFrame({"text": texts, "y": outputs}, index=range(len(texts), 0, -1))
    return sg.Study("s", items=frame, text="text", label="y", output="y")


@pytest.fixture
def shown(tmp_path):
    """Gives each row's (word, score) pairs, as a build reads them from the saved files."""

    def shown(study, explanations, **options):
        study.add_condition("X", explanations, **options)
        study.design(items=2)
        (file,) = load_study(study.save(tmp_path)).supplied["X"].files
        return [list(zip(e.words, e.scores, strict=True)) for e in file.explanations.values()]

    return shown


@pytest.fixture(autouse=True)
def _uncompiled_shap(monkeypatch):
    """SHAP's own code runs as plain Python, since numba would take ten seconds to compile it."""
    for module in [each for name, each in sys.modules.items() if name.startswith("shap.")]:
        for name, function in list(vars(module).items()):
            if hasattr(function, "py_func") and function.__module__ != "shap.links":
                monkeypatch.setattr(module, name, function.py_func)


def identity(values):
    """A link function for SHAP that, unlike its own, need not be compiled."""
    return values


identity.inverse = identity
PLAIN_LINK = {"link": identity, "linearize_link": False}


def assert_the_planted_word_leads(rows):
    for row in rows:
        word, score = max(row, key=lambda pair: abs(pair[1]))
        assert (word.lower().strip(",!") in tiny.KEYWORDS, score > 0) == (True, True), row


def bag_of_words(model, texts, *, dense=False):
    vectorizer, linear = model
    counts = vectorizer.transform(texts)
    background = vectorizer.transform(e.texts[0] for e in tiny.examples(30, classes=3))
    if dense:
        counts, background = counts.toarray(), background.toarray()
    names = vectorizer.get_feature_names_out()
    return shap.LinearExplainer(linear, background, feature_names=names, **PLAIN_LINK)(counts)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("options", [{}, {"ngram_range": (1, 2), "stop_words": ["it", "of"]}])
def test_shap_of_a_binary_bag_of_words_counts_for_each_output(shown, dense, options):
    model = fitted(**options)
    study, values = study_of(TEXTS[:2], NAMES[:2]), bag_of_words(model, TEXTS[:2], dense=dense)
    assert_the_planted_word_leads(rows := shown(study, values))
    if not options:
        snow, fire = (model[0].vocabulary_[word] for word in ("snow", "fire"))
        assert rows[0][1] == ("snow,", pytest.approx(-values.values[0, snow]))
        assert rows[1][0][1] == rows[1][3][1] == pytest.approx(values.values[1, fire])
    with pytest.raises(sg.InputError, match="shows them to be for 'hot'"):
        study.add_condition("X", values, target="output")
    with pytest.raises(sg.InputError, match=r"row 1 \(index 2\).*Check the order of the rows"):
        study.add_condition("X", bag_of_words(model, TEXTS[1::-1], dense=dense))


def test_shap_for_each_class_needs_the_models_order(shown):
    model, study = fitted(3), study_of(TEXTS, NAMES)
    values = bag_of_words(model, TEXTS, dense=True)
    assert_the_planted_word_leads(shown(study, values, classes=model.classes_))
    assert_the_planted_word_leads(shown(study, list(values), classes=model.classes_))
    for explanation, options, message in [
        (values, {}, "3 unnamed classes.*classes=model.classes_"),
        (values, {"classes": NAMES}, "in 2 of 3 rows.*order of the rows and of the classes"),
        (values, {"classes": ["cold", "hot", "wet"]}, "should list each label once"),
        (values[:, :, 0], {}, "does not say which class"),
        (values[:, :, 0], {"target": "cold"}, "no scores for the model's output, 'hot'"),
        (values.values, {}, "needs its tokens"),
    ]:
        with pytest.raises(sg.InputError, match=message):
            study.add_condition("X", explanation, **options)


def test_shap_of_fields_shades_each_fields_value(shown):
    frame = pd.DataFrame({"age": [20, 60, 35], "debt": [9.5, 0.5, 3], "zip": [1, 2, 3]})
    model = LogisticRegression().fit(frame, outputs := [0, 1, 0])
    values = shap.LinearExplainer(model, frame, **PLAIN_LINK)(frame)
    fields = {"Debt": "debt", "Age": "age"}
    study = sg.Study("s", items=frame.assign(y=outputs), fields=fields, label="y", output="y")
    age, debt, _ = values.values[1]
    assert shown(study, values)[1] == [("0.5", pytest.approx(debt)), ("60", pytest.approx(age))]
    with pytest.raises(sg.InputError, match=r"explains debt = 3\.0, but the item has '9\.5'"):
        study.add_condition("X", values[[2, 1, 0]])


def test_shap_of_texts(shown, backbone):
    model, study = fitted(3), study_of(TEXTS, NAMES)
    for tokenizer in (None, AutoTokenizer.from_pretrained(backbone)):
        masker = shap.maskers.Text(tokenizer, mask_token="...")
        explain = shap.Explainer(
            model.predict_proba, masker, output_names=list(model.classes_), **PLAIN_LINK
        )
        values = explain(TEXTS, silent=True)
        assert_the_planted_word_leads(rows := shown(study, values))
        assert shown(study, list(values)) == rows
        assert shown(study, [explain([text], silent=True) for text in TEXTS]) == rows
        assert sum(score for _, score in rows[1]) == pytest.approx(values.values[1][:, 2].sum())
    with pytest.raises(sg.InputError, match="for row 1 of the items: its words have"):
        study_of(["The snow", *TEXTS[1:]], NAMES).add_condition("X", values)
    model = fitted()
    explain = shap.Explainer(model.predict_proba, masker, output_names=NAMES[:2], **PLAIN_LINK)
    sliced = explain(TEXTS[:2], silent=True)[:, :, "cold"]
    assert_the_planted_word_leads(shown(study_of(TEXTS[:2], NAMES[:2]), sliced))


def limes(model, texts, *, named=True, bow=True, **options):
    names = list(model.classes_) if named else None
    explainer = LimeTextExplainer(class_names=names, bow=bow, random_state=0)
    return [
        explainer.explain_instance(text, model.predict_proba, num_samples=100, **options)
        for text in texts
    ]


@pytest.mark.parametrize("bow", [True, False])
def test_lime_explains_the_output_whichever_labels_it_was_asked_for(shown, bow):
    explanations = limes(fitted(), TEXTS[:2], bow=bow, num_features=2)
    assert_the_planted_word_leads(rows := shown(study_of(TEXTS[:2], NAMES[:2]), explanations))
    assert dict(rows[0])["snow,"] == pytest.approx(-dict(explanations[0].as_list())["snow"])
    assert sum(score != 0 for _, score in rows[1]) == 2

    model, study = fitted(3), study_of(TEXTS, NAMES)
    for options in [{"labels": (2, 0, 1)}, {"top_labels": 1}]:
        assert_the_planted_word_leads(shown(study, limes(model, TEXTS, bow=bow, **options)))


def test_lime_that_cannot_be_matched_is_refused():
    model, study = fitted(3), study_of(TEXTS, NAMES)
    for explanations, message in [
        (limes(model, TEXTS), "no scores for the model's output, 'cold'"),
        (limes(model, TEXTS, named=False, top_labels=1), "3 unnamed classes"),
        (limes(model, ["snow", *TEXTS[1:]], top_labels=1), "its text is 'snow', but the item's"),
    ]:
        with pytest.raises(sg.InputError, match=message):
            study.add_condition("X", explanations)


@pytest.fixture(scope="module")
def captum(backbone):
    """A padded batch's texts, its tokens, and for each class its attributions by embedding."""
    model = AutoModelForSequenceClassification.from_pretrained(backbone).eval()
    tokenizer = AutoTokenizer.from_pretrained(backbone)
    texts = ["The films of snow.", "a fire", "zebra snow casting"]
    ids, mask = map(
        tokenizer(texts, padding=True, return_tensors="pt").get, ["input_ids", "attention_mask"]
    )
    method = LayerIntegratedGradients(
        lambda ids, mask: model(ids, mask).logits, model.get_input_embeddings()
    )
    baselines = torch.where(ids > 2, 1, ids)
    by_class = [method.attribute(ids, baselines, c, (mask,), n_steps=8) for c in (0, 1)]
    return texts, [tokenizer.convert_ids_to_tokens(row) for row in ids], by_class


def test_captum_in_every_layout_gives_the_same_scores(shown, captum):
    texts, tokens, (cold, hot) = captum
    study = study_of(texts, [0, 1, 0])
    own = torch.stack([cold[0], hot[1], cold[2]])
    rows = shown(study, own, tokens=tokens, target="output")
    assert_the_planted_word_leads(rows[1:2])
    assert tokens[0][2:4] == ["film", "##s"]
    assert rows[0][1] == ("films", pytest.approx(cold[0, 2:4].sum().item(), rel=1e-4))

    both = torch.stack([cold, hot], dim=1)
    records = [
        VisualizationDataRecord(each.sum(-1), 1, c, c, c, 0, words, 0)
        for each, c, words in zip(own, [0, 1, 0], tokens, strict=True)
    ]
    for explanations, options in [
        (list(zip(tokens, own[:, None], strict=True)), {"target": np.array([0, 1, 0])}),
        ([{"tokens": t, "scores": s.sum(-1)} for t, s in zip(tokens, own, strict=True)], {}),
        ([{"tokens": t, "scores": s.sum(-1)} for t, s in zip(tokens, both, strict=True)], {}),
        (records, {}),
        (both, {"tokens": tokens}),
        (both.permute(0, 2, 3, 1), {"tokens": tokens}),
        (both.sum(-1).mT.flip(-1).numpy(), {"tokens": tokens, "classes": [1, 0]}),
        ({1: hot, 0: cold}, {"tokens": tokens}),
    ]:
        for found, row in zip(shown(study, explanations, **options), rows, strict=True):
            assert dict(found) == pytest.approx(dict(row), rel=1e-3, abs=1e-8)
    against = shown(study, hot, tokens=tokens, target=1)[0][1]
    assert against == ("films", pytest.approx(-hot[0, 2:4].sum().item(), rel=1e-4))


def test_captum_that_is_ambiguous_or_misaligned_is_refused(captum):
    texts, tokens, (cold, hot) = captum
    study, both = study_of(texts, ["cold", "hot", "cold"]), torch.stack([cold, hot], -1).sum(2)
    unpadded = [[token for token in row if token != "[PAD]"] for row in tokens]
    for explanations, options, message in [
        (hot, {}, "does not say which class.*target='output'"),
        (hot, {"target": "warm"}, "'warm' is not a label"),
        (hot * np.nan, {"target": "hot"}, "NaN"),
        (both, {}, "2 unnamed classes"),
        (both, {"target": "output"}, "may have an axis for the 2 classes"),
        (hot, {"target": "hot", "tokens": unpadded}, "including special tokens and padding"),
        (hot, {"target": "hot", "tokens": tokens[::-1]}, "for row 1 of the items: its words"),
        (hot, {"target": "hot", "tokens": torch.ones(3, 8).long()}, "convert_ids_to_tokens"),
    ]:
        with pytest.raises(sg.InputError, match=message):
            study.add_condition("X", explanations, **{"tokens": tokens} | options)
