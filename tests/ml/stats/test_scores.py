import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.stats.intervals import crossed_rate
from ml.stats.scores import Response, Score, score


def response(annotator, item, answer, excluded=False):
    return Response(annotator, item, "accuracy", "ne", answer, "yes", "no", item, 1.0, excluded)


def test_a_score_is_the_mean_of_annotators_means():
    answers = [response("a", item, "yes") for item in (1, 2, 3)] + [response("b", 1, "no")]
    (row,) = score([*answers, response("c", 1, "no", excluded=True)])
    assert (row.annotators, row.answers, row.replication) == (2, 4, 0.5)


def test_replication_is_against_the_model_and_accuracy_against_gold():
    (row,) = score(response("a", i, answer) for i, answer in enumerate(["yes", "yes", "no", "?"]))
    assert (row.replication, row.accuracy) == (0.5, 0.25)


def test_what_cannot_be_computed_is_none():
    empty, alone = score([response("a", i, "no") for i in range(9)], [("accuracy", "pe")])
    assert empty == Score("accuracy", "pe", 0, 0)
    assert (alone.accuracy, alone.accuracy_low, alone.accuracy_high) == (1, None, None)


@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 5)), st.booleans(), min_size=1))
def test_an_interval_holds_its_rate_and_has_width(answers):
    rate, low, high = crossed_rate(*zip(*answers, strict=True), list(answers.values()))
    assert low is high is None or (0 <= low <= rate <= high <= 1 and low < high)


def test_a_miss_never_makes_a_score_look_surer_than_a_perfect_one():
    who, what = (axis.ravel().tolist() for axis in np.indices((3, 50)))
    perfect, nearly = (crossed_rate(who, what, np.arange(150) >= misses) for misses in (0, 1))
    assert nearly.low <= perfect.low < 0.95


@pytest.mark.parametrize("people", [3, 10, 30])
@pytest.mark.parametrize(
    ("level", "by_person", "by_item"), [(1, 0.5, 1), (3, 0.3, 1.5), (0, 0.8, 0.3)]
)
def test_intervals_cover_the_truth_when_people_and_items_differ(people, level, by_person, by_item):
    rng = np.random.default_rng(0)

    def chance(*shapes):
        effects = rng.normal(0, by_person, shapes[0]) + rng.normal(0, by_item, shapes[1])
        return 1 / (1 + np.exp(-level - effects))

    truth = chance(200_000, 200_000).mean()
    who, what = (axis.ravel().tolist() for axis in np.indices((people, 50)))
    covered = 0
    for _ in range(1000):
        hits = rng.random((people, 50)) < chance((people, 1), 50)
        _, low, high = crossed_rate(who, what, hits.ravel())
        covered += low <= truth <= high
    assert 930 <= covered <= 995
