from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.labels import Labels
from ml.errors import InputError
from ml.study.sampling import balanced_sample
from tests.support import tiny


@given(st.integers(2, 3), st.integers(1, 24), st.integers(0, 9))
def test_a_balanced_sample_is_even_in_outputs_and_in_mistakes(classes, count, seed):
    rows, labels = tiny.study_items(90, classes=classes), Labels.found_in("abc"[:classes])
    outputs = {row.row: (row.label + (row.row <= 18)) % classes for row in rows}
    drawn = balanced_sample(rows, count, seed, outputs, labels)
    strata = Counter((outputs[row.row], outputs[row.row] == row.label) for row in drawn)
    assert len({row.row for row in drawn}) == count
    for counts in [
        [strata[c, right] for c in range(classes) for right in (True, False)],
        [strata[c, True] + strata[c, False] for c in range(classes)],
        [sum(strata[c, right] for c in range(classes)) for right in (True, False)],
    ]:
        assert max(counts) - min(counts) <= 1


def test_too_few_mistakes_are_refused_with_the_numbers():
    rows = tiny.study_items(40)
    outputs = {row.row: row.label ^ (row.row <= 5) for row in rows}
    message = (
        r"20 balanced items need 5 .* wrongly says 'Cold', but the usable rows have 2. .* to 8 or"
    )
    with pytest.raises(InputError, match=message):
        balanced_sample(rows, 20, 0, outputs, tiny.LABELS)
    assert len(balanced_sample(rows, 8, 0, outputs, tiny.LABELS)) == 8
