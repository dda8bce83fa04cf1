from itertools import permutations
from statistics import fmean

import pytest

from ml.stats.faithfulness import faithfulness_verdict, summarise
from ml.stats.rationale_agreement import average_precision, item_agreement, summarise_agreement


def untied_average_precision(flags):
    return fmean(sum(flags[:rank]) / rank for rank, flag in enumerate(flags, 1) if flag)


@pytest.mark.parametrize("scores", [[5, 4, 3, 2, 1], [0] * 5, [1, 1, 0, 0, 0], [2, -1, 2, 2, -1]])
def test_average_precision_is_the_mean_over_every_order_of_the_ties(scores):
    rationale = [True, False, True, False, True]
    orders = (sorted(order, key=lambda word: -scores[word]) for order in permutations(range(5)))
    expected = fmean(untied_average_precision([rationale[w] for w in order]) for order in orders)
    assert average_precision(scores, rationale) == pytest.approx(expected)


def test_an_unread_word_ranks_below_a_word_against_the_class():
    measures = item_agreement([None, -9, 1], [True, False, False], is_selection=False)
    chance = (1 + 1 / 2 + 1 / 3) / 3
    expected = {"average_precision": 1 / 3, "chance_average_precision": chance}
    assert measures == pytest.approx(expected)


def test_a_selection_has_an_f1_beside_that_of_as_many_random_words():
    measures = item_agreement([1, 1, 0, None], [True, False, False, False], is_selection=True)
    assert (measures["f1"], measures["chance_f1"]) == pytest.approx((2 / 3, 1 / 3))
    assert item_agreement([0, 0], [True, False], is_selection=True)["f1"] == 0


def test_a_rationale_of_no_word_or_of_every_word_is_left_out():
    rationales = [[True, True], [False, False], [True, False], [False, True]]
    (row,) = summarise_agreement(
        ("own", item_agreement([2, 1], each, is_selection=False)) for each in rationales
    )
    assert (row.items, row.score, row.chance, row.difference) == (2, 0.75, 0.75, 0)
    assert (row.score_low, row.score_high) == (0, 1)


@pytest.mark.parametrize(
    ("comprehensiveness", "sufficiency", "verdict"),
    [
        ([0.3, 0.31, 0.29], [0, 0, 0], "better"),
        ([0, 0, 0], [-0.3, -0.31, -0.29], "better"),
        ([0.3, 0.31, 0.29], [0.3, 0.31, 0.29], "mixed"),
        ([0.02, -0.02] * 5, [0.02, -0.02] * 5, "no_better"),
        ([-0.3, -0.31, -0.29], [0, 0, 0], "no_better"),
        ([0.2, -0.2] * 5, [0, 0] * 5, "undecided"),
        ([0, 0, 0], [0, 0, 0], "undecided"),
        ([0.9], [-0.9], "undecided"),
    ],
)
def test_no_gain_over_random_words_is_told_from_too_few_items(
    comprehensiveness, sufficiency, verdict
):
    random = {"random_comprehensiveness": 0, "random_sufficiency": 0}
    pairs = zip(comprehensiveness, sufficiency, strict=True)
    rows = summarise(("own", random | {"comprehensiveness": c, "sufficiency": s}) for c, s in pairs)
    assert faithfulness_verdict(*rows) == verdict
