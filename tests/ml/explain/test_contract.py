"""Every method on every family of model."""

import json
from functools import lru_cache

import pytest

from ml.api import InputError, explain, explain_all, load_model
from ml.explain.registry import METHODS
from ml.models.mrd import MRD
from ml.progress import silent
from tests.support import tiny

INPUTS = [("the fires  the 雪雪.",), ("a film", "was snowing."), ("fire",), ("the fire " * 300,)]
SETTINGS = {"lime": {"samples": 30}, "shap": {"samples": 30}}
TRAIN = [(example.texts, example.label) for example in tiny.examples(8)]
OURS = ["protolm", "mrd", "mrd gru"]
ONLY_TRIED_ON = {
    # These only call `predict` and `words_read`, which LIME tries on every family.
    **{name: ["gpt2"] for name in ("shap", "occlusion", "random_words")},
    # Each of these has another kind of last layer.
    "nearest": ["gpt2", "t5", "xlnet", "single logit", *OURS],
}


@pytest.fixture(scope="module")
def model_of(request, tmp_path_factory):
    return lru_cache(1)(lambda family: made(family, request, tmp_path_factory))


def made(family, request, tmp_path_factory):
    if family == "protolm":
        return request.getfixturevalue("protolm")
    if family.startswith("mrd"):
        backbone = "gru" if "gru" in family else request.getfixturevalue("backbone")
        kind = MRD(backbone=backbone, embeddings="learned", epochs=1, max_length=32)
        return kind.build(tiny.LABELS, tiny.examples(40), 0, silent)
    folder, config = tmp_path_factory.mktemp("model"), {"initializer_range": 0.2, "init_std": 0.2}
    if family == "single logit":
        return load_model(tiny.save_model(folder, num_labels=1, **config))
    return load_model(tiny.save_model(folder, family, **config))


def is_possible(name, family):
    only = {"pe": ["protolm"], "random": ["protolm"], "mrd": ["mrd", "mrd gru"]}
    only |= {"self_explain": [], "reasoning": [], "self_highlight": []}
    return family in only.get(name, [family]) and (name, family) != ("gb", "mrd gru")


@pytest.mark.parametrize(
    ("family", "name"),
    [
        (family, name)
        for family in [*tiny.FAMILIES, "single logit", *OURS]
        for name in METHODS
        if family in ONLY_TRIED_ON.get(name, [family])
    ],
)
def test_a_method_explains_each_input_alike_alone_and_among_others_or_refuses(
    model_of, family, name
):
    model = model_of(family)
    settings = SETTINGS.get(name, {}) | {"seed": 5}
    if not is_possible(name, family):
        with pytest.raises(InputError, match=r"needs a (language )?model"):
            explain(model, "fire", name)
        return
    given = settings | {"train": TRAIN} if name == "nearest" else settings
    together = list(explain_all(model, INPUTS, name, faithfulness=True, **given))
    for texts, result in zip(INPUTS, together, strict=True):
        assert json.loads(json.dumps(result, allow_nan=False)) == result
        assert (result["method"], result["model_hash"]) == (name, model.hash)
        assert result["settings"].items() >= settings.items()
        assert result["target"] == model.predict([texts])[0].argmax()
        if result["shape"] == "examples":
            alone = explain(model, texts, name, **given)["examples"]
            assert [e["label"] for e in result["examples"]] == [e["label"] for e in alone]
            continue
        assert result["words"] == " ".join(texts).replace("雪", "雪 ").split()
        assert result["settings"].get("completeness_error", 0) < 0.01
        assert ("faithfulness" in result) == (result["shape"] == "words")
        # A word beyond the length limit is unread, and never zero.
        read = sum(score is not None for score in result["scores"])
        assert None not in result["scores"][:read]
        if len(result["words"]) == 600:
            assert model.tokenizer.max_length - 2 <= read <= model.tokenizer.max_length
            continue
        assert read == len(result["words"])
        assert any(result["scores"]) or name == "mrd"
        largest = max(map(abs, result["scores"]))
        alone = explain(model, texts, name, **settings)["scores"]
        assert alone == pytest.approx(result["scores"], abs=0.01 * largest + 1e-6)
