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


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["lme=10"], "no condition 'lme'. Did you mean 'lime'"),
        (["10"], "'10' should be CONDITION=X"),
        (["ne=lots"], "'lots' is not a gain"),
        (["ne=nan"], "'nan' is not a gain"),
        (["ne=1", "NE=2"], "'ne' is given twice"),
    ],
)
def test_a_bad_gain_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        parse_gains(texts, CONDITIONS)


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
