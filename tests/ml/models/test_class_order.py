"""A guessed order of a classifier's outputs, tested against the gold labels."""

import numpy as np
import pytest

from ml.data.labels import Labels
from ml.errors import InputError
from ml.models.huggingface.evidence import check_guessed_order

SENTIMENT = ["NEGATIVE", "POSITIVE"]


def check(head, values, confusion):
    """`confusion` has a row for each class that was output, and a column for each gold class."""
    pairs = [pair for pair, count in np.ndenumerate(confusion) for _ in range(count)]
    labels = Labels(*[tuple(values.split())] * 2)
    check_guessed_order(head, labels, *zip(*pairs, strict=True))


def test_the_refusal_gives_the_evidence_and_both_answers():
    with pytest.raises(InputError) as refusal:
        check(SENTIMENT, "gut schlecht", [[1, 9], [9, 1]])
    assert str(refusal.value) == (
        "The names of the model's outputs ('NEGATIVE', 'POSITIVE') do not say which label each "
        'means. Read as ["gut", "schlecht"], they are right on 2 of 20 rows (10%), but read as '
        '["schlecht", "gut"] on 90%. If that is what they mean, set model.classes = ["schlecht", '
        '"gut"]. To keep the first order, set model.classes = ["gut", "schlecht"].'
    )


@pytest.mark.parametrize(
    ("head", "values", "confusion", "classes"),
    [
        (SENTIMENT, "gut schlecht", [[0, 4], [4, 0]], "schlecht gut"),
        (SENTIMENT, "gut schlecht", [[1, 5], [4, 0]], "schlecht gut"),
        (SENTIMENT, "gut schlecht", [[0, 29], [1, 0]], "schlecht gut"),
        (SENTIMENT, "gut schlecht", [[1, 7], [2, 0]], "schlecht gut"),
        (SENTIMENT, "1 0", [[1, 9], [9, 1]], "1 0"),
        (["LABEL_0"], "yes no", [[1, 9], [9, 1]], "yes no"),
        (["x", "y", "z"], "a b c", [[1, 8, 1], [1, 1, 8], [8, 1, 1]], "b c a"),
        (["x", "y", "z"], "2 0 1", [[1, 8, 1], [1, 1, 8], [8, 1, 1]], "1 2 0"),
        (["x", "y", "z"], "a b c", [[200, 0, 0], [0, 0, 10], [0, 10, 0]], "a c b"),
        (["x", "b", "z"], "a b c", [[0, 9, 8], [9, 0, 0], [8, 0, 0]], "c b a"),
    ],
)
def test_the_order_that_fits_is_suggested(head, values, confusion, classes):
    with pytest.raises(InputError) as refusal:
        check(head, values, confusion)
    assert f"mean, set model.classes = {classes.split()}".replace("'", '"') in str(refusal.value)


@pytest.mark.parametrize(
    ("head", "values", "confusion"),
    [
        pytest.param(SENTIMENT, "bad good", [[9, 1], [1, 9]], id="a right guess"),
        pytest.param(SENTIMENT, "negative positive", [[1, 90], [90, 1]], id="names that match"),
        pytest.param(SENTIMENT, "negative other", [[1, 90], [90, 1]], id="one name that matches"),
        pytest.param(SENTIMENT, "a b", [[0, 2], [2, 0]], id="a handful of rows"),
        pytest.param(SENTIMENT, "a b", [[4, 6], [7, 3]], id="chance"),
        pytest.param(SENTIMENT, "a b", [[470, 530], [530, 470]], id="a weak model"),
        pytest.param(SENTIMENT, "a b", [[10, 90], [0, 0]], id="a constant model"),
        pytest.param(SENTIMENT, "a b", [[9, 81], [1, 9]], id="an uninformed model"),
    ],
)
def test_without_evidence_against_a_guess_nothing_is_refused(head, values, confusion):
    check(head, values, confusion)


def test_rows_without_a_gold_label_are_no_evidence():
    check_guessed_order(SENTIMENT, Labels(("a", "b"), ("a", "b")), [0, 1] * 10, [None] * 20)
