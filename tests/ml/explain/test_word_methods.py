import numpy as np
import pytest
import torch
from captum.attr import GuidedBackprop as CaptumGuidedBackprop
from captum.attr import InputXGradient, LayerIntegratedGradients
from torch import nn

from ml.data.marking import importance_marks
from ml.errors import InputError
from ml.explain.guided_backprop import guided_rule
from ml.explain.integrated_gradients import convergence_advice
from ml.explain.registry import parse_method
from ml.models.saving import load_model
from tests.support import tiny

METHODS = {"lime": {"samples": 100}, "ig": {}, "gb": {}, "shap": {}, "occlusion": {}}


def explain(name, model, *texts, **settings):
    return parse_method(name, METHODS[name] | settings).explain(model, texts)


@pytest.fixture(scope="module")
def bert(backbone):
    return load_model(backbone)


@pytest.mark.parametrize("name", METHODS)
def test_an_empty_text_has_no_scores(bert, name):
    assert explain(name, bert, " ")["scores"] == []


@pytest.mark.parametrize("name", ["lime", "ig"])
def test_the_planted_word_speaks_most_for_the_decision(bert, name):
    # With the word hidden a model falls back on one class, so only the other's word is needed.
    fallback = bert.predict(
        [("the film was [UNK] very long" if name == "lime" else "[PAD] " * 6,)]
    ).argmax()
    keyword = tiny.KEYWORDS[1 - fallback]
    result = explain(name, bert, f"the film was {keyword} very long")
    assert result["words"][np.argmax(result["scores"])] == keyword


@pytest.mark.parametrize("signed", [False, True])
def test_gb_weighs_the_planted_word_most(bert, signed):
    results = [explain("gb", bert, *e.texts, signed=signed) for e in tiny.examples(20, seed=3)]
    heaviest = [result["words"][np.abs(result["scores"]).argmax()] for result in results]
    assert sum(word in tiny.KEYWORDS for word in heaviest) >= 15


def test_ig_agrees_with_captums_layer_method_on_the_plain_model(bert):
    result = explain("ig", bert, "the film", "was fire")
    plain, inputs = bert.network.backbone, bert.tokenizer.batch([("the film", "was fire")], "cpu")
    ids, segments = inputs.inputs["input_ids"], inputs.inputs["token_type_ids"]
    baseline = torch.tensor([[0, 1, 1, 2, 1, 1, 2]])

    def margin(ids):
        logits = plain(ids, token_type_ids=segments.expand_as(ids)).logits
        return logits[:, result["target"]] - logits[:, 1 - result["target"]]

    captum = LayerIntegratedGradients(margin, plain.get_input_embeddings())
    expected = captum.attribute(ids, baseline, n_steps=500).sum(-1)[0, [1, 2, 4, 5]]
    assert result["scores"] == pytest.approx(expected.tolist(), abs=0.01 * expected.norm(1).item())
    assert sum(result["scores"]) == pytest.approx((margin(ids) - margin(baseline)).item(), rel=0.01)


def test_ig_adds_steps_until_it_is_complete_and_says_when_it_is_not(tmp_path):
    jagged = load_model(tiny.save_model(tmp_path, initializer_range=0.6))
    capped = explain("ig", jagged, "the film was fire", max_steps=16)["settings"]
    free = explain("ig", jagged, "the film was fire")["settings"]
    assert capped["steps"] <= 16 < free["steps"]
    assert capped["completeness_error"] > 0.01 > free["completeness_error"]
    assert "Raise explain.ig.max_steps" in convergence_advice(capped)


def test_ig_converges_where_padding_is_zero_and_feeds_a_norm(tmp_path):
    qwen = load_model(tiny.save_model(tmp_path, "qwen3", special_tokens=False, num_hidden_layers=6))
    reached = explain("ig", qwen, "a snow")["settings"]
    assert (reached["baseline_used"], reached["completeness_error"] < 0.01) == ("mean", True)

    stuck = parse_method("ig", {}).as_in_format1().explain(qwen, ("a snow",))["settings"]
    assert (stuck["baseline_used"], stuck["completeness_error"] > 1) == ("token", True)
    assert 'Set explain.ig.baseline = "mean"' in convergence_advice(stuck)


def test_ig_keeps_padding_that_is_zero_where_a_position_is_added_to_it(bert):
    assert not bert.embed(torch.tensor(bert.tokenizer.pad_id)).any()
    auto, token, mean = (
        explain("ig", bert, "a fire", baseline=b) for b in ("auto", "token", "mean")
    )
    assert auto["scores"] == token["scores"] != mean["scores"]


@pytest.mark.filterwarnings("ignore:Setting backward hooks")
def test_the_guided_rule_is_captums_on_relu():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 1))
    inputs = torch.randn(5, 4, requires_grad=True)
    with guided_rule():
        (ours,) = torch.autograd.grad(network(inputs).sum(), inputs)
    assert torch.allclose(ours, CaptumGuidedBackprop(network).attribute(inputs, target=0))


def test_gb_differs_from_the_plain_gradient_on_a_gelu_model(tmp_path):
    model = load_model(tiny.save_model(tmp_path, initializer_range=0.3))
    result = explain("gb", model, "the film was fire", signed=True)
    batch = model.tokenizer.batch([("the film was fire",)], "cpu")
    plain = InputXGradient(lambda points: model.log_odds(points, batch, [result["target"]]))
    scores = plain.attribute(model.embed(batch.inputs["input_ids"]).requires_grad_()).sum(-1)
    assert result["scores"] != pytest.approx(scores[0, 1:-1].tolist(), rel=0.1)


def test_gb_is_a_words_largest_guided_gradient_norm_or_if_signed_its_sum_times_the_input(bert):
    batch = bert.tokenizer.batch([("the fires",)], "cpu")
    embeddings = bert.embed(batch.inputs["input_ids"]).requires_grad_()
    unsigned, signed = (explain("gb", bert, "the fires", signed=each) for each in (False, True))
    with guided_rule():
        log_odds = bert.log_odds(embeddings, batch, [signed["target"]])
        (gradient,) = torch.autograd.grad(log_odds.sum(), embeddings)
    norms, products = gradient[0].norm(dim=1).tolist(), (gradient * embeddings)[0].sum(1).tolist()
    assert unsigned["scores"] == pytest.approx([norms[1], max(norms[2:4])])
    assert signed["scores"] == pytest.approx([products[1], sum(products[2:4])])
    assert (unsigned["signed"], "signed" in signed) == (False, False)


@pytest.mark.parametrize(
    ("scores", "levels"),
    [([4, 5, 4.5, 8, 6, None], "00031-"), ([2], "3"), ([1, 1, 0], "330"), ([0, None], "0-")],
)
def test_unsigned_scores_are_shaded_by_their_excess_over_the_median(scores, levels):
    names = {"0": "", "-": "unread"}
    assert importance_marks(scores) == [names.get(each, f"mattered-{each}") for each in levels]


def test_gb_reaches_the_relu_that_distilbert_makes_as_it_runs(tmp_path):
    model = load_model(tiny.save_model(tmp_path, "distilbert"))
    assert explain("gb", model, "fire")["settings"]["activations"] == 3


def test_gb_refuses_a_model_without_rectifiers(tmp_path):
    with pytest.raises(InputError, match="this one has none"):
        explain("gb", load_model(tiny.save_model(tmp_path, hidden_act="tanh")), "fire")
