"""How often the statistics are wrong, in simulated studies whose truth is known.

    python -m benchmarks.calibration [--studies 2000] [--worlds usual,...]

An answer matches the model with a chance whose log-odds have random effects for the annotator,
the item, and each of those by condition. Exits with 1 if a target is missed.
"""

import argparse
import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ml.data.responses import Response
from ml.rehearsal.world import World, level
from ml.stats.comparisons import difference_test
from ml.stats.intervals import ALPHA, estimate_rate
from ml.stats.power import Layout, StandardDeviations, pilot_standard_deviations, power_of
from ml.stats.variance import Sample

GAIN = 0.1
DESIGNS = ("between", "ragged", "within", "repeated", "mixed")
WORLDS = {
    "usual": World(),
    "people": World(annotator=1.0, annotator_by_condition=0.6, item=0.5, item_by_condition=0.2),
    "items": World(annotator=0.2, annotator_by_condition=0.1, item=1.5, item_by_condition=1.0),
    "ceiling": World(rate=0.88, item=1.5),
}


@dataclass(frozen=True)
class Rates:
    significant: float
    difference_covered: float
    score_covered: float
    significant_if_pooled: float


def who_sees_what(design: str, people: int, items: int, rng: np.random.Generator) -> np.ndarray:
    """Return a mask of which answers exist, by condition, annotator and item."""
    condition, person, item = np.indices((2, 2 * people, items))
    if design == "between":
        return person // people == condition
    if design == "ragged":
        # One group is twice the other, a third of the people stop early, and a tenth is missing.
        condition, person, item = np.indices((2, 3 * people, items))
        stops = np.where(rng.random(3 * people) < 1 / 3, rng.uniform(0.1, 1, 3 * people), 1)
        reached = rng.random(person.shape) < 0.9 * stops[person]
        return ((person >= people) == condition) & reached
    if design == "repeated":
        return person < people
    crossed = (person < people) & ((person + item) % 2 == condition)
    if design == "within":
        return crossed
    return crossed | ((person >= people) & (person % 2 == condition) & (item % 2 == 0))


def answers(
    world: World, gain: float, seen: np.ndarray, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Simulate each condition's answers, as arrays of annotators, items and hits."""
    _, people, items = seen.shape
    odds = (
        np.array([level(world, world.rate), level(world, world.rate + gain)])[:, None, None]
        + rng.normal(0, world.annotator, (people, 1))
        + rng.normal(0, world.annotator_by_condition, (2, people, 1))
        + rng.normal(0, world.item, items)
        + rng.normal(0, world.item_by_condition, (2, 1, items))
    )
    hits = rng.random(seen.shape) < expit(odds)
    return [(*np.nonzero(its), hit[its]) for its, hit in zip(seen, hits, strict=True)]


def simulate(
    world: World, design: str, people: int, gain: float, studies: int, items: int = 50
) -> Rates:
    rng, outcomes = np.random.default_rng([people, DESIGNS.index(design), int(100 * gain)]), []
    for _ in range(studies):
        both = answers(world, gain, who_sees_what(design, people, items, rng), rng)
        a, b = (Sample(*each) for each in both)
        test, score = difference_test(a, b), estimate_rate(a)
        naive = sum(hits.var() / len(hits) for *_, hits in both) ** 0.5
        outcomes.append(
            [
                test.p < ALPHA,
                test.low <= gain <= test.high,
                score.low <= world.rate <= score.high,
                abs(both[1][2].mean() - both[0][2].mean()) > 1.96 * naive,
            ]
        )
    return Rates(*np.mean(outcomes, axis=0))


def large_pilot(world: World) -> StandardDeviations:
    """Return the SDs that `power --pilot` finds in 1,000 people who judge 500 items twice."""
    rng = np.random.default_rng(0)
    halfway = replace(world, rate=world.rate + GAIN / 2)
    both = answers(halfway, 0, who_sees_what("repeated", 1000, 500, rng), rng)
    responses = [
        Response(str(person), item, "simulatability", name, str(hit), "True")
        for name, columns in zip("ab", both, strict=True)
        for person, item, hit in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return pilot_standard_deviations(responses)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--worlds", default=",".join(WORLDS))
    options, missed = parser.parse_args(), []
    print("| World | Design | People | False positives | If pooled | Difference covered", end="")
    print(" | Score covered | Power | `power` says |\n" + "|---" * 9 + "|")
    for name in options.worlds.split(","):
        world = WORLDS[name]
        spread = StandardDeviations() if name == "usual" else large_pilot(world)
        for design in DESIGNS:
            for people in (3, 10, 30):
                null, gained = (
                    simulate(world, design, people, g, options.studies) for g in (0, GAIN)
                )
                covered = min(null.difference_covered, gained.difference_covered)
                score_covered = (null.score_covered + gained.score_covered) / 2
                within = {"between": 1, "within": 2}.get(design)
                said = within and power_of(GAIN, Layout(people, 50, within), spread)
                figures = [null.significant, null.significant_if_pooled, covered, score_covered]
                shown = [
                    f"{x:.1%}" if x is not None else ""
                    for x in [*figures, gained.significant, said]
                ]
                print(f"| {name} | {design} | {people} | {' | '.join(shown)} |", flush=True)
                targets = {
                    "false positives": null.significant <= 0.07,
                    "coverage": min(covered, score_covered) >= 0.93,
                    "power": (name, design, people) != ("usual", "between", 30)
                    or gained.significant >= 0.85,
                    "`power`": said is None or abs(said - gained.significant) <= 0.05,
                }
                missed += [f"{k}: {name}, {design}, {people}" for k, v in targets.items() if not v]
    print("\n".join(f"Missed {each}" for each in missed) or "Every target is met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
