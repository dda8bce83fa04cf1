"""How each protocol lays out its seats and draws its items."""

import random
from collections import Counter
from itertools import pairwise, product
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from benchmarks.protocols import CASES, GAIN, simulate, simulate_ratings
from ml.conditions import CONDITIONS
from ml.errors import InputError
from ml.study.conditions import Condition
from ml.study.design import Design
from ml.study.edits import Edit
from ml.study.loading import load_study
from ml.study.plan import make_plan
from ml.study.protocols.base import Candidates
from tests.support import tiny

NAMES = list("abcdefg")


def make_protocol(conditions=2, seed=0, **design):
    return Design.model_validate(design).make_protocol(NAMES[:conditions], seed)


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


@st.composite
def between(draw):
    items = draw(st.integers(1, 8))
    return make_protocol(
        draw(st.integers(1, 4)),
        draw(st.integers(0, 99)),
        protocol=draw(st.sampled_from(["forward", "learn_test", "counterfactual"])),
        items=items,
        pool=items + draw(st.integers(0, 12)),
    )


@st.composite
def within(draw):
    conditions = draw(st.integers(2, 7))
    items = conditions * draw(st.integers(2, 4))
    return make_protocol(
        conditions,
        draw(st.integers(0, 99)),
        protocol="within",
        questions=["simulatability"],
        items=items,
        pool=items + draw(st.integers(0, 12)),
        showings=draw(st.integers(1, conditions)),
        order=draw(st.sampled_from(["mixed", "blocks"])),
    )


@given(between(), st.integers(1, 9))
def test_between_subjects_cells_and_items_stay_even_after_any_number_of_seats(protocol, people):
    cells = list(product(protocol.design.questions, protocol.conditions))
    filled, judged = Counter(), Counter()
    for seat in protocol.seats(people):
        cell, trials = (seat.question, seat.condition), iter(seat.trials)
        assert filled[cell] == min(filled[each] for each in cells)
        assert {trial.condition for trial in seat.trials} == {seat.condition}
        parts = [(p, sorted(next(trials).item for _ in range(p.count))) for p in protocol.parts]
        (own,) = {tuple(items) for part, items in parts if not part.is_studied}
        assert len(set(own)) == protocol.design.items
        assert all(min(items) >= protocol.pool for part, items in parts if part.is_studied)
        filled[cell] += 1
        judged.update((cell, item) for item in own)
        assert spread(judged, [(cell, item) for item in range(protocol.pool)]) <= 1
    counts = [judged[key] for key in product(cells, range(protocol.pool))]
    assert (min(counts), max(counts)) == protocol.judgements(people)


@given(within(), st.integers(1, 30))
def test_within_subjects_items_and_order_stay_even_after_any_number_of_seats(protocol, people):
    names, design, judged, placed = protocol.conditions, protocol.design, Counter(), Counter()
    for seat in protocol.seats(people):
        assert len(set(seat.trials)) == design.items * design.showings
        assert set(Counter(item for item, _, _ in seat.trials).values()) == {design.showings}
        assert spread(Counter(condition for _, condition, _ in seat.trials), names) == 0
        judged.update(trial[:2] for trial in seat.trials)
        placed.update(enumerate(condition for _, condition, _ in seat.trials))
    for item in range(protocol.pool):
        assert spread(judged, [(item, name) for name in names]) <= 1
    for place in range(protocol.answers):
        assert spread(placed, [(place, name) for name in names]) <= 1
    fewest, most = protocol.judgements(people)
    assert all(fewest <= judged[key] <= most for key in product(range(protocol.pool), names))


@given(within())
def test_whoever_stops_early_among_interleaved_conditions_has_had_them_evenly(protocol):
    assume(protocol.design.order == "mixed")
    for seat in protocol.seats(3):
        seen = Counter()
        for _, condition, _ in seat.trials:
            seen[condition] += 1
            assert spread(seen, protocol.conditions) <= 1


@pytest.mark.parametrize("conditions", range(2, 8))
def test_each_condition_follows_each_other_equally_often(conditions):
    protocol = make_protocol(
        conditions, protocol="within", questions="accuracy", items=2 * conditions, order="blocks"
    )
    follows = Counter(
        pair
        for seat in protocol.seats(2 * conditions)
        for pair in pairwise(condition for _, condition, _ in seat.trials[::2])
    )
    assert list(follows.values()) == [2] * conditions * (conditions - 1)


@given(between() | within(), st.integers(1, 6), st.integers(1, 6))
def test_more_seats_only_add_to_the_end(protocol, people, more):
    seats = protocol.seats(people)
    assert protocol.seats(people + more)[: len(seats)] == seats


@given(between() | within(), st.integers(1, 12))
def test_a_set_number_of_judgements_is_met_exactly_or_refused_with_one_that_is(protocol, asked):
    def with_judgements(count):
        design = protocol.design.model_copy(update={"judgements": count})
        made = design.make_protocol(protocol.conditions)
        made.check(dict.fromkeys(made.conditions, Condition.built_in(CONDITIONS["ne"])))
        return made

    try:
        made = with_judgements(asked)
    except InputError as error:
        asked = int(str(error).partition("multiple of ")[2].partition(",")[0].rstrip("."))
        made = with_judgements(asked)
    times = sum(not part.is_studied for part in made.parts)
    judged = Counter(
        (seat.question, trial)
        for seat in made.seats(made.annotators)
        for trial in seat.trials
        if trial.item < made.pool
    )
    cells = len(made.design.questions) * len(made.conditions)
    assert list(judged.values()) == [asked * times] * cells * made.pool


def test_each_seat_has_its_own_order():
    assert len({tuple(seat.trials) for seat in make_protocol(1, items=20).seats(5)}) == 10


def test_a_balanced_pool_gives_each_person_a_balanced_share_in_each_condition():
    rows = tiny.study_items(96)
    outputs = {row.row: row.label ^ (row.row <= 40) for row in rows}
    protocol = make_protocol(4, protocol="within", items=16, pool=48, sampling="balanced")
    items = protocol.draw(Candidates(rows, tiny.LABELS, outputs)).items
    for seat in protocol.seats(12):
        kinds = {(c, outputs[items[i].row], items[i].label) for i, c, _ in seat.trials}
        assert len(kinds) == 16


@given(st.lists(st.sets(st.booleans(), min_size=1), min_size=1, max_size=14), st.integers(1, 10))
def test_edits_are_balanced_whenever_that_can_be_done(kinds, count):
    rows = tiny.study_items(len(kinds))
    outputs = {row.row: row.label for row in rows}
    edits = {
        row.row: [Edit(row.row, ("edited",), None, row.label ^ changes) for changes in its]
        for row, its in zip(rows, kinds, strict=True)
    }
    protocol = make_protocol(protocol="counterfactual", items=count)
    candidates = Candidates(rows, tiny.LABELS, outputs, edits)
    changing, keeping = (sum(kind in its for its in kinds) for kind in (True, False))
    if changing < (count + 1) // 2 or keeping < count // 2 or len(rows) < count:
        with pytest.raises(InputError, match=f"{changing} have an edit that does and {keeping} "):
            protocol.draw(candidates)
        return
    drawn = protocol.draw(candidates)
    changes = [drawn.edits[item.row].output != item.label for item in drawn.items]
    assert changes == [place % 2 == 0 for place in range(count)]
    assert len({item.row for item in drawn.items}) == count


def test_balanced_sampling_crosses_the_edits_with_the_models_mistakes():
    rows, rng = tiny.study_items(60), random.Random(0)
    outputs = {row.row: rng.randrange(2) for row in rows}
    edits = {r.row: [Edit(r.row, ("edited",), 0, output) for output in (0, 1)] for r in rows}
    protocol = make_protocol(protocol="counterfactual", items=16, sampling="balanced")
    drawn = protocol.draw(Candidates(rows, tiny.LABELS, outputs, edits))
    kinds = Counter((outputs[i.row], i.label, drawn.edits[i.row].output) for i in drawn.items)
    assert list(kinds.values()) == [2] * 8


WITHIN = {"protocol": "within", "conditions": ["ne", "lime", "ig"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pool": 3}, "3 items are fewer than the 4 that each person judges. Raise it"),
        ({"pool": 9, "annotators": 3}, r"design.pool: 9 asked for, but \[items\] has 8 rows. Low"),
        ({"pool": 8}, r"1 annotator\(s\) with 4 items each cannot judge all 8 .* to 2 or more"),
        ({"pool": 6, "judgements": 3}, "all 6 exactly 3 time.* multiple of 2, or design.pool to 8"),
        ({"pool": 8, "judgements": 3}, "take 6 people in each group, but design.annotators is 1"),
        ({"judgements": 10_001}, "take 10,001 people in each group, and 10,000 is the most"),
        ({"showings": 2}, "showings is for the protocol 'within', not 'forward'"),
        ({"protocol": "learn-test"}, "Did you mean 'learn_test'"),
        ({"protocol": "learn_test"}, "16 to learn from and 4 .* need 20 .* have 8. Lower .* by 12"),
        ({"protocol": "learn_test", "extras": ["helpful"]}, 'Use "helpful_overall"'),
        (WITHIN | {"items": 7}, "7 cannot be shared equally among 3 .* Set it to 6 or 9"),
        (WITHIN | {"items": 3}, "with two or more for each. Set it to 6."),
        (WITHIN | {"items": 6, "showings": 4}, "in 4 of 3 conditions. Set it to 3 or fewer"),
        (WITHIN | {"conditions": ["ne"]}, "needs two or more, and there is 1"),
        (WITHIN | {"conditions": ["ne", "pe_output"], "showings": 2}, "'pe_output' shows an item"),
        ({"protocol": "counterfactual", "questions": "accuracy"}, "no one has labelled"),
        ({"extras": ["confidense"]}, "needs a question. Did you mean 'confidence'"),
        ({"extras": ["helpful", "helpful"]}, "'helpful' is listed twice"),
        ({"extras": [{"name": "Gold", "question": "?"}]}, "is a column of responses.csv already"),
        ({"extras": [{"name": "helpful", "point": 7}]}, r"\[1\]: .* 'point' .* Did you mean 'poi"),
    ],
)
def test_an_impossible_design_is_refused_with_its_numbers_and_a_way_out(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        make_plan(load_study(tiny.write_study(tmp_path, "some/model", design=changes)))


def test_too_few_mistakes_to_learn_from_and_to_test_on_are_refused():
    rows = tiny.study_items(60)
    outputs = {row.row: row.label ^ (row.row <= 8) for row in rows}
    protocol = make_protocol(protocol="learn_test", items=16, learning_items=8, sampling="balanced")
    message = "24 balanced items, 8 of them to learn from, need 6 .* have 4. Set design.items to 8 "
    with pytest.raises(InputError, match=message):
        protocol.draw(Candidates(rows, tiny.LABELS, outputs))


@pytest.mark.journey
@pytest.mark.parametrize("case", CASES)
def test_simulated_annotators_give_back_a_planted_effect_and_no_other(case):
    """benchmarks/protocols.py does this at length. These limits allow for 40 studies' noise."""
    for gain in (0, GAIN):
        outcome = simulate(case, gain, 40)
        assert outcome.effect == pytest.approx(gain, abs=0.02)
        assert outcome.covered >= 0.85


def test_liking_easy_items_does_not_pass_for_being_helped():
    ignoring, following = (simulate_ratings(told, 30) for told in (False, True))
    assert ignoring["gain"] <= 0.15 < 0.6 <= min(ignoring["score"], following["gain"])


def test_peoples_edits_are_paired_with_their_originals(shared):
    plan = make_plan(load_study(Path(__file__).with_name("paired-edits.toml")))
    assert [len(seat.trials) for seat in plan.seats] == [16] * 80
    assert len(plan.study.edits) == 245
