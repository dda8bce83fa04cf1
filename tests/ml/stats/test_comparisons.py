import json
from dataclasses import asdict, astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.calibration import DESIGNS, GAIN, World, answers, simulate, who_sees_what
from ml.data.responses import Response
from ml.errors import InputError
from ml.results.tables import tables_of
from ml.stats import power
from ml.stats.analysis import analyse
from ml.stats.comparisons import difference_test, holm
from ml.stats.power import Layout, StandardDeviations
from ml.stats.variance import Sample

HITS = st.dictionaries(
    st.tuples(st.sampled_from("pqrs"), st.integers(0, 4), st.sampled_from(["pe", "ne", "x"])),
    st.booleans(),
    min_size=1,
)


def responses(hits):
    return [
        Response(who, item, "simulatability", condition, str(hit), "True", "False")
        for (who, item, condition), hit in hits.items()
    ]


def drawn(design, people, items=50):
    rng = np.random.default_rng(0)
    return answers(World(), GAIN, who_sees_what(design, people, items, rng), rng)


def test_holms_correction_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]


def residual(grid):
    left = grid - grid.mean(0) - grid.mean(1)[:, None] + grid.mean()
    return (left**2).sum() / np.prod(np.subtract(grid.shape, 1)) / grid.size


@pytest.mark.parametrize("design", ["between", "repeated"])
def test_with_nothing_missing_the_test_is_the_analysis_of_variance(design):
    both = drawn(design, 20)
    a, b = (hits.reshape(20, 50).astype(float) for *_, hits in both)
    grids = [a, b] if design == "between" else [b - a]
    by_person = np.array([grid.mean(1).var(ddof=1) / 20 for grid in grids])
    by_item = (b.mean(0) - a.mean(0)).var(ddof=1) / 50
    variance = by_person.sum() + by_item - sum(map(residual, grids))
    freedom = variance**2 / ((by_person**2).sum() / 19 + by_item**2 / 49)
    t = stats.t(freedom, b.mean() - a.mean(), variance**0.5)

    test = difference_test(*(Sample(*each) for each in both))
    assert test[:4] == pytest.approx((*t.interval(0.95), 2 * t.cdf(0), freedom))


@pytest.mark.parametrize("design", DESIGNS)
def test_no_design_finds_effects_that_are_not_there(design):
    """benchmarks/calibration.py does this at length. These limits allow for 300 studies' noise."""
    rates = simulate(World(), design, 10, 0, 300)
    assert rates.significant <= 0.08
    assert 0.92 <= rates.score_covered < 1


@pytest.mark.parametrize(("design", "within"), [("between", 1), ("within", 2)])
def test_power_is_what_simulated_studies_have(design, within):
    simulated = simulate(World(), design, 15, GAIN, 400).significant
    said = power.power_of(GAIN, Layout(15, 50, within), StandardDeviations())
    assert said == pytest.approx(simulated, abs=0.06)


@given(HITS, st.randoms())
def test_any_answers_give_sound_figures_whatever_their_order(hits, rng):
    analysis = analyse(listed := responses(hits))
    json.dumps(asdict(analysis), allow_nan=False)
    shuffled = analyse(rng.sample(listed, len(listed)))
    for row, again in zip(analysis.comparisons, shuffled.comparisons, strict=True):
        assert astuple(row) == pytest.approx(astuple(again), abs=1e-6)
        assert (row.p is None) == (row.verdict == "cannot tell")
        if row.p is not None:
            assert -1 <= row.low <= row.difference <= row.high <= 1
            assert 0 <= row.p <= row.p_holm <= 1
            assert (row.p < 0.05) == (not row.low <= 0 <= row.high)


def test_one_person_cannot_tell_and_is_not_in_holms_family():
    groups = {"pe": "ab", "ne": "cd", "lime": "e"}
    hits = {(w, i, c): c == "pe" or i > 4 for c in groups for w in groups[c] for i in range(9)}
    tested, alone, _ = analyse(responses(hits)).comparisons[:3]
    assert (tested.a, tested.b, tested.design, tested.p_holm) == ("ne", "pe", "between", tested.p)
    assert tested.difference == pytest.approx(5 / 9)
    assert (alone.b, alone.low, alone.p, alone.verdict) == ("lime", None, None, "cannot tell")


@pytest.mark.parametrize(("empty", "rows"), [(["lime"], ["PE − NE"]), (["lime", "pe"], [])])
def test_tables_list_no_comparison_with_a_condition_that_has_no_answers(empty, rows):
    given = responses({(c, 0, c): True for c in ("ne", "pe", "lime")})
    analysis = analyse([r._replace(excluded=r.condition in empty) for r in given])
    tables = [table for table in tables_of(analysis) if table.kind == "differences"]
    assert [row[0].main for table in tables for row in table.rows] == rows
    assert len(analysis.comparisons) == 6


@pytest.mark.parametrize(("people", "verdict"), [(2, "no clear difference"), (9, "b is higher")])
def test_answers_that_never_vary_do_not_make_a_small_study_certain(people, verdict):
    grid = [(who, item) for who in range(people) for item in range(5)]
    hits = {(f"{c}{who}", item, c): c == "pe" for c in ("ne", "pe") for who, item in grid}
    assert analyse(responses(hits)).comparisons[0].verdict == verdict


def test_the_smallest_gain_and_the_people_needed_agree_with_power():
    spread, layout = StandardDeviations(), Layout(10, 50)
    gain = power.smallest_gain(layout, spread, 0.8)
    assert power.power_of(gain, layout, spread) == pytest.approx(0.8, abs=0.01)
    needed = power.annotators_needed(0.1, layout, spread, 0.8)
    fewer, enough = (power.power_of(0.1, Layout(n, 50), spread) for n in (needed - 1, needed))
    assert fewer < 0.8 <= enough
    assert power.annotators_needed(0.01, layout, spread, 0.8) is None
    assert power.smallest_gain(Layout(1, 50), spread, 0.8) is None


def test_a_large_pilot_gives_the_spread_that_made_it():
    hits = {
        (str(who), item, name): hit
        for name, columns in zip("ab", drawn("between", 150, 200), strict=True)
        for who, item, hit in zip(*(column.tolist() for column in columns), strict=True)
    }
    spread, unseen = power.pilot_standard_deviations(responses(hits))
    assert astuple(spread) == pytest.approx(astuple(StandardDeviations()), abs=0.02)
    assert unseen == ["annotator_by_condition"]
    with pytest.raises(InputError, match="at least two annotators"):
        power.pilot_standard_deviations(responses(hits)[:50])
