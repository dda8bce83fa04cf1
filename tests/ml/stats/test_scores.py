import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.responses import Response
from ml.stats.agreement import fleiss_kappa, krippendorff_alpha, vote_counts
from ml.stats.analysis import AnalysisPlan, Exclusion, analyse
from ml.stats.intervals import estimate_rate
from ml.stats.scores import Score
from ml.stats.variance import Sample


def response(annotator, item, answer, gold="no", **rest):
    return Response(annotator, item, "accuracy", "ne", answer, "yes", gold, **rest)


def test_a_score_is_the_mean_of_annotators_means():
    answers = [response("a", item, "yes") for item in (1, 2, 3)] + [response("b", 1, "no")]
    analysis = analyse([*answers, response("c", 1, "no", excluded=True, exclusion="fast")])
    (row,) = analysis.scores
    assert (row.annotators, row.answers, row.replication, row.excluded_annotators) == (2, 4, 0.5, 1)
    assert analysis.excluded == [Exclusion("c", "accuracy", "ne", "fast", 1)]


def test_scores_are_split_by_whether_the_model_was_right():
    answers = [("yes", "yes"), ("no", "yes"), ("yes", "no"), *[("no", "no")] * 2, ("?", "no")]
    (row,) = analyse([response("a", i, *a, seconds=i * i) for i, a in enumerate(answers)]).scores
    assert (row.replication, row.accuracy) == (2 / 6, 3 / 6)
    assert (row.replication_model_right, row.accuracy_model_right) == (0.5, 0.5)
    assert (row.replication_model_wrong, row.accuracy_model_wrong) == (0.25, 0.5)
    assert (row.answers_model_wrong, row.median_seconds) == (4, 6.5)


def test_what_cannot_be_computed_is_none():
    empty, alone = analyse(
        [response("a", i, "no") for i in range(9)], AnalysisPlan([("accuracy", "pe")])
    ).scores
    assert empty == Score("accuracy", "pe", 0, 0)
    assert (alone.accuracy, alone.accuracy_low, alone.accuracy_high) == (1, None, None)
    assert alone.fleiss_kappa is alone.krippendorff_alpha is alone.replication_model_right is None


@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 5)), st.booleans(), min_size=1))
def test_an_interval_holds_its_rate_and_has_width(answers):
    rate, low, high = estimate_rate(
        Sample(*np.array(list(answers)).T, np.array([*answers.values()]))
    )
    assert low is high is None or (0 <= low <= rate <= high <= 1 and low < high)


def test_a_miss_never_makes_a_score_look_surer_than_a_perfect_one():
    who, what = (axis.ravel() for axis in np.indices((3, 50)))
    perfect, nearly = (
        estimate_rate(Sample(who, what, np.arange(150) >= misses)) for misses in (0, 1)
    )
    assert nearly.low <= perfect.low < 0.95


def test_kappa_of_the_diagnoses_in_fleiss_1971():
    table = (
        "00060 03003 01401 00006 03030 20400 00402 20310 20040 00006 10050 11040 03300 10050 02031 "
        "00501 30012 51000 02040 10203 00006 01050 02013 20040 10041 05010 40002 02040 10500 00006"
    )
    votes = np.array([list(map(int, patient)) for patient in table.split()])
    assert fleiss_kappa(votes) == pytest.approx(0.430, abs=5e-4)


def test_alpha_of_krippendorffs_example_with_missing_data():
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    marks = np.array([(u, int(v)) for coder in coders for u, v in enumerate(coder) if v != "."])
    assert krippendorff_alpha(vote_counts(*marks.T)) == pytest.approx(0.743, abs=5e-4)
