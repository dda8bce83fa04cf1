"""SHAP, occlusion, random words and nearest examples."""

import math
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from ml.api import InputError, explain, explain_all, load_model
from ml.data.marking import shading_marks
from ml.data.words import split_words
from ml.explain.nearest import representations
from ml.explain.registry import parse_method
from ml.models.base import Ability, Classifier
from tests.support import tiny

TRAIN = [(e.texts[0], e.label) for e in tiny.examples(30, seed=4)]


class Rules(Classifier):
    """A model whose words interact. It reads the first `limit` words, and lists its inputs."""

    labels, abilities, hash = tiny.LABELS, frozenset({Ability.PREDICTIONS}), "rules"

    def __init__(self, limit=100):
        self.limit, self.inputs = limit, []

    def hot(self, words):
        words = words[: self.limit]
        heat = words.count("fire") * (1 - 2 * ("not" in words)) - words.count("雪")
        return 1 / (1 + math.exp(-heat - 0.1 * len(words)))

    def predict(self, inputs, progress=None):
        self.inputs += inputs
        hot = np.array([self.hot([word.text for word in split_words(t)]) for t in inputs])
        return np.column_stack([1 - hot, hot])

    def words_read(self, texts):
        return np.arange(len(split_words(texts))) < self.limit

    def save(self, folder):
        raise NotImplementedError


@pytest.fixture(scope="module")
def bert(backbone):
    return load_model(backbone)


def test_shap_gives_the_exact_shapley_values_of_a_short_pair():
    model, words = Rules(limit=5), ["not", "fire", "雪", "雪", "fire"]
    expected = np.zeros(5)
    for order in permutations(range(5)):
        values = [model.hot([words[i] for i in order[:size]]) for size in range(6)]
        expected[list(order)] += np.diff(values) / 120
    scores = explain(model, ("not fire 雪雪", "fire fire"), "shap", target=1)["scores"]
    assert scores == [*map(pytest.approx, expected), None]
    assert explain(model, "fire", "shap")["scores"] == [pytest.approx(model.hot(["fire"]) - 0.5)]


@pytest.mark.parametrize("samples", [2, 300])
def test_sampled_shap_is_additive_seeded_and_within_its_runs(samples):
    words = ["fire", "not", *tiny.FILLER]
    model, text, state = Rules(), " ".join(words), np.random.get_state()[1].copy()
    result = explain(model, text, "shap", target=0, faithfulness=True, samples=samples)
    assert len(model.inputs) <= parse_method("shap", {"samples": samples}).most_runs((text,))
    assert result["settings"]["base_value"] == 0.5
    assert sum(result["scores"]) == pytest.approx(0.5 - model.hot(words))
    assert all(result["scores"])
    assert np.argmax(result["scores"]) == 1
    again, other = (explain(model, text, "shap", target=0, samples=samples, seed=s) for s in (0, 1))
    assert result["scores"] == again["scores"] != other["scores"]
    assert (np.random.get_state()[1] == state).all()


def test_occlusion_deletes_each_word_and_lets_no_unread_one_in():
    model, words = Rules(limit=3), ["fire", "雪", "a"]
    result = explain(model, ("fire 雪", "a not"), "occlusion", target=1, faithfulness=True)
    drops = [model.hot(words) - model.hot(words[:i] + words[i + 1 :]) for i in range(3)]
    assert result["scores"] == [*map(pytest.approx, drops), None]
    assert len(model.inputs) <= parse_method("occlusion", {}).most_runs(("fire 雪", "a not"))


def test_random_words_depend_on_the_text_and_seed_alone():
    def scores(text="the film was fire", **options):
        return explain(Rules(), text, "random_words", **options)["scores"]

    (elsewhere,) = parse_method("random_words", {}).run_without_model([("the film was fire",)], [0])
    assert scores(target=0) == scores(target=1) == elsewhere.scores
    assert scores(seed=1) != scores() != scores("the film was snow")


def test_random_words_are_shaded_as_much_as_limes():
    inputs = [(f"{number} " * 22,) for number in range(200)]
    drawn = parse_method("random_words", {}).run_without_model(inputs, [0] * 200)
    marks = Counter(mark for each in drawn for mark in shading_marks(each.scores))
    # These are LIME's shares in docs/benchmarks.md.
    lime = {"": 0.5, "for-1": 0.24, "for-2": 0.06, "for-3": 0.07, "against-1": 0.09}
    assert {mark: marks[mark] / 4400 for mark in lime} == pytest.approx(lime, abs=0.04)
    assert all(max(each.scores) > -min(each.scores) for each in drawn)


def shown(result):
    return [example["texts"][0] for example in result["examples"]]


def test_nearest_examples_are_those_that_the_classifiers_head_reads_alike(bert):
    def pooled(text):
        inputs = bert.tokenizer.batch([(text,)], "cpu").inputs
        vector = bert.network.backbone.bert(**inputs).pooler_output[0].double()
        return vector / vector.norm()

    result = explain(bert, "a long fire", "nearest", train=TRAIN, count=3)
    similarities = {text: float(pooled(text) @ pooled("a long fire")) for text, _ in TRAIN}
    best = sorted(similarities.values(), reverse=True)[:3]
    assert [similarities[text] for text in shown(result)] == pytest.approx(best, abs=1e-6)
    assert [example["label"] for example in result["examples"]] == [1, 1, 1]


def test_nearest_by_text_serves_any_script_and_shows_no_item_and_no_text_twice():
    texts = [
        "今日は大雪です!",
        "明日は晴れ",
        "昨日は大雪でした",
        "昨日は大雪でした。",
        "大雪です",
        "snow",
    ]
    settings = {"train": [(text, "Cold") for text in texts], "similarity": "text", "count": 2}
    result = explain(Rules(), "今日は大雪です", "nearest", withheld=["大雪です。"], **settings)
    assert shown(result) == ["昨日は大雪でした", "明日は晴れ"]


def test_the_training_rows_are_encoded_once_and_name_the_explanation(bert, monkeypatch):
    sizes, encode = [], representations.representations

    def counted(model, inputs, progress):
        sizes.append(len(inputs))
        return encode(model, inputs, progress)

    monkeypatch.setattr(representations, "representations", counted)
    first, *_ = explain_all(bert, ["fire"] * 65, "nearest", train=TRAIN[:9])
    explain(bert, "snow", "nearest", train=TRAIN[:9], count=1)
    relabelled = explain(bert, "fire", "nearest", train=[(text, 0) for text, _ in TRAIN[:9]])
    assert sizes == [9, 64, 1, 1, 9, 1]
    assert first["settings"]["train_hash"] != relabelled["settings"]["train_hash"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs training examples"),
        ({"train": "train.csv"}, r"train: should be a list of \(text, label\) pairs"),
        ({"train": [("snow", "Warm")]}, "train, at index 0.*'Warm'"),
        ({"train": [("Fire!", 1)]}, "Every training example is one of the items"),
    ],
)
def test_nearest_refuses_unusable_training_rows(bert, settings, message):
    with pytest.raises(InputError, match=message):
        explain(bert, "fire", "nearest", **settings)
