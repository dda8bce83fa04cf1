from hypothesis import given
from hypothesis import strategies as st

from ml.study.signals import MAX_COUNT, parse_counts

VALUES = st.integers(-1, 20 * MAX_COUNT) | st.text("019-+.e=& \0\n²٣copies")


@given(VALUES)
def test_any_report_gives_a_plausible_count_or_nothing(value):
    counts = parse_counts(f"copies={value}", ["copy"])
    assert counts is None or (list(counts) == ["copies"] and 0 <= counts["copies"] <= MAX_COUNT)
    if isinstance(value, int):
        assert counts == ({"copies": value} if 0 <= value <= MAX_COUNT else None)
