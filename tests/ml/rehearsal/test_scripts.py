"""The scripts' mean scores are the planted ones, and every answer is one a person could give."""

import random
from collections import defaultdict
from statistics import fmean

import pytest

from ml.pages.blocks.first_answer import FirstAnswer
from ml.pages.page import PageContent
from ml.pages.questions import QUESTION_KINDS
from ml.pages.questions.base import FormData, ScriptedInput, parse_question
from ml.pages.questions.label import ABSTAINED, ANSWER, LabelQuestion
from ml.rehearsal.scripts import Timing, answer_seats
from ml.rehearsal.seats import ScriptPage, ScriptSeat
from tests.support.every_kind import EXTRAS

LABELS = LabelQuestion.of("Which?", ["a", "b", "c"], abstain="Unsure")
ASKING = PageContent(heading="", questions=[LABELS])
PEOPLE, ITEMS = 400, 10
"""Each script has items of its own, so that a mean is over the whole population."""


def answered(question, conditions, pages_of, gains):
    """Gives the pages and answers of each condition and phase."""
    seats = [
        ScriptSeat(n, question, c, [p for i in range(ITEMS) for p in pages_of(n * ITEMS + i, c)])
        for n, c in enumerate(conditions * PEOPLE)
    ]
    found = defaultdict(list)
    for seat, visits in zip(
        seats, answer_seats(seats, gains=gains, seed=0, timing=Timing(5, 2)), strict=True
    ):
        for page, visit in zip(seat.pages, visits, strict=True):
            found[seat.condition, page.phase].append((page, visit.answers))
    return found


def rate(pairs, target):
    return fmean(a[ANSWER] == getattr(p, target) for p, a in pairs if a[ANSWER] != ABSTAINED)


def item(row, condition, content=ASKING, phase=""):
    """The model is wrong on a quarter of the items."""
    return ScriptPage("item", content, phase, None, row, condition, None, int(row % 4 == 0), 0)


@pytest.mark.parametrize(
    ("question", "target", "gain", "rates"),
    [("simulatability", "model_output", 0.1, (0.7, 0.8)), ("accuracy", "gold", 0.5, (0.45, 0.95))],
)
def test_a_gain_is_added_to_the_questionnaires_own_metric(question, target, gain, rates):
    found = answered(question, ["ne", "lime"], lambda *at: [item(*at)], {"lime": gain})
    assert [rate(found[c, ""], target) for c in ("ne", "lime")] == pytest.approx(rates, abs=0.025)
    assert 0.01 < fmean(a[ANSWER] == ABSTAINED for _, a in found["ne", ""]) < 0.05


def test_after_advice_scripts_lean_to_the_model_and_gain_only_what_is_planted():
    again = PageContent(heading="", blocks=[FirstAnswer()], questions=[LABELS])

    def pages(row, condition):
        return [item(row, condition, phase="before"), item(row, condition, again, "after")]

    found = answered("accuracy", ["ne", "lime"], pages, {"lime": 0.1})

    rates = [rate(found[c, phase], "gold") for c in ("ne", "lime") for phase in ("before", "after")]
    assert rates == pytest.approx([0.7, 0.7, 0.7, 0.8], abs=0.025)
    before, after = found["ne", "before"], found["ne", "after"]
    assert rate(after, "model_output") > rate(before, "model_output") + 0.1
    assert fmean(a == b for (_, a), (_, b) in zip(before, after, strict=True)) > 0.65


def test_a_gain_moves_a_win_rate_from_a_half_on_either_side():
    sides = PageContent(heading="", questions=[LabelQuestion.of("Which?", "LR", abstain="Same")])

    def pages(row, _):
        left, right = ("lime", "ig") if row % 2 else ("ig", "lime")
        return [ScriptPage("item", sides, row=row, condition=left, beside=right)]

    wins = [
        0.5 if a[ANSWER] == ABSTAINED else (p.condition, p.beside)[a[ANSWER]] == "lime"
        for p, a in answered("preference", ["all"], pages, {"lime": 0.2})["all", ""]
    ]
    assert fmean(wins) == pytest.approx(0.7, abs=0.025)


def test_a_gain_is_a_share_of_a_rating_scales_range():
    scale = parse_question({"name": "useful", "points": 7})
    rating = PageContent(heading="", questions=[scale])
    found = answered("ratings", ["ne", "lime"], lambda *at: [item(*at, rating)], {"lime": -0.25})
    means = [fmean(a["useful"] for _, a in found[c, ""]) for c in ("ne", "lime")]
    assert means == pytest.approx([4, 2.5], abs=0.12)


def test_every_kind_of_question_has_an_answer():
    extras = [parse_question(e) for e in [*EXTRAS[:-1], {"name": "why", "kind": "text"}]]
    assert {e.kind for e in extras} == {k for k, each in QUESTION_KINDS.items() if each.is_extra}
    for extra in extras:
        for level in (0, 0.5, 1):
            script = ScriptedInput(random.Random(0), level, ["Snow fell today."])
            assert extra.is_answer(extra.scripted_answer(script)), extra.name


@pytest.mark.parametrize(
    ("limits", "span"),
    [
        ({}, None),
        ({"min": 3}, None),
        ({"max": 0.5}, None),
        ({"max": -3, "step": 100}, None),
        ({"min": 0.1, "max": 0.3}, pytest.approx(0.2)),
        ({"min": -1, "max": 1, "step": 0.3}, 2),
        ({"min": 1, "max": 2, "step": 5}, 1),
    ],
)
def test_a_scripts_number_keeps_to_the_bounds_and_the_step(limits, span):
    number = parse_question({"name": "n", "kind": "number"} | limits)
    assert number.span == span
    for level in (0, 0.37, 1):
        answer = number.scripted_answer(ScriptedInput(random.Random(0), level))
        assert number.parse(FormData({"n": [str(answer)]})) == answer


def test_a_battery_is_scored_at_the_scripts_level_despite_reversed_statements():
    battery = parse_question(next(e for e in EXTRAS[:-1] if e["name"] == "trust"))
    answer = battery.scripted_answer(ScriptedInput(random.Random(0), 0.75))
    assert (answer, battery.rating(answer), battery.span) == ([4, 2, 4], 4, 4)
