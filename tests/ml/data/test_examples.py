from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from ml.data.examples import Example, stratified_sample
from ml.data.labels import Labels


def test_spellings_of_a_label_are_one_class():
    labels = Labels.found_in(["good", " Good", "good", "bad"])
    assert labels.values == ("bad", "good")
    assert labels.find("GOOD ") == 1


def test_numbers_sort_as_numbers():
    assert Labels.found_in(["10", "2.0", "2.000000000000000000e+00", "-1", "0"]).values == (
        "-1",
        "0",
        "2",
        "10",
    )


def test_a_value_outranks_another_classs_name():
    labels = Labels(("0", "1"), ("1", "2"))
    assert [labels.find(value) for value in "0123"] == [0, 1, 1, None]


@given(st.lists(st.integers(0, 2), min_size=1), st.data())
def test_a_sample_keeps_each_class_near_its_share(labels, data):
    examples = [Example(row, ("text",), label) for row, label in enumerate(labels, 1)]
    size = data.draw(st.integers(0, len(examples)))
    sample = stratified_sample(examples, size, seed=1)
    assert len(set(sample)) == size
    assert sample == stratified_sample(examples, size, seed=1)
    drawn = Counter(example.label for example in sample)
    for label, count in Counter(labels).items():
        assert abs(drawn[label] - size * count / len(labels)) <= 1.5
