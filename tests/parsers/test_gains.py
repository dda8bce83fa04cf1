import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.rehearsal.gains import parse_gains

CONDITIONS = ["ne", "pe_output", "lime"]


@pytest.mark.parametrize(
    ("text", "gains"),
    [
        ("lime=0.1", {"lime": 0.1}),
        ("LIME=10", {"lime": 0.1}),
        ("PE+Output = -10%", {"pe_output": -0.1}),
        ("ne=1", {"ne": 0.01}),
        ("ne=0.5%", {"ne": 0.005}),
    ],
)
def test_a_gain_is_a_proportion_or_is_in_points(text, gains):
    assert parse_gains([text], CONDITIONS) == gains


@given(
    st.sampled_from(["", "lime=", "=", "ne=nan", "ne=1e"]), st.text("01.-−+%=e nif٣\0", max_size=8)
)
def test_any_text_gives_a_finite_gain_or_an_input_error(start, rest):
    try:
        ((condition, gain),) = parse_gains([start + rest], CONDITIONS).items()
    except InputError:
        return
    assert condition in CONDITIONS
    assert math.isfinite(gain)
