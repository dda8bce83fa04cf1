import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from ml.data.examples import accuracy
from ml.data.labels import Labels
from ml.errors import InputError
from ml.models.protolm import ProtoLM
from ml.models.protolm.diagnostics import unique_share
from ml.models.protolm.network import EPSILON, PrototypeHead
from ml.models.saving import MANIFEST, load_model, save_model
from ml.progress import silent
from tests.support import tiny

INPUTS = [example.texts for example in tiny.examples(20, seed=5)]


@pytest.fixture
def head():
    """Two classes of two prototypes, at squared distances 0.4, 2, 4 and 3.2 from (1, 0)."""
    head = PrototypeHead(width=2, classes=2, per_class=2).requires_grad_(False)
    head.prototypes.copy_(torch.tensor([[0.8, 0.6], [0, 1], [-1, 0], [-0.6, 0.8]]))
    return head


def read_east(head):
    return head(torch.tensor([[[3.0, 0.0]]]), torch.tensor([[True]]))


def test_attention_is_equations_1_and_2_without_the_padding(head):
    for weights in (head.psi.weight, head.psi.bias, head.w_nu):
        weights.zero_()
    head.psi.weight[0, 0], head.w_nu[0] = 1, 2
    states = torch.tensor([[[1.0, 0.0], [0.0, 1.0], [9.0, 9.0]]])

    alpha, encoding = head.attend(states, torch.tensor([[True, True, False]]))

    first = 1 / (1 + math.exp(-2 * math.tanh(1)))
    assert alpha[0].tolist() == pytest.approx([first, 1 - first, 0])
    length = math.hypot(first, 1 - first)
    assert encoding[0].tolist() == pytest.approx([first / length, (1 - first) / length])


def test_logits_are_equation_3_from_the_starting_weights(head):
    a, b, c, d = (1 / (math.sqrt(squared) + EPSILON) for squared in (0.4, 2, 4, 3.2))
    expected = [(a + b - (c + d) / 2) / 2, (c + d - (a + b) / 2) / 2]
    assert read_east(head).logits[0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("k", "cohesion", "separation"), [(1, 2, -3.2), (2, 1.2, -3.6)])
def test_the_loss_takes_the_farthest_own_and_nearest_other_prototypes(
    head, k, cohesion, separation
):
    reading = read_east(head)
    cross_entropy = -reading.logits[0].log_softmax(0)[0].item()
    loss = head.loss(reading, torch.tensor([0]), k, [0.2, 0.3, 0.5]).item()
    assert loss == pytest.approx(0.2 * cross_entropy + 0.3 * cohesion + 0.5 * separation)


def test_it_learns_the_planted_word(protolm):
    assert protolm.predict(INPUTS).argmax(1).tolist() == [0, 1] * 10


def test_each_prototype_is_named_by_the_nearest_text_of_its_class(protolm):
    train = tiny.examples(80)
    distances = protolm.distances([example.texts for example in train])
    for column, prototype in enumerate(protolm.prototypes):
        own = [distances[e.row - 1, column] for e in train if e.label == prototype.label]
        assert prototype.label == column // 20
        assert prototype.texts == train[prototype.row - 1].texts
        assert distances[prototype.row - 1, column] == pytest.approx(min(own), abs=2e-3)
        assert sum(prototype.attention) == pytest.approx(1, abs=1e-5)


def test_padding_does_not_change_a_prediction(protolm):
    alone = np.vstack([protolm.predict([texts]) for texts in INPUTS])
    assert protolm.predict([*INPUTS, ("the film " * 12,)])[:-1] == pytest.approx(alone, abs=1e-3)


def test_the_same_seed_gives_the_same_model(protolm, backbone):
    again = ProtoLM(backbone=backbone, epochs=10).build(tiny.LABELS, tiny.examples(80), 0, silent)
    assert np.array_equal(again.predict(INPUTS), protolm.predict(INPUTS))


def test_a_saved_model_reloads_whole_and_holds_no_pickle(protolm, tmp_path):
    save_model(protolm, ProtoLM(backbone="gone"), tmp_path)
    reloaded = load_model(tmp_path)
    assert np.array_equal(reloaded.predict(INPUTS), protolm.predict(INPUTS))
    assert (reloaded.prototypes, reloaded.labels) == (protolm.prototypes, protolm.labels)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_a_model_from_a_later_format_is_refused(tmp_path):
    (tmp_path / MANIFEST).write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer secondguess"):
        load_model(tmp_path)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_fine_tuning_learns_three_classes_of_pairs_from_a_random_backbone(family, tmp_path):
    kind = ProtoLM(
        backbone=tiny.save_model(tmp_path, family, head=False),
        finetune=True,
        backbone_learning_rate=3e-3,
        prototypes=6,
        epochs=8,
    )
    train, test = (tiny.examples(n, seed=n, classes=3, pairs=True) for n in (240, 30))
    model = kind.build(Labels.found_in("abc"), train, 0, silent)
    assert accuracy(model.predict([e.texts for e in test]).argmax(1), test) >= 0.9


def test_the_baseline_is_a_probe_when_the_backbone_has_no_head(tmp_path):
    kind = ProtoLM(backbone=tiny.save_model(tmp_path, head=False), epochs=1)
    train = tiny.examples(200)
    model = kind.build(tiny.LABELS, train, 0, silent)
    assert kind.diagnose(model, train, tiny.examples(40, seed=3))["baseline_accuracy"] > 0.8


def test_a_prototype_is_unique_only_if_no_other_shares_its_text(protolm):
    named = [replace(protolm.prototypes[0], texts=(text,)) for text in "aabc"]
    assert unique_share(named) == 0.5
