"""Primary comparisons, equivalence, factorial effects and subgroups."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import plans
from benchmarks.calibration import WORLDS
from ml.data.responses import Response
from ml.results.plain import markdown
from ml.results.series import difference_series
from ml.results.tables import tables_of
from ml.stats.analysis import analyse
from ml.stats.comparisons import difference_test, holm
from ml.stats.contrasts import Means, level_contrasts
from ml.stats.plan import AnalysisPlan, Primary, parse_primaries
from ml.stats.sequential import LookSchedule
from ml.stats.variance import Sample


def answers(rates, people=12, items=30, seed=0):
    """Between subjects, on shared items. A rate may differ between even and odd people."""
    rng = np.random.default_rng(seed)
    return [
        Response(
            *(f"{name}{person}", item, "simulatability", name),
            "a" if rng.random() < np.resize(rate, 2)[person % 2] else "b",
            *("a", "ab"[item % 5 == 0]),
            ratings={"trust": float(rng.integers(1, 6))},
        )
        for name, rate in rates.items()
        for person, item in product(range(people), range(items))
    ]


THREE = answers({"ne": 0.6, "lime": 0.75, "ig": 0.61})


def by_pair(rows, metric="replication"):
    return {(row.a, row.b): row for row in rows if row.metric == metric}


def test_holm_covers_only_the_primary_comparisons_each_in_its_own_direction():
    plain = by_pair(analyse(THREE).comparisons)
    analysis = analyse(THREE, AnalysisPlan(primary=[Primary("ne", "lime"), Primary("ig", "ne")]))
    rows = by_pair(analysis.comparisons)
    first, turned, other = rows["ne", "lime"], rows["ig", "ne"], rows["lime", "ig"]
    assert [first.p_holm, turned.p_holm] == holm([first.p, turned.p])
    assert (first.role, first.verdict) == ("primary", "b is higher")
    was = plain["ne", "ig"]
    assert (turned.difference, turned.low, turned.p) == (-was.difference, -was.high, was.p)
    assert (other.role, other.verdict, other.p_holm) == ("exploratory", "exploratory", None)
    assert other.p == plain["lime", "ig"].p
    others = [*by_pair(analysis.comparisons, "accuracy").values(), *analysis.rating_comparisons]
    assert {row.role for row in others} == {"exploratory"}
    assert list(difference_series(analysis)["Replication"]) == ["LIME − NE", "IG − NE"]
    tests = [t.title for t in tables_of(analysis) if {"p", "Verdict"} & {*t.header}]
    assert [title for title in tests if "(exploratory)" not in title] == ["Primary comparisons"]


def test_a_rating_can_be_primary_and_an_untestable_comparison_still_counts():
    primary = [Primary("ne", "lime"), Primary("ne", "lime", "trust"), Primary("ne", "gb")]
    cells = [("simulatability", name) for name in ("ne", "lime", "ig", "gb")]
    tests = analyse(THREE, AnalysisPlan(cells, primary=primary)).primary_tests
    assert [row.metric for row in tests] == ["replication", "replication", "trust"]
    assert (tests[0].p_holm, tests[1].p_holm) == (pytest.approx(3 * tests[0].p), None)


def test_looks_make_a_primary_p_value_stricter():
    plan = AnalysisPlan(primary=[Primary("ne", "lime")])
    (fixed,) = analyse(THREE, plan).primary_tests
    (early,) = analyse(THREE, replace(plan, schedule=LookSchedule((0.1,)))).primary_tests
    assert fixed.p_holm == fixed.p == early.p < 0.05 < early.p_holm


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("lime - ne", ("ne", "lime", "")),
        ("PE+Output − NE", ("ne", "pe_output", "")),
        ("top-k-ne", ("ne", "top-k", "")),
        (" accuracy: ne – top-k ", ("top-k", "ne", "accuracy")),
        ("lim - ne", "'lim' is not a condition. Did you mean 'lime'?"),
        ("lime - en", "'en' is not a condition."),
        ("lime > ne", "should name two conditions"),
        ("ne - ne", "should name two conditions"),
        ("acuracy: lime - ne", "Did you mean 'accuracy'?"),
        ("top-k-lime", "can be read in two ways"),
    ],
)
def test_a_primary_comparison_is_read_as_people_write_it(text, parsed):
    known = ["ne", "lime", "pe_output", "top-k", "top", "k-lime"], ["accuracy"]
    if isinstance(parsed, tuple):
        assert parse_primaries([text], *known) == [parsed]
        return
    with pytest.raises(ValueError, match=parsed.replace("?", r"\?")):
        parse_primaries([text], *known)


def test_a_pair_cannot_be_named_twice():
    with pytest.raises(ValueError, match="the same two conditions"):
        parse_primaries(["lime - ne", "ne - lime"], ["ne", "lime"], [])


def test_equivalence_needs_the_90_percent_interval_to_be_within_the_margin():
    def row(margin):
        return by_pair(analyse(THREE, AnalysisPlan(equivalence=margin)).comparisons)["ne", "ig"]

    wide = row(0.2)
    edge = abs(wide.difference) + stats.t.ppf(0.95, wide.df) * wide.standard_error
    assert 0.05 < row(edge).p_equivalence < 0.055
    assert wide.p_equivalence < wide.p_equivalence_holm < 0.05
    assert (wide.equivalence_verdict, wide.verdict) == ("equivalent", "no clear difference")
    assert row(0.01).equivalence_verdict == "not shown to be equivalent"


def test_a_ratings_margin_is_a_share_of_its_scale_and_needs_that_to_be_known():
    def row(**plan):
        return analyse(THREE, AnalysisPlan(equivalence=0.1, **plan)).rating_comparisons[0]

    assert row(spans={"trust": 4}).margin == pytest.approx(0.4)
    assert row().p_equivalence is None


@pytest.mark.parametrize(("wins", "verdict"), [(0.5, "equivalent"), (0.7, "not shown")])
def test_a_win_rate_can_be_primary_and_equivalent_to_a_half(wins, verdict):
    rng = np.random.default_rng(1)
    choices = [
        Response(
            str(p), i, "preference", "all", "yx"[rng.random() < wins], None, left="x", right="y"
        )
        for p, i in product(range(30), range(40))
    ]
    plan = AnalysisPlan(metrics=[], side_by_side=["x", "y", "z"], equivalence=0.1)
    first, *others = analyse(choices, replace(plan, primary=[Primary("y", "x")])).preferences
    assert (first.role, first.p_holm) == ("primary", first.p)
    assert first.equivalence_verdict.startswith(verdict)
    assert {row.role for row in others} == {"exploratory"}


@given(st.integers(0, 1000), st.booleans())
def test_one_contrast_of_two_means_is_the_usual_test(seed, is_within):
    rng, (people, items) = np.random.default_rng(seed), np.indices((5, 6)).reshape(2, -1)
    kept = [rng.random(30) < 0.8 for _ in "ab"]
    a, b = (
        Sample(people[own] + 5 * at * (not is_within), items[own], rng.normal(size=30)[own])
        for at, own in enumerate(kept)
    )
    test, usual = Means([a, b]).test(level_contrasts(2)), difference_test(a, b, np.inf)
    assert (test.low, test.high, test.p, test.df) == pytest.approx(usual[:4])


def test_effects_are_contrasts_of_the_cells_means_and_a_control_is_left_out():
    rates = {"ne": 0.2, "p": 0.5, "q": 0.5, "r": 0.5, "s": 0.95, "t": 0.5, "u": 0.5}
    cells = product(["no", "yes"], ["brief", "long", "none"])
    factors = {n: {"output": x, "text": y} for n, (x, y) in zip("pqrstu", cells, strict=True)}
    analysis = analyse(answers(rates), AnalysisPlan(factors=factors))
    mean = {score.condition: score.replication for score in analysis.scores}
    rows = {(r.term, r.contrast): r for r in analysis.effects if r.metric == "replication"}
    output = sum(mean[c] for c in "stu") / 3 - sum(mean[c] for c in "pqr") / 3
    assert rows["output", "yes − no"].difference == pytest.approx(output)
    text = (mean["q"] + mean["t"] - mean["p"] - mean["s"]) / 2
    assert rows["text", "long − brief"].difference == pytest.approx(text)
    interaction = rows["output × text", ""]
    assert (interaction.verdict, interaction.difference) == ("clear effect", None)
    assert 1 < interaction.df_effect <= 2
    assert {r.verdict for r in analysis.effects if r.metric == "trust"} == {"no clear effect"}
    assert "None" not in markdown(tables_of(analysis))
    del factors["u"]
    assert analyse(answers(rates), AnalysisPlan(factors=factors)).effects == []


def test_subgroups_have_their_own_means_and_a_test_of_whether_the_difference_varies():
    responses = answers({"ne": 0.5, "lime": [0.5, 0.9], "ig": 0.5})
    people = {response.annotator for response in responses}
    novices = {name for name in people if int(name[-1]) % 2}
    groups = {"expert": people - novices, "novice": novices, "neither": set()}
    analysis = analyse(responses, AnalysisPlan(groups={"skill": groups}))
    alone = analyse([r for r in responses if r.annotator in novices]).scores
    own = [r for r in analysis.subgroups if (r.group, r.metric) == ("novice", "replication")]
    assert [(r.mean, r.low, r.annotators) for r in own] == [
        (s.replication, s.replication_low, 6) for s in alone
    ]
    verdicts = {r.b: r.verdict for r in analysis.subgroup_comparisons if r.metric == "replication"}
    assert verdicts == {
        "lime": "differs between groups",
        "ig": "no clear difference between groups",
    }


@pytest.mark.parametrize("title", list(plans.CHECKS)[:2])
def test_false_positives_are_rare(title):
    check, conditions = plans.CHECKS[title]
    run = plans.Simulation(plans.protocol_of("forward", conditions, 10, 20), WORLDS["usual"])
    assert np.mean([check(run) for _ in range(150)]) < 0.1


def test_a_sample_of_easy_items_does_not_pass_for_equivalence():
    run = plans.Simulation(plans.protocol_of("forward", 2, 12), WORLDS["ceiling"])
    assert np.mean([plans.equivalent_at_margin(run, 0.1) for _ in range(400)]) <= 0.065


def test_tables_and_figures_keep_one_order_of_conditions():
    names = ["Zeta", "Alpha", "Mid"]
    plan = AnalysisPlan([("simulatability", name) for name in names])
    tables = {t.kind: t for t in tables_of(analyse(answers(dict.fromkeys(names, 0.7)), plan))}
    for kind in ("scores", "ratings", "split"):
        assert [row[0].main for row in tables[kind].rows] == names
    pairs = [{*row[0].main.split(" − ")} for row in tables["differences"].rows]
    assert pairs == [{"Zeta", "Alpha"}, {"Zeta", "Mid"}, {"Alpha", "Mid"}]


def notes_of(responses, kind):
    (table,) = (each for each in tables_of(analyse(responses)) if each.kind == kind)
    return " ".join(table.notes)


def test_a_mean_over_few_wrong_items_is_shown_beside_its_count():
    followed = {"p": "a", "q": "abb", "r": "bbbb"}
    responses = [
        Response(person, item, "simulatability", "ne", answer, "a", "b")
        for person, own in followed.items()
        for item, answer in enumerate(own)
    ]
    (split,) = (table for table in tables_of(analyse(responses)) if table.kind == "split")
    assert [value.main for value in split.rows[0][2::2]] == ["44.4%", "2 of 8"]
    assert "those means are imprecise" in notes_of(responses, "split")
    assert "Pooled over all answers, replication would be: NE 25.0%" in notes_of(
        responses, "scores"
    )
    assert "rough" not in notes_of(THREE, "split")
    assert "weighting" not in notes_of(THREE, "scores")


def test_scores_spell_out_their_abbreviations_and_say_when_items_limit_an_interval():
    notes = notes_of(answers({"pe_output": 1.0, "gb": 0.5}, people=30, items=20), "scores")
    assert "PE: prototype explanations. GB: Guided Backprop." in notes
    assert "in PE+Output is limited by the number of items (20)" in notes
    assert "limited" not in notes_of(THREE, "scores")
