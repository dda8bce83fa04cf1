"""Impossible combinations are refused before any work, and comparisons stay balanced."""

from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.study.design import Design
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny
from tests.support.designs import CONDITIONS, HELPFUL, POINTING, changes_for

GRADES = [{"text": "Cold", "label": "0"}, {"text": "Very cold", "label": "0"}]


def factored(**levels):
    return {"conditions": {n: CONDITIONS[n] | {"factors": own} for n, own in levels.items()}}


@pytest.mark.parametrize(
    ("name", "design", "tables", "message"),
    [
        ("advice within", {"items": 5}, {}, "5 cannot be shared .* among 2 .* Set it to 4 or 6"),
        ("advice within", {"conditions": ["Reason"]}, {}, "there is 1. Add one, or leave"),
        ("advice within", {"showings": 2}, {}, "showings is for the protocol 'within'"),
        ("advice", {"order": "blocks"}, {}, "order is for the protocol 'within'"),
        ("advice", {"show_first": "output"}, {}, "the second page of 'ne' would take away"),
        ("stakes", {"show_first": "output"}, {}, "show_first is for the protocol 'advice'"),
        ("advice", {"items": 9}, {}, "9 asked for, but .items. has 8 usable row"),
        ("stakes", {"within": True}, {}, 'For within subjects, set protocol = "within"'),
        ("compare", {"conditions": ["Reason"]}, {}, "needs two or more, and there is 1"),
        ("compare", {"conditions": [*CONDITIONS]}, {}, "8 choices, too few .* 6 pairs .* to 3 or"),
        ("compare", {"items": 20_000}, {}, "40,000 pages, .* Set it to 10,000 or fewer"),
        ("compare", {"feedback": "each"}, {}, "asks only for preference. Leave feedback out"),
        ("compare", {"shuffle_options": True}, {}, "Leave shuffle_options out"),
        ("compare", {}, {"practice": {"items": 1}}, "practice.items: needs right answers"),
        ("ratings", {"extras": []}, {}, "nothing is asked. Add a question"),
        ("ratings", {"bonus_per_correct": 1}, {}, "Leave bonus_per_correct out"),
        ("ratings", {"abstain": "No idea"}, {}, "abstain is a choice of the main question"),
        ("ratings", {"questions": ["simulatability"]}, {}, "'simulatability' needs a model's"),
        ("ratings", {"sampling": "balanced"}, {}, "'balanced' needs a model's outputs"),
        ("ratings", {"conditions": ["lime"]}, {}, "'lime' needs a model that can be run"),
        ("ratings", {"protocol": "counterfactual"}, {}, "'counterfactual' needs a model's"),
        ("ratings", {}, {"conditions": CONDITIONS}, "conditions.Reason: needs a model's outputs"),
        ("annotation", {"feedback": "each"}, {}, "Name their column in items.label"),
        ("annotation", {}, {"labels": None}, r"\[labels\] must list the classes"),
        ("pointing", {"extras": [POINTING | {"when": "end"}]}, {}, "is about an item"),
        ("pointing", {"extras": [POINTING, HELPFUL | {"name": "word"}]}, {}, "Rename it"),
        ("stakes", {"bonus_per_correct": 0.025}, {}, "whole pence or cents"),
        ("stakes", {"time_limit": 0}, {}, "time_limit: should be greater than 0"),
        ("stakes", {"choices": GRADES}, {}, "none has the label '1'"),
        ("stakes", {"protocol": "learn_test", "learning_items": 2}, {}, "4 items in 8 trials"),
        ("compare", {}, factored(Reason={"a": 1}, Brief={"b": 1}), "a level of every factor"),
        ("compare", {}, factored(Reason={"a": 1}, Brief={"a": "1"}), "same levels as 'Reason'"),
    ],
)
def test_an_impossible_combination_is_refused(tmp_path, name, design, tables, message):
    path = tiny.write_study(tmp_path, **changes_for(tmp_path, name, **design) | tables)
    with pytest.raises(InputError, match=message):
        make_plan(load_study(path))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(2, 5), st.integers(1, 30), st.integers(0, 99))
def test_pairs_and_sides_are_balanced_for_each_person_each_item_and_any_number_of_seats(
    count, items, seed
):
    names = list("ABCDE"[:count])
    protocol = Design(protocol="compare", items=items).make_protocol(names, seed)
    ordered = list(permutations(names, 2))
    seats, so_far = protocol.seats(len(ordered)), Counter()

    def spread(counts, keys):
        return max(counts[key] for key in keys) - min(counts[key] for key in keys)

    for seat in seats:
        assert sorted(trial.item for trial in seat.trials) == list(range(items))
        shown = [trial[1:] for trial in seat.trials]
        assert spread(Counter(shown), ordered) <= 1
        assert spread(Counter(map(frozenset, shown)), list(map(frozenset, ordered))) <= 1
        so_far.update(shown)
        assert spread(so_far, ordered) <= 1
    assert len({trial for seat in seats for trial in seat.trials}) == items * len(ordered)
    assert protocol.seats(len(ordered) + 3)[: len(ordered)] == seats
