"""The cheapest design, and what a plan does to `power` and `score`."""

import tomllib

import pytest
import tomli_w

from benchmarks import plans
from ml.errors import InputError
from tests.support import designs, protocols, tiny
from tests.support.commands import run


def power(*arguments):
    return run("power", *arguments, "--json")[0]


def with_design(path, proposal):
    document = tomllib.loads(path.read_text())
    kept = {k: v for k, v in document["design"].items() if k not in proposal["dropped"]}
    changed = path.with_name("changed.toml")
    changed.write_text(tomli_w.dumps(document | {"design": kept | proposal["design"]}))
    return changed


def test_the_papers_study_can_be_run_for_a_third_of_what_it_cost(shared):
    cheapest = power(shared / "studies/sst2.toml", "--cheapest")["cheapest"]
    assert cheapest["cost"] <= 3293 / 3
    assert cheapest["power"] >= 0.8
    assert cheapest["design"].keys() == {"protocol", "items", "pool", "annotators"}


def test_the_cheapest_designs_have_their_power_in_simulation(tmp_path):
    path = tiny.write_study(tmp_path, **protocols.changes_for(tmp_path, "forward"))
    _, *lines = plans.cheapest_power(path, 150)
    found = [float(line.split("|")[4].strip(" %")) for line, _ in lines]
    assert len(found) == 3
    assert 72 < min(found) <= max(found) < 92


@pytest.mark.parametrize(
    ("support", "name", "design", "analysis"),
    [
        (protocols, "forward", {"annotators": 9}, {"looks": 3}),
        (protocols, "forward", {"annotators": 30}, {"looks": [10, 20]}),
        (protocols, "within", {"order": "blocks"}, {}),
        (protocols, "forward", {"pool": 8, "judgements": 2, "annotators": 4}, {}),
        (protocols, "learn_test", {}, {}),
        (designs, "advice", {}, {}),
        (designs, "advice within", {}, {}),
        (designs, "compare", {}, {}),
        (designs, "ratings", {}, {}),
    ],
)
def test_each_proposal_is_a_valid_study_with_the_cost_and_power_that_it_claims(
    tmp_path, support, name, design, analysis
):
    changes = support.changes_for(tmp_path, name, **design)
    path = tiny.write_study(tmp_path, analysis=analysis, **changes)
    aim = ["--gain", 0.3, "--rate", 9, "--fee", 0.33]
    found = power(path, "--cheapest", *aim)
    proposals = [found["cheapest"], *found["alternatives"]]
    assert [each["cost"] for each in proposals] == sorted(each["cost"] for each in proposals)
    for each in proposals:
        again = power(with_design(path, each), *aim)
        assert (again["cost"], again["minutes"]) == (each["cost"], each["minutes"])
        assert again["corrected"]["power"] == pytest.approx(each["power"])
        assert each["power"] >= 0.8
        assert (again["conditions"], again["questions"]) == (
            found["conditions"],
            found["questions"],
        )


def test_a_search_that_cannot_succeed_says_so(tmp_path):
    path = tiny.write_study(tmp_path, **designs.changes_for(tmp_path, "advice"))
    assert power(path, "--cheapest", "--gain", 0.01)["cheapest"] is None
    for arguments, error in [([], "needs STUDY"), ([path, "--items", 5], "Leave --items out")]:
        with pytest.raises(InputError, match=error):
            power("--cheapest", *arguments)


def test_consent_and_instructions_take_time_however_few_the_items(tmp_path):
    def minutes(items):
        changes = protocols.changes_for(tmp_path, "forward", items=items)
        return power(tiny.write_study(tmp_path, **changes))["minutes"]

    assert minutes(1) == 3
    assert minutes(30) < 2 * minutes(15)


def test_primary_comparisons_and_presets_change_the_power(tmp_path):
    def corrected(*arguments, **analysis):
        changes = protocols.changes_for(tmp_path, "forward", conditions=["ne", "useful", "placebo"])
        changes["design"] |= {"items": 40, "annotators": 20}
        return power(tiny.write_study(tmp_path, analysis=analysis, **changes), *arguments)[
            "corrected"
        ]

    one, every = corrected(primary="useful - ne"), corrected()
    assert (one["alpha"], every["alpha"]) == (0.05, pytest.approx(0.05 / 3))
    assert corrected("--preset", "he2023")["power"] < every["power"] < one["power"]
    assert corrected(primary="useful - ne", looks=2)["power"] < one["power"]
    assert power("--preset", "bansal2021")["sd"]["residual"] == 0.242


def test_score_takes_a_plan_and_without_one_gives_no_more_columns(shared):
    path = shared / "data/responses/feldhus2023_imdb.csv"
    plain = run("score", path, "--json")[0]["comparisons"]
    planned = run("score", path, "--primary", "GPT - ER", "--equivalence", 0.05, "--json")[0]
    assert not {"role", "p_equivalence"} & plain[0].keys()
    (row,) = (row for row in planned["comparisons"] if row["role"] == "primary")
    assert row["p_holm"] == row["p"] == plain[0]["p"] < plain[0]["p_holm"]
    assert row["p_equivalence"] > 0.5
    with pytest.raises(InputError, match=r"feldhus2023_imdb\.csv: --primary: 'XX' is not a"):
        run("score", path, "--primary", "GPT - XX", "--json")


def test_pooled_weighting_gives_lajewska_and_balogs_rates(shared):
    path = shared / "data/responses/lajewska2026.csv"
    pooled, by_people = (run("score", path, "--json", *o)[0] for o in (["--weight", "answers"], []))
    rates = [
        [round(100 * row[phase]) for row in pooled["changes"]] for phase in ("before", "after")
    ]
    assert rates == [[23, 36, 25], [56, 55, 54]]
    assert "accuracy would be: grounding 56.0%" in by_people["cautions"][0]["text"]
