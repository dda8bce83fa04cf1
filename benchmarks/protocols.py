"""Whether each protocol gives back a planted effect, and none where there is none.

    python -m benchmarks.protocols [--studies 1000]

Simulated annotators fill the seats that the protocol lays out. One in five drops out part way, and
the next takes that seat. Their answers are never stored. Exits with 1 if a target is missed.
"""

import argparse
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from ml.data.responses import Response
from ml.results import forecast
from ml.stats.analysis import AnalysisPlan, analyse
from ml.stats.intervals import ALPHA
from ml.stats.power import StandardDeviations, power_of
from ml.study.design import Design
from ml.study.protocols.base import PlannedSeat, Protocol

from .calibration import GAIN, World, level

WORLD = World()
PRACTICE = 0.03
"""The gain from studying the examples a second time, which is the same in every condition."""

CASES: dict[str, dict[str, Any]] = {
    "Forward": {},
    "Learn, then test": {"protocol": "learn_test", "annotators": 30},
    "Counterfactual": {"protocol": "counterfactual"},
    "Within, interleaved": {"protocol": "within"},
    "Within, in blocks": {"protocol": "within", "order": "blocks"},
    "Within, each item twice": {"protocol": "within", "showings": 2, "pool": 64},
    "A pool, 5 judgements": {"pool": 128},
    "A pool, 1 judgement": {"pool": 640},
}


@dataclass(frozen=True)
class Outcome:
    effect: float
    covered: float
    significant: float


def protocol_of(case: str, seed: int = 0) -> Protocol:
    usual = {"questions": ["simulatability"], "items": 32, "annotators": 20}
    return Design.model_validate(usual | CASES[case]).make_protocol(["ne", "lime"], seed)


def answers(protocol: Protocol, gain: float, rng: np.random.Generator) -> list[Response]:
    """Simulate a study's answers. `gain` is the true effect of the second condition."""
    shape = (2, protocol.rows_needed)
    items = rng.normal(0, WORLD.item, shape[1])
    by_condition = rng.normal(0, WORLD.item_by_condition, (3, shape[1]))
    rates = np.full(shape, WORLD.rate) + np.array([[0], [gain]])
    if protocol.shows_edits:
        # Every other edit changes the output. Those are harder, and all the gain is on them.
        rates += np.resize([-1, 1], shape[1]) * (0.15 - np.array([[0], [gain]]))
    rates += PRACTICE * (protocol.effect == "change")
    levels = np.vectorize(lambda rate: level(WORLD, round(rate, 6)))
    odds = items + by_condition + np.vstack([levels(rates), [level(WORLD, WORLD.rate)] * shape[1]])
    responses = []
    for number, seat in enumerate(protocol.seats(protocol.annotators)):
        if rng.random() < 0.2:
            begun = sitting(protocol, seat, f"left{number}", odds, rng)
            responses += [r._replace(excluded=True) for r in begun[: rng.integers(len(begun))]]
        responses += sitting(protocol, seat, f"stayed{number}", odds, rng)
    return responses


def sitting(
    protocol: Protocol, seat: PlannedSeat, name: str, odds: np.ndarray, rng: np.random.Generator
) -> list[Response]:
    """Simulate one annotator's answers.

    `odds` has a row for each condition, and a last row for the phase before any explanation.
    """
    own = rng.normal(0, WORLD.annotator) + rng.normal(0, WORLD.annotator_by_condition, (3, 1))
    hits = (rng.random(odds.shape) < expit(odds + own)).tolist()
    parts = [part for part in protocol.parts for _ in range(part.count)]
    return [
        Response(
            *(name, item, seat.question, condition),
            str(hits[2 if part.steps[0].phase == "before" else condition != "ne"][item]),
            "True",
            phase=part.steps[0].phase,
        )
        for (item, condition, _), part in zip(seat.trials, parts, strict=True)
        if not part.is_studied
    ]


def simulate(case: str, gain: float, studies: int) -> Outcome:
    rng, outcomes = np.random.default_rng([list(CASES).index(case), int(100 * gain)]), []
    for seed in range(studies):
        protocol = protocol_of(case, seed)
        (row,) = analyse(
            answers(protocol, gain, rng), AnalysisPlan(effect=protocol.effect)
        ).comparisons
        outcomes.append([row.difference, row.low <= gain <= row.high, row.p < ALPHA])
    return Outcome(*np.mean(outcomes, axis=0))


def simulate_ratings(told: bool, studies: int) -> dict[str, float]:
    """Return how often higher ratings are significantly associated with each measure.

    Explanations add 30 points on half of the items. Ratings follow how easy an item is, and if
    people are `told`, also whether its explanation helps.
    """
    rng, found = np.random.default_rng(told), {"gain": 0.0, "score": 0.0}
    for _ in range(studies):
        ease, helps = rng.uniform(0.3, 0.7, 50), rng.random(50) < 0.5
        chances = np.stack([ease, ease + 0.3 * helps])[:, None] + rng.uniform(-0.1, 0, (2, 20, 1))
        hits = rng.random(chances.shape) < chances
        liking = 10 * ease + 2 * helps * told + rng.normal(-2, 1, (20, 50))
        ratings = np.clip(np.round(liking), 1, 7)
        responses = [
            Response(
                *(f"{c}-{who}", item, "simulatability", ("ne", "lime")[c]),
                *(str(hits[c, who, item]), "True"),
                ratings={"helpful": ratings[who, item]} if c else {},
            )
            for c, who, item in np.ndindex(hits.shape)
        ]
        for row in analyse(responses).associations:
            found[row.measure] += (row.p < ALPHA) / studies
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies, missed = parser.parse_args().studies, []
    print("| Design | With none: effect | Covered | With 10 points: effect | Covered", end="")
    print(" | Power | `power` says |\n" + "|---" * 7 + "|")
    for case in CASES:
        null, gained = (simulate(case, gain, studies) for gain in (0, GAIN))
        said = power_of(
            GAIN, forecast.Dimensions.of(protocol_of(case), 0).layout, StandardDeviations()
        )
        figures = [f"{100 * each.effect:z.1f} | {each.covered:.1%}" for each in (null, gained)]
        print(f"| {case} | {' | '.join(figures)} | {gained.significant:.1%} | {said:.1%} |")
        bias = max(abs(null.effect), abs(gained.effect - GAIN))
        missed += [case] * bool(min(null.covered, gained.covered) < 0.93 or bias > 0.01)
    for told in (False, True):
        found = simulate_ratings(told, studies)
        print(f"Ratings that {'follow' if told else 'ignore'} real help go with", end="")
        print(f" the gain {found['gain']:.1%} of the time, and the score {found['score']:.1%}.")
        missed += ["ratings"] * (not told and found["gain"] > 0.07)
    print("\n".join(f"Missed: {each}" for each in missed) or "Every target is met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
