"""Sequential boundaries against published values, and the decisions that follow from them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.stats.looks import Look, LookTest, analysis_shares, stopping_look
from ml.stats.sequential import SPENDING, LookSchedule


def even(count, *settings):
    return LookSchedule(tuple((n + 1) / count for n in range(count)), *settings)


@pytest.mark.parametrize(
    ("spending", "published"),
    [
        # As the Lan-DeMets program of Reboussin et al. (2000), and the R package rpact, give them.
        ("obrien-fleming", [2.9626, 1.9686]),
        ("obrien-fleming", [3.7103, 2.5114, 1.9930]),
        ("obrien-fleming", [4.8769, 3.3570, 2.6803, 2.2898, 2.0310]),
        ("pocock", [2.4380, 2.4268, 2.4102, 2.3966, 2.3860]),
        ("pocock", [1.9600]),
    ],
)
def test_efficacy_boundaries_are_the_published_ones(spending, published):
    assert even(len(published), spending).boundaries() == pytest.approx(published, abs=2e-4)


def test_futility_boundaries_are_rpacts_and_stop_nothing_where_they_are_negative():
    schedule = even(3, "obrien-fleming", True)
    assert schedule.futility_boundaries() == pytest.approx([-0.2361, 1.1704], abs=2e-4)
    assert schedule.futility_levels() == pytest.approx([1, 0.2418], abs=2e-4)
    assert even(3).futility_levels() == [1, 1]


@settings(max_examples=15)
@given(
    st.lists(st.integers(2, 30), min_size=1, max_size=4, unique=True),
    st.sampled_from(list(SPENDING)),
    st.floats(1e-8, 1),
)
def test_a_corrected_p_is_never_smaller_and_agrees_with_the_boundary(people, spending, p):
    schedule = LookSchedule(tuple(sorted(n / 30 for n in people)), spending)
    corrected = schedule.repeated_p(p)
    assert p <= corrected <= 1
    assert (corrected < 0.05) == (p < schedule.levels()[-1]) or corrected == pytest.approx(0.05)


def test_looks_cost_power_and_stopping_for_futility_costs_more():
    plain, with_futility = even(3), even(3, "obrien-fleming", True)
    assert 0.75 < with_futility.power(0.8) < plain.power(0.8) < 0.8
    assert with_futility.power(with_futility.fixed_power_for(0.8)) == pytest.approx(0.8)


def look(number, *decisions, went_on=False):
    tests = [LookTest("q", "m", "ne", f"c{n}", 0, 0, 0, each) for n, each in enumerate(decisions)]
    return Look(number, 10 * number, "", tests, went_on)


def test_a_study_stops_once_every_comparison_has_crossed_a_boundary_at_some_look():
    first = look(1, "clear effect", "undecided")
    assert stopping_look([first]) is None
    assert stopping_look([first, look(2, "undecided", "futile")]).number == 2


@pytest.mark.parametrize(
    ("looks", "people", "shares"),
    [
        ([], 0, [1]),
        ([], 30, [10, 20, 30]),
        ([look(1, "undecided")], 10, [10]),
        ([look(1, "undecided"), look(2, "undecided")], 45, [10, 20, 30]),
        ([look(1, "undecided"), look(2, "clear effect")], 22, [10, 22]),
        ([look(1, "undecided"), look(2, "clear effect", went_on=True)], 30, [10, 20, 30]),
        ([look(1, "undecided"), look(2, "futile")], 22, [10, 20, 22]),
        ([look(1, "undecided"), look(2, "undecided")], 18, [10, 18]),
    ],
)
def test_an_analysis_spends_what_the_earlier_looks_have_left(looks, people, shares):
    assert analysis_shares([10, 20], looks, people, 30) == [n / 30 for n in shares]
