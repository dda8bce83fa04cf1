"""MRD's two phases, each judged by the gradients that it leaves and the weights that it moves."""

import math

import pytest
import torch
from torch.nn.functional import cross_entropy

from ml.models import hardware
from ml.models.mrd import MRD
from ml.models.mrd.classifier import MrdClassifier, gru_network, transformer_network
from ml.models.mrd.gru import word_tokenizer
from ml.models.mrd.network import contiguity_penalty, divergence, likeliest, sparsity_penalty
from ml.models.mrd.training import OBJECTIVES
from tests.support import tiny

EXAMPLES = tiny.examples(12)
NO_PENALTIES = {"sparsity_weight": 0, "contiguity_weight": 0}


@pytest.fixture(params=["gru", "transformer"])
def start(request, backbone):
    """Gives a new learner, with its network, a batch and the labels."""

    def start(warmup=0, **changes):
        torch.manual_seed(0)
        if request.param == "gru":
            settings = MRD(hidden_size=8, dropout=0, sparsity=0.4, **changes)
            network, tokenizer = gru_network(settings, word_tokenizer(e.texts for e in EXAMPLES), 2)
        else:
            settings = MRD(backbone=backbone, finetune=True, sparsity=0.4, **changes)
            network, tokenizer = transformer_network(settings, backbone, 2)
        learner = OBJECTIVES[settings.objective](
            network.train(), tokenizer, EXAMPLES, settings, warmup
        )
        for part in (network.selector, network.predictor):
            # Without dropout, the seed decides the selection and nothing else.
            part.backbone.eval()
        return learner, network, *learner.batch(range(len(EXAMPLES)))

    return start


def weights(part):
    return torch.cat([p.detach().flatten() for p in part.parameters()])


def gradient(part, loss=None):
    """Of a loss, or else what the last step left."""
    parameters = list(part.parameters())
    found = [p.grad for p in parameters]
    if loss is not None:
        found = torch.autograd.grad(loss, parameters, retain_graph=True, allow_unused=True)
    pairs = zip(parameters, found, strict=True)
    return torch.cat([(torch.zeros_like(p) if g is None else g).flatten() for p, g in pairs])


def draw(network, batch):
    """The selection that the next phase will draw."""
    with torch.random.fork_rng():
        return network.selector(batch)


def penalties(batch, selection):
    sparsity = sparsity_penalty(selection, batch.read, 0.4)
    return 3 * sparsity + 0.5 * contiguity_penalty(selection, batch.read)


def assert_same(actual, expected):
    assert expected.any()
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-5 * expected.abs().max())


def test_the_predictor_learns_from_the_complement_and_the_full_text_alone(start):
    learner, network, batch, labels = start()
    complement = network.predictor(batch.tokens, batch.tokens_kept(1 - draw(network, batch)))
    loss = cross_entropy(complement, labels) + cross_entropy(
        network.predictor(batch.tokens), labels
    )
    expected = gradient(network.predictor, loss)
    learner.predictor_phase(batch, labels)
    assert_same(gradient(network.predictor), expected)


def test_the_predictor_phase_detaches_the_selection(start):
    learner, network, batch, labels = start(**NO_PENALTIES)
    learner.predictor_phase(batch, labels)
    assert gradient(network.predictor).any()
    assert not gradient(network.selector).any()


def test_both_optimisers_step_in_the_predictor_phase_the_generators_on_the_penalties(start):
    learner, network, batch, labels = start()
    expected = gradient(network.selector, penalties(batch, draw(network, batch)))
    before = weights(network.selector), weights(network.predictor)
    learner.predictor_phase(batch, labels)
    assert_same(gradient(network.selector), expected)
    assert not torch.equal(weights(network.selector), before[0])
    assert not torch.equal(weights(network.predictor), before[1])


@pytest.mark.parametrize("direction", ["full_to_complement", "complement_to_full"])
def test_the_generator_climbs_the_divergence_less_the_penalties(start, direction):
    learner, network, batch, _ = start(divergence=direction)
    selection = draw(network, batch)
    p = network.predictor(batch.tokens).softmax(1)
    q = network.predictor(batch.tokens, batch.tokens_kept(1 - selection)).softmax(1)
    if direction == "complement_to_full":
        p, q = q, p
    kl = (p * (p / q).log()).sum(1).mean()
    assert gradient(network.selector, kl).any()
    expected = gradient(network.selector, penalties(batch, selection) - kl)
    learner.generator_phase(batch)
    assert_same(gradient(network.selector), expected)


def test_the_generators_optimiser_steps_alone_in_its_phase(start):
    learner, network, batch, labels = start()
    # This gives the predictor's optimiser momentum, so that any step of it would show.
    learner.predictor_phase(batch, labels)
    before = weights(network.selector), weights(network.predictor)
    learner.generator_phase(batch)
    assert not gradient(network.predictor).any()
    assert not torch.equal(weights(network.selector), before[0])
    assert torch.equal(weights(network.predictor), before[1])


def test_a_step_selects_twice_and_the_predictor_never_reads_a_highlight(start):
    learner, network, batch, _ = start()
    selections, read = [], []
    network.selector.register_forward_hook(lambda _, inputs, output: selections.append(output))
    network.predictor.register_forward_pre_hook(lambda _, inputs: read.append(inputs[1:]))
    learner.step(range(len(EXAMPLES)))

    first, second = selections
    assert not torch.equal(first, second)
    assert set(torch.cat(selections).unique().tolist()) == {0, 1}
    (detached,), full, (attached,), full_again = read
    assert full == full_again == ()
    assert torch.equal(detached, batch.tokens_kept(1 - first))
    assert torch.equal(attached, batch.tokens_kept(1 - second))
    assert (detached.requires_grad, attached.requires_grad) == (False, True)


def test_the_highlight_pass_is_outside_the_graph(start):
    learner, network, *_ = start()
    model, outputs = MrdClassifier(network, learner._tokenizer, tiny.LABELS), []
    network.requires_grad_(True)
    network.predictor.register_forward_hook(lambda _, inputs, output: outputs.append(output))
    model.predict_parts([example.texts for example in EXAMPLES])
    assert {output.grad_fn for output in outputs} == {None}


@pytest.mark.parametrize("start", ["gru"], indirect=True)
def test_a_grus_mean_is_over_every_position_so_a_removal_acts_only_through_its_embedding(start):
    _, network, batch, _ = start()
    kept = batch.tokens_kept(1 - draw(network, batch))
    states = network.predictor.states(batch.tokens, kept)
    means = [row[mask].mean(0) for row, mask in zip(states, batch.tokens.text_mask, strict=True)]
    torch.testing.assert_close(network.predictor.pooled(batch.tokens, kept), torch.stack(means))


def test_an_empty_complement_pools_to_zeros_with_finite_gradients(start):
    _, network, batch, labels = start(pooling="kept")
    everything = batch.read.clone().requires_grad_(True)
    assert not network.predictor.pooled(batch.tokens, batch.tokens_kept(1 - everything)).any()
    logits = network.on_complement(batch, everything)
    assert torch.equal(logits, network.predictor.head.bias.expand_as(logits))
    cross_entropy(logits, labels).backward()
    assert everything.grad.isfinite().all()
    assert gradient(network.predictor).isfinite().all()
    assert not gradient(network.predictor.backbone).any()


def test_no_gradient_reaches_a_removed_words_embedding(start):
    _, network, batch, labels = start()
    table = network.predictor.backbone.get_input_embeddings()
    keywords = [[word in tiny.KEYWORDS for word in e.texts[0].split()] for e in EXAMPLES]
    selection = torch.nn.utils.rnn.pad_sequence([torch.tensor(k) for k in keywords], True).float()
    removed = batch.tokens.inputs["input_ids"][batch.tokens_kept(selection).bool()].unique()
    cross_entropy(network.on_complement(batch, selection), labels).backward()
    assert len(removed) == 2
    assert table.weight.grad.any()
    assert not table.weight.grad[removed].any()


def test_under_mmi_both_parts_learn_from_the_highlight(start):
    learner, network, batch, labels = start(objective="mmi")
    selection = draw(network, batch)
    highlight = network.predictor(batch.tokens, batch.tokens_kept(selection))
    expected = gradient(network, cross_entropy(highlight, labels) + penalties(batch, selection))
    learner.step(range(len(EXAMPLES)))
    assert_same(gradient(network), expected)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("start", ["transformer"], indirect=True)
def test_mixed_precision_is_for_the_backbones_alone_and_only_in_a_step(
    start, objective, monkeypatch
):
    monkeypatch.setattr(hardware, "training_half_dtype", lambda device: torch.bfloat16)
    learner, network, *_ = start(objective=objective)
    heads, backbones = set(), set()
    for name, module in network.named_modules():
        if isinstance(module, torch.nn.Linear):
            seen = heads if name.endswith("head") else backbones
            module.register_forward_hook(lambda _, inputs, out, seen=seen: seen.add(out.dtype))
    learner.step(range(len(EXAMPLES)))
    assert (heads, backbones) == ({torch.float32}, {torch.bfloat16})
    backbones.clear()
    learner.validate(range(len(EXAMPLES)))
    assert backbones == {torch.float32}


def test_the_penalties_by_hand_ignore_padding():
    read = torch.tensor([[1.0, 1, 1, 1], [1, 1, 0, 0]])
    selection = torch.tensor([[1.0, 0, 1, 1], [0, 1, 0, 0]])
    assert sparsity_penalty(selection, read, 0.6) == pytest.approx((0.15 + 0.1) / 2)
    assert contiguity_penalty(selection, read) == pytest.approx((2 + 1) / (3 + 1))


def test_the_divergence_by_hand():
    p, q = torch.tensor([[0.5, 0.5]]).log(), torch.tensor([[0.9, 0.1]]).log()
    assert divergence(p, q) == pytest.approx(0.5 * math.log(5 / 9) + 0.5 * math.log(5))
    assert divergence(q, p) == pytest.approx(0.9 * math.log(9 / 5) + 0.1 * math.log(1 / 5))


def test_after_training_it_selects_the_expected_number_of_words_likeliest_first():
    chances = torch.tensor([[0.2, 0.4, 0.3, 0.9], [0.9, 0.1, 0.8, 0.1], [0.1, 0.1, 0.1, 0.1]])
    read = torch.tensor([[1.0, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1]])
    assert likeliest(chances.logit(), read).tolist() == [[0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize(("done", "target", "weight"), [(0, 0.5, 0), (2, 0.475, 0.5), (8, 0.4, 1)])
def test_the_warm_up_lowers_the_target_and_raises_the_weights(start, done, target, weight):
    learner, _, batch, _ = start(warmup=8)
    learner.steps_done = done
    penalty = learner.penalties(batch, torch.zeros_like(batch.read))
    assert penalty == pytest.approx(weight * 3 * target)
