import numpy as np
import pytest
from lime.lime_text import LimeTextExplainer

from ml.explain.lime import Lime
from ml.explain.lime.masks import Masker
from ml.models.base import Ability, Classifier
from ml.models.saving import load_model

TEXT = " ".join(f"word{number}" for number in range(20))


class Formula(Classifier):
    """A classifier whose probability is a function of which words are kept."""

    abilities = frozenset({Ability.PREDICTIONS})

    hash = "formula"
    half_precision_dtype = None

    def __init__(self, function, rough_error=None):
        self.function, self.rough_error = function, rough_error
        self.half_precision_dtype = None if rough_error is None else "float16"

    def predict_half_precision(self, inputs, progress=None):
        return self.predict(inputs) * (1 - self.rough_error)

    def predict(self, inputs, progress=None):
        kept = np.array(
            [[word not in ("UNKWORDZ", "_") for word in text.split()] for (text,) in inputs]
        )
        first = self.function(kept.reshape(-1, 20).astype(int))
        return np.column_stack([first, 1 - first])

    def words_read(self, texts):
        return np.ones(len(texts[0].split()), dtype=bool)

    def save(self, folder):
        raise NotImplementedError


def with_interactions(kept):
    weights = np.random.default_rng(0).normal(0, 1.5, 20)
    pairs = 3 * kept[:, 0] * kept[:, 1] - 4 * kept[:, 2] * kept[:, 3]
    return 1 / (1 + np.exp(-(kept @ weights + pairs)))


NOISE = np.random.default_rng(0).random(2**20)


def noise(kept):
    return NOISE[kept @ 2 ** np.arange(20)]


@pytest.mark.parametrize(
    ("keyword", "mask", "word"),
    [("snow", {}, None), ("fire", {"mask": "token"}, "[UNK]"), ("fire", {"mask": "delete"}, " ")],
)
def test_fp32_equals_the_library_at_the_reference_settings(backbone, keyword, mask, word):
    model, text = load_model(backbone), f"the film, the cast was {keyword} and very long."
    ours = Lime(samples=400, seed=3, precision="fp32", **mask).explain(model, (text,))
    library = LimeTextExplainer(
        bow=False, split_expression=str.split, mask_string=word, random_state=3
    )
    theirs = library.explain_instance(
        text,
        lambda samples: model.predict([(sample,) for sample in samples]),
        labels=[ours["target"]],
        num_features=9,
        num_samples=400,
    )
    assert ours["scores"] == pytest.approx(
        [weight for _, weight in sorted(theirs.local_exp[ours["target"]])], abs=1e-6
    )
    assert ours["settings"]["model_runs"] < 400


def weights(model, **settings):
    result = Lime(**settings).explain(model, (TEXT,), target=0)
    return np.array(result["scores"]), result["settings"]


@pytest.mark.parametrize(
    ("function", "runs"),
    [(with_interactions, (1, 500)), pytest.param(noise, (2000, 4000), marks=pytest.mark.journey)],
)
def test_auto_runs_the_model_as_often_as_it_takes_to_be_as_close_as_another_seed(function, runs):
    model = Formula(function)
    library = np.array([weights(model, precision="fp32", seed=seed)[0] for seed in range(10)])
    between_seeds = np.sqrt(2 * library.var(0, ddof=1).sum())
    ours, reached = zip(*(weights(model, seed=seed) for seed in (10, 11, 12)), strict=True)
    distances = np.linalg.norm(library[:, None] - np.array(ours), axis=-1)
    assert np.sqrt((distances**2).mean()) < 1.1 * between_seeds
    assert all(runs[0] <= settings["model_runs"] <= runs[1] for settings in reached)


def test_with_the_token_mask_auto_runs_less_and_stays_near_the_library():
    model = Formula(with_interactions)
    first, second = (weights(model, precision="fp32", seed=seed)[0] for seed in (0, 1))
    (_, library), (ours, token) = weights(model), weights(model, mask="token")
    assert token["model_runs"] < 0.8 * library["model_runs"]
    assert np.linalg.norm(ours - first) < 1.5 * np.linalg.norm(second - first)


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        ("library", ("UNKWORDZ  film UNKWORDZ", "好UNKWORDZ fire")),
        ("token", ("[UNK]  film[UNK]", "好[UNK] fire")),
        ("delete", ("film", "好 fire")),
    ],
)
def test_each_mask_hides_the_words_of_a_pair(backbone, mask, expected):
    masker = Masker(mask, load_model(backbone), ("the  film was", "好看 fire"), np.arange(6))
    assert masker.keeping(np.array([0, 1, 0, 1, 0, 1], dtype=bool)) == expected


@pytest.mark.parametrize("mask", ["token", "delete"])
def test_a_shorter_sample_does_not_bring_unread_words_within_the_limit(backbone, mask):
    model, read = load_model(backbone), "the,film was long " * 30
    lime = Lime(samples=40, mask=mask)
    fire, snow = (lime.explain(model, (read + word,), 0)["scores"] for word in ("fire", "snow"))
    assert fire == snow
    assert fire[0] is not None
    assert fire[-1] is None
    masker = Masker(mask, model, ("the film was fire",), np.arange(2))
    assert masker.keeping(np.array([True, True])) == ("the film",)


@pytest.mark.parametrize(
    ("error", "dtype"), [(0.001, "float16"), (0.2, "float32"), (np.nan, "float32")]
)
def test_auto_uses_half_precision_only_where_it_holds_up(error, dtype):
    scores, settings = weights(Formula(with_interactions, rough_error=error))
    assert settings["dtype"] == dtype
    assert scores == pytest.approx(weights(Formula(with_interactions))[0], abs=0.01)


def test_fp32_never_uses_half_precision():
    rough, plain = (Formula(with_interactions, rough_error=error) for error in (0.001, None))
    (first, _), (second, _) = (weights(m, precision="fp32", samples=500) for m in (rough, plain))
    assert np.array_equal(first, second)


def test_auto_finds_nothing_in_a_model_that_ignores_the_text():
    scores = Lime().explain(Formula(lambda kept: np.ones(len(kept))), (TEXT,))["scores"]
    assert np.abs(scores).max() < 1e-3
