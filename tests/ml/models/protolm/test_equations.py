"""The paper's equations, on cases small enough to work out by hand."""

import math

import numpy as np
import pytest
import torch

from ml.models.protolm import measures
from ml.models.protolm.network import EPSILON, PrototypeHead
from ml.models.protolm.placing import project

LAMBDAS = [0.2, 0.3, 0.5]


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

    alpha = head.attention(states, torch.tensor([[True, True, False]]))
    encoding = head.encodings(states, alpha)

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
    loss = head.loss(
        reading.logits, reading.squared_distances, torch.tensor([0]), k, LAMBDAS
    ).item()
    assert loss == pytest.approx(0.2 * cross_entropy + 0.3 * cohesion + 0.5 * separation)


def test_cohesion_draws_one_prototype_in_and_separation_pushes_one_away(head):
    head.prototypes.requires_grad_(True)
    reading = read_east(head)
    head.loss(
        reading.logits, reading.squared_distances, torch.tensor([0]), 1, [0, 0.5, 0.5]
    ).backward()
    with torch.no_grad():
        head.prototypes -= 0.1 * head.prototypes.grad
    change = read_east(head).squared_distances - reading.squared_distances
    assert change[0].sign().tolist() == [0, -1, 0, 1]


def test_equation_7_projects_onto_the_nearest_text_of_the_prototypes_own_class(head):
    # The last text lies on the first prototype, but is of the other class.
    encodings = torch.tensor([[1, 0], [0, 1], [-1, 0], [-0.6, 0.8], [0.8, 0.6]])
    before = head.prototypes.clone()
    assert project(head, encodings, torch.tensor([0, 0, 1, 1, 1])) == [0, 1, 2, 3]
    assert torch.equal(head.prototypes, before)


def test_comprehensiveness_and_sufficiency_are_equations_8_and_9():
    # The logits are 4 + 2 - 1/2 - 3/2 = 4 and -2 - 1 + 1 + 3 = 1.
    similarities = np.array([[4.0, 2, 1, 3]])
    weights = np.array([[1, -0.5], [1, -0.5], [-0.5, 1], [-0.5, 1]])
    rows = {(r["end"], r["percent"]): r for r in measures.faithfulness(similarities, weights)}

    assert list(rows) == [(end, k) for end in ("top", "bottom") for k in (1, 5, 10, 20, 50)]
    assert {
        case: (rows[case]["prototypes"], rows[case]["comprehensiveness"], rows[case]["sufficiency"])
        for case in [("top", 1), ("top", 50), ("bottom", 1), ("bottom", 50)]
    } == {
        ("top", 1): (1, (4 - 0) / 4, (4 - 4) / 4),
        ("top", 50): (2, (4 - 1.5) / 4, (4 - 2.5) / 4),
        ("bottom", 1): (1, (4 - 4.5) / 4, (4 + 0.5) / 4),
        ("bottom", 50): (2, (4 - 2.5) / 4, (4 - 1.5) / 4),
    }
    # Without the top prototype, the logits are 0 and 3.
    assert rows["top", 1]["comprehensiveness_probability"] == pytest.approx(1 - math.exp(-3))


def test_with_more_than_two_classes_the_logits_are_centred_first():
    # The logits 0, -6, -6 are 4, -2, -2 when centred. Without the top prototype they are level.
    rows = measures.faithfulness(np.array([[2.0, 1]]), np.array([[2, -1, -1], [-4, -4, -4]]))
    assert next(rows)["comprehensiveness"] == 1


def test_the_stretch_gives_one_direction_more_weight_in_a_distance(head):
    head.stretch[0, 0] = 2
    # (1, 0) becomes (1, 0, 2) / √5, and the first prototype (0.8, 0.6, 1.6) / √3.56.
    expected = 2 - 2 * (0.8 + 2 * 1.6) / math.sqrt(5 * 3.56)
    assert read_east(head).squared_distances[0, :3].tolist() == pytest.approx([expected, 2, 4])


@pytest.mark.parametrize(
    ("change", "messages"),
    [
        ({}, []),
        ({"accuracy": 0.8}, ["The model is 10.0 points less accurate"]),
        ({"vote_agreement": 0.4, "unique_prototypes": 0.1}, ["agree with only 40%", "Only 10%"]),
    ],
)
def test_a_model_that_is_not_worth_explaining_draws_warnings(change, messages):
    names = ("accuracy", "baseline_accuracy", "vote_agreement", "unique_prototypes")
    warnings = measures.quality_warnings(dict.fromkeys(names, 0.9) | change)
    assert all(message in warning for message, warning in zip(messages, warnings, strict=True))


def test_a_prototype_is_unique_only_if_no_other_shares_its_text():
    assert measures.unique_share("aabc") == 0.5


def test_the_vote_is_of_the_five_nearest_and_a_tie_goes_to_the_nearer():
    classes = [0, 0, 1, 1, 1, 2]
    similarities = np.array([[6, 5, 4, 3, 2, 1], [5, 2, 6, 3, 1, 4], [6, 2, 5, 3, 1, 4]])
    assert measures.vote_agreement(similarities, classes, np.array([1, 1, 0])) == 1
    assert measures.vote_agreement(similarities, classes, np.array([0, 1, 1])) == 1 / 3


def test_the_space_has_each_classes_most_similar_prototype_as_an_axis_from_0_to_1():
    similarities = np.array([[1.0, 5, 1, 2], [2, 3, 1, 2], [1, 1, 6, 9], [9, 1, 6, 1]])
    gold = np.array([0, 0, 1, 1])
    (plane,) = measures.planes(similarities, [0, 0, 1, 1], gold, gold)
    assert (plane["classes"], plane["prototypes"]) == ([1, 0], [2, 1])
    assert plane["points"] == [[0, 1], [0, 0.5], [1, 0], [1, 0]]


def test_the_most_confused_pair_of_classes_comes_first():
    gold, outputs = np.array([0, 1, 2]), np.array([2, 1, 2])
    first, *_ = measures.planes(np.eye(3), [0, 1, 2], gold, outputs)
    assert (first["classes"], first["positions"]) == ([2, 0], [0, 2])
