import numpy as np
import pytest
from lime.lime_text import LimeTextExplainer

from ml.explain.lime import Lime
from ml.hashing import digest
from ml.models.base import Ability, Classifier
from ml.models.saving import load_model

TEXT = " ".join(f"word{number}" for number in range(20))


class Formula(Classifier):
    """A classifier whose probability is a function of which words are kept."""

    abilities = frozenset({Ability.PREDICTIONS})

    def __init__(self, function):
        self.function = function

    def predict(self, inputs, progress=None):
        kept = [np.array([word != "UNKWORDZ" for word in text.split()]) for (text,) in inputs]
        return np.array([[p, 1 - p] for p in map(self.function, kept)])

    def words_read(self, texts):
        return np.ones(len(texts[0].split()), dtype=bool)

    def save(self, folder):
        raise NotImplementedError


def with_interactions(kept):
    weights = np.random.default_rng(0).normal(0, 1.5, 20)
    return 1 / (1 + np.exp(-(kept @ weights + 3 * kept[0] * kept[1] - 4 * kept[2] * kept[3])))


def noise(kept):
    return int(digest(kept.tolist())[:4], 16) / 16**4


@pytest.mark.parametrize("keyword", ["snow", "fire"])
def test_fp32_equals_the_library_at_the_reference_settings(backbone, keyword):
    model, text = load_model(backbone), f"the film, the cast was {keyword} and very long."
    ours = Lime(samples=400, seed=3, precision="fp32").explain(model, (text,))
    library = LimeTextExplainer(bow=False, split_expression=str.split, random_state=3)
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


@pytest.mark.parametrize(
    ("function", "runs"), [(with_interactions, (1, 900)), (noise, (1200, 4000))]
)
def test_auto_runs_the_model_as_often_as_it_takes_to_stay_within_limes_own_noise(function, runs):
    def weights(**settings):
        result = Lime(**settings).explain(Formula(function), (TEXT,), target=0)
        return np.array(result["scores"]), result["settings"]["model_runs"]

    (exact, _), (reseeded, _) = (weights(precision="fp32", seed=seed) for seed in (0, 1))
    estimated, used = weights()
    assert np.linalg.norm(estimated - exact) < 1.1 * np.linalg.norm(reseeded - exact)
    assert runs[0] <= used <= runs[1]


def test_auto_finds_nothing_in_a_model_that_ignores_the_text():
    scores = Lime().explain(Formula(lambda kept: 1.0), (TEXT,))["scores"]
    assert np.abs(scores).max() < 1e-3
