import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.api import explain_all, load_model
from ml.data.words import delete_words, split_words
from ml.explain.faithfulness import faithfulness_of, faithfulness_of_given
from ml.stats.faithfulness import summarise
from tests.support import tiny


class Counting:
    """Each "fire" adds 0.3 to the probability of class 1."""

    def predict(self, inputs, progress=None):
        hot = np.array([0.1 + 0.3 * " ".join(texts).count("fire") for texts in inputs])
        return np.column_stack([1 - hot, hot])

    def words_read(self, texts):
        return np.arange(len(split_words(texts))) < 4


def measure(text, scores, seed=0):
    return faithfulness_of(Counting(), [(text,)], [1], [scores], seed)[0]


def test_the_measures_are_mean_falls_over_the_five_percentages():
    # Of ten words, the top 1, 1, 1, 2 and 5 are taken. The fires rank first and third.
    result = measure("fire a fire b c d e f g h", [9, 8, 7, 6, 5, 4, 3, 2, 1, -20])
    assert result["comprehensiveness"] == pytest.approx((4 * 0.3 + 0.6) / 5)
    assert result["sufficiency"] == pytest.approx((4 * 0.3 + 0) / 5)


def test_random_words_are_the_same_for_every_ranking_and_hit_by_chance():
    text, scores = "fire a b c d e f g h i", list(range(10))
    first, second = (measure(text, ranking) for ranking in (scores, scores[::-1]))
    assert first["random_comprehensiveness"] == second["random_comprehensiveness"]
    falls = [measure(text, scores, seed)["random_comprehensiveness"] for seed in range(300)]
    assert np.mean(falls) == pytest.approx(0.3 * (1 + 1 + 1 + 2 + 5) / 50, abs=0.01)


def test_unread_words_never_come_into_view():
    assert set(measure("a b fire", [2, 1, None]).values()) == {0}
    assert measure("", []) is None


def test_given_scores_are_measured_on_the_words_that_the_model_reads():
    text = "fire a b c fire"
    given = faithfulness_of_given(
        Counting(), (text,), 1, [None, -1, 2, 3, 9], 0, is_selection=False
    )
    assert given == measure(text, [-2, -1, 2, 3, None])


def test_given_scores_that_are_all_equal_do_no_better_than_chance():
    given = [
        faithfulness_of_given(Counting(), ("fire a b c",), 1, [0] * 4, seed, is_selection=False)
        for seed in range(100)
    ]
    comprehensiveness, _ = summarise(("blank", each) for each in given)
    assert comprehensiveness.difference == pytest.approx(0, abs=0.04)


def test_a_selection_is_deleted_whole_and_compared_with_as_many_random_words():
    measured = faithfulness_of_given(
        Counting(), ("fire fire fire a",), 1, [1, 1, 1, 0], 0, is_selection=True
    )
    assert (measured["comprehensiveness"], measured["sufficiency"]) == pytest.approx((0.9, 0))
    assert 0.6 <= measured["random_comprehensiveness"] < 0.9
    assert measured["random_comprehensiveness"] + measured["random_sufficiency"] == pytest.approx(
        0.9
    )


def test_lime_is_more_faithful_than_chance_on_planted_words(backbone):
    texts = [example.texts for example in tiny.examples(30, seed=4)]
    results = explain_all(load_model(backbone), texts, "lime", faithfulness=True, samples=200)
    comprehensiveness, sufficiency = summarise(("lime", r["faithfulness"]) for r in results)
    assert comprehensiveness.difference_low > 0 > sufficiency.difference_high


def test_a_summary_pairs_each_item_with_its_own_random_ranking():
    items = [
        {"comprehensiveness": own, "random_comprehensiveness": random}
        | {"sufficiency": 0, "random_sufficiency": 0}
        for own, random in [(0.2, 0.1), (0.4, 0.3), (0.6, 0.5)]
    ]
    row, _ = summarise([("ig", item) for item in [*items, None]])
    assert (row.items, row.score, row.random) == pytest.approx((3, 0.4, 0.3))
    assert row.score_high == pytest.approx(0.4 + 4.3027 * 0.2 / 3**0.5, abs=1e-4)
    assert (row.difference_low, row.difference_high) == pytest.approx((0.1, 0.1))
    assert summarise([("ig", items[0])])[0].score_low is None


@given(
    st.lists(st.text("ab 雪\n", max_size=12), min_size=1, max_size=2), st.sets(st.integers(0, 9))
)
def test_deleting_words_keeps_the_others_in_their_texts_and_apart(texts, deleted):
    words = split_words(texts)
    left = delete_words(tuple(texts), words, deleted)
    for segment, text in enumerate(left):
        kept = [w.text for i, w in enumerate(words) if i not in deleted and w.segment == segment]
        assert [word.text for word in split_words([text])] == kept
        assert text == text.strip()
