"""Reliance and complementarity, against a case worked out by hand."""

from dataclasses import astuple
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import ttest_ind

from benchmarks.effects import simulate
from ml.data.answers import Format, read_responses
from ml.data.responses import Response
from ml.stats.analysis import AnalysisPlan, analyse
from ml.stats.cells import cells_of
from ml.stats.comparisons import welch_test
from ml.stats.power import TYPICAL
from ml.stats.variance import answer_covariance

# The gold label is always "a". The model is right on items 0 to 2, and says "b" on 3 and 4.
OUTPUTS = "aaabb"
PEOPLE = {
    # The first answers, then the final ones.
    "follower": ("bbaaa", "aaabb"),
    "sceptic": ("bcbac", "abbab"),
    "echo": ("aaabb", "aaabb"),
}


def responses(people, condition="advised", outputs=OUTPUTS):
    return [
        Response(
            who, item, "accuracy", condition, answer, outputs[item], "a", phase=phase
        )._replace(abstained=answer == "?")
        for who, stages in people.items()
        for phase, answers in zip(("before", "after"), stages, strict=True)
        for item, answer in enumerate(answers)
    ]


def measures(row):
    return [row.agreement, row.switch, row.rair, row.rsr]


def test_each_measure_is_the_mean_over_the_people_who_had_such_a_trial():
    (row,) = analyse(responses(PEOPLE)).reliance
    # The echo never differs from the model, so counts towards agreement alone.
    by_hand = [(1 + 2 / 5 + 1) / 3, (4 / 4 + 2 / 5) / 2, (2 / 2 + 1 / 3) / 2, (0 / 2 + 1 / 1) / 2]
    assert measures(row) == pytest.approx(by_hand)
    assert (row.agreement_annotators, row.switch_annotators, row.rsr_annotators) == (3, 2, 2)
    assert (row.agreement_trials, row.switch_trials, row.rair_trials, row.rsr_trials) == (
        15,
        9,
        5,
        3,
    )
    assert row.rair_low < row.rair < row.rair_high


def test_pooled_measures_count_each_trial_equally():
    (row,) = analyse(responses(PEOPLE), AnalysisPlan(weight="answers")).reliance
    assert measures(row) == pytest.approx([12 / 15, 6 / 9, 3 / 5, 1 / 3])


def test_a_measure_for_which_no_one_has_a_trial_is_empty_and_not_compared():
    analysis = analyse(responses(PEOPLE) + responses({"other": PEOPLE["echo"]}, "echoing"))
    assert measures(analysis.reliance[1]) == [1, None, None, None]
    rows = {row.metric: row for row in analysis.comparisons}
    assert (rows["rair"].difference, rows["rair"].verdict) == (None, "cannot tell")
    assert rows["agreement"].difference == pytest.approx(0.2)


def test_an_abstention_is_an_answer_that_is_neither_right_nor_the_models():
    analysis = analyse(responses({"unsure": ("?bbaa", "a?bab")}))
    assert measures(analysis.reliance[0]) == pytest.approx([2 / 5, 2 / 5, 1 / 3, 1 / 2])
    (team,), (score,) = analysis.complementarity, analysis.scores
    assert (team.people_alone, team.together, team.model_alone) == (0.4, 0.4, 0.6)
    assert (score.abstentions_before, score.abstentions) == (1, 1)


def test_people_with_no_advice_or_who_predict_the_model_are_no_team():
    given = responses(PEOPLE) + responses({"alone": PEOPLE["sceptic"]}, "NE")
    assert [row.condition for row in analyse(given).complementarity] == ["advised"]
    assert analyse([r._replace(question="simulatability") for r in given]).complementarity == []
    assert analyse([r._replace(output_changed=False) for r in given]).reliance == []


@pytest.mark.parametrize("spread", [0, 1])
def test_a_ratings_p_value_does_not_depend_on_its_unit(spread):
    def p(unit):
        return (
            analyse(
                [
                    Response(f"{c}{who}", i, "ratings", "AB"[c], "", None)._replace(
                        ratings={"sure": unit * (4 + c + spread * (who + i) % 3)}
                    )
                    for c, who, i in np.ndindex(2, 2, 10)
                ]
            )
            .comparisons[0]
            .p
        )

    assert p(0.1) == pytest.approx(p(1)) == pytest.approx(p(10))


def test_a_win_rates_verdict_agrees_with_its_interval():
    rng, verdicts = np.random.default_rng(0), set()
    for items in [3, 4, 9, 30] * 15:
        wins = rng.random((12, items)) < rng.uniform(0.4, 1, items)
        choices = [
            Response(str(who), i, "preference", "all", "BA"[int(won)], None, left="A", right="B")
            for (who, i), won in np.ndenumerate(wins)
        ]
        (row,) = analyse(choices, AnalysisPlan(side_by_side="AB")).preferences
        assert (row.verdict == "a is preferred") == (row.win_rate_low > 0.5)
        verdicts.add(row.verdict)
    assert len(verdicts) == 2


@pytest.mark.parametrize(
    ("first", "final", "verdict"),
    [
        ("abbaab", "aaaaaa", "beats both"),
        ("bbbbab", "aaabbb", "beats people alone"),
        ("aaaaaa", "aaabbb", "trails people alone"),
        ("aaaaaa", "aaaaaa", "beats the model alone"),
        ("aaabbb", "aaabbb", "no clear difference from either"),
    ],
)
def test_the_verdict_says_whom_people_with_the_model_beat(first, final, verdict):
    people = dict.fromkeys("pqrstuvw", (first * 10, final * 10))
    (row,) = analyse(responses(people, outputs="aaabbb" * 10)).complementarity
    assert (row.verdict, row.model_alone) == (verdict, 0.5)
    assert row.over_people == pytest.approx((final.count("a") - first.count("a")) / 6)


def test_ratings_that_each_person_gave_once_are_compared_as_scipy_does():
    a, b = np.array([1.0, 4, 2, 2, 5]), np.array([5.0, 6, 4, 7])
    theirs = ttest_ind(b, a, equal_var=False)
    assert welch_test(a, b)[:4] == pytest.approx(
        (*theirs.confidence_interval(), theirs.pvalue, theirs.df)
    )


@pytest.mark.parametrize("case", ["advice", "team", "compare", "ratings", "edits", "pooled"])
def test_simulated_studies_with_no_effect_are_seldom_significant(case):
    for name, (_, covered, significant) in simulate(case, 0, 20, truth_people=300).items():
        assert (covered >= 0.8, (significant or 0) <= 0.2) == (True, True), name


def test_the_typical_deviations_of_ratings_are_those_of_real_people(shared):
    given = read_responses([shared / "data/responses/feldhus2023_imdb.csv"], Format(), [])
    own, common = [], []
    for name in ("helpful", "easy"):
        samples = [cell.known(cell.ratings[name] / 6) for cell in cells_of(given).values()]
        own += [answer_covariance(each, each) for each in samples]
        common += [answer_covariance(*pair) for pair in combinations(samples, 2)]
    whole, by_condition = np.mean(own, 0), np.mean(own, 0) - np.mean(common, 0)
    found = np.sqrt([whole[0], by_condition[0], by_condition[1], whole[2]])
    assert astuple(TYPICAL["ratings"])[:4] == pytest.approx(found, abs=0.005)
