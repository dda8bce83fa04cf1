"""Error rates of planned analyses, and the power of the cheapest design, in simulated studies.

    python -m benchmarks.plans [--studies 2000] [--study FILE] [--parts cheapest,errors,...]

The worlds are those of `benchmarks.calibration`. Exits with 1 if a target is missed.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.calibration import WORLDS, World, level
from ml.results.cheapest import DesignSpace, cheapest_designs
from ml.results.forecast import Aim
from ml.stats.analysis import Analysis
from ml.stats.comparisons import Comparison, compare
from ml.stats.effects import INTERACTION, effects_of
from ml.stats.intervals import ALPHA
from ml.stats.looks import CLEAR, UNDECIDED, look_tests
from ml.stats.outcomes import StudyOutcome
from ml.stats.plan import AnalysisPlan, Primary
from ml.stats.primary import PRIMARY, apply_plan
from ml.stats.sequential import SPENDING, LookSchedule
from ml.stats.variance import Sample
from ml.study.design import Design
from ml.study.loading import load_study
from ml.study.plan import make_plan
from ml.study.protocols.base import Protocol
from ml.study.workload import planned_lengths

MOST_FALSE_POSITIVES = 0.065
LEAST_POWER = 0.77
METRIC = "replication"

Line = tuple[str, bool]
"""A row of a table, and whether it meets its target."""


class Simulation:
    """The seats of a real protocol, answered again and again by new people for new items."""

    def __init__(self, protocol: Protocol, world: World, seed: int = 0) -> None:
        self.names, self.world = list(protocol.conditions), world
        self.rng = np.random.default_rng(seed)
        seats = protocol.seats(protocol.annotators)
        seats = [seat for seat in seats if seat.question == protocol.design.asked[0]]
        self.seats_in_a_round = len(protocol.groups)
        self.person, self.item, self.condition = np.array(
            [
                (person, trial.item, self.names.index(trial.condition))
                for person, seat in enumerate(seats)
                for trial in seat.trials
            ]
        ).T

    def hits(self, gains: Sequence[float]) -> np.ndarray:
        world, normal, count = self.world, self.rng.normal, len(self.names)
        people, items = self.person.max() + 1, self.item.max() + 1
        odds = (
            np.array([level(world, world.rate + gain) for gain in gains])[self.condition]
            + normal(0, world.annotator, people)[self.person]
            + normal(0, world.annotator_by_condition, (count, people))[self.condition, self.person]
            + normal(0, world.item, items)[self.item]
            + normal(0, world.item_by_condition, (count, items))[self.condition, self.item]
        )
        return self.rng.random(len(odds)) < expit(odds)

    def samples(self, hits: np.ndarray, people: int = 10**9) -> dict[str, Sample]:
        """Return each condition's sample, from the first `people` of each group."""
        has_come = self.person < people * self.seats_in_a_round
        masks = {name: has_come & (self.condition == at) for at, name in enumerate(self.names)}
        return {n: Sample(self.person[m], self.item[m], hits[m]) for n, m in masks.items()}


def protocol_of(kind: str, conditions: int, people: int, items: int = 48) -> Protocol:
    keys = {"protocol": kind, "questions": ["simulatability"], "items": items, "annotators": people}
    return Design.model_validate(keys).make_protocol([f"c{n}" for n in range(conditions)])


def planned_rows(samples: dict[str, Sample], plan: AnalysisPlan) -> list[Comparison]:
    rows = compare("simulatability", METRIC, samples)
    apply_plan(plan, [METRIC], rates=[rows], ratings=[], preferences=[])
    return rows


def cheapest_power(path: Path, studies: int) -> Iterator[Line]:
    """Give one condition the gain, and count its wins over the first after Holm's correction."""
    plan = make_plan(load_study(path))
    file, names, aim = plan.study.file, list(plan.conditions), Aim()
    space = DesignSpace(file, names, planned_lengths(plan), len(plan.study.items))
    yield "| Design | Cost | `power` says | Found | False positives |\n" + "|---" * 5 + "|", True
    for proposal in cheapest_designs(space, aim):
        kept = file.design.model_dump(exclude=set(proposal.dropped), exclude_none=True)
        protocol = Design.model_validate(kept | proposal.design).make_protocol(names, file.seed)
        simulation, found, false = Simulation(protocol, WORLDS["usual"]), 0, 0
        gains = [0.0] * (len(names) - 1) + [aim.gain]
        for _ in range(studies):
            rows = compare("", METRIC, simulation.samples(simulation.hits(gains)))
            clear = [(row.a, row.b) for row in rows if (row.p_holm or 0) < ALPHA]
            found += (names[0], names[-1]) in clear
            false += any(b != names[-1] for _, b in clear)
        figures = f"{proposal.cost:,.0f} | {proposal.power:.1%} | {found / studies:.1%}"
        line = f"| {proposal.summary} | {figures} | {false / studies:.1%} |"
        yield line, found / studies >= LEAST_POWER


def any_primary(simulation: Simulation) -> bool:
    """Whether either of two primary comparisons is clear, among four equal conditions."""
    plan = AnalysisPlan(primary=[Primary("c0", "c1"), Primary("c3", "c2")])
    rows = planned_rows(simulation.samples(simulation.hits([0] * 4)), plan)
    return any(row.role == PRIMARY and (row.p_holm or 0) < ALPHA for row in rows)


def interaction(simulation: Simulation) -> bool:
    """Whether the uncorrected test finds an interaction, where two main effects add up."""
    cells = list(product(range(2), range(len(simulation.names) // 2)))
    factors = {
        n: {"x": str(x), "y": str(y)} for n, (x, y) in zip(simulation.names, cells, strict=True)
    }
    samples = simulation.samples(simulation.hits([-0.08 * x - 0.04 * y for x, y in cells]))
    rows = effects_of(StudyOutcome("", METRIC, samples), factors)
    return any(row.kind == INTERACTION and (row.p or 0) < ALPHA for row in rows)


def equivalent_at_margin(simulation: Simulation, gain: float) -> bool:
    samples = simulation.samples(simulation.hits([0, gain]))
    (row,) = planned_rows(samples, AnalysisPlan(equivalence=abs(gain)))
    return (row.p_equivalence or 0) < ALPHA


CHECKS = {
    "Two primary comparisons": (any_primary, 4),
    "Interaction, 2 × 2": (interaction, 4),
    "Interaction, 2 × 3": (interaction, 6),
    **{
        f"Equivalence, at a margin of {points:+} points": (
            partial(equivalent_at_margin, gain=points / 100),
            2,
        )
        for points in (-10, 5, 10)
    },
}


def false_positives(studies: int) -> Iterator[Line]:
    cases = list(product(("forward", "within"), (12, 36)))
    header = " | ".join(f"{kind}, {people} people" for kind, people in cases)
    yield f"| Test | World | {header} |\n" + "|---" * (2 + len(cases)) + "|", True
    for (title, (check, conditions)), name in product(CHECKS.items(), WORLDS):
        runs = (Simulation(protocol_of(k, conditions, n), WORLDS[name], n) for k, n in cases)
        rates = [np.mean([check(run) for _ in range(studies)]) for run in runs]
        line = f"| {title} | {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |"
        yield line, max(rates) <= MOST_FALSE_POSITIVES


def sequential_study(
    simulation: Simulation, gain: float, schedule: LookSchedule, people: int
) -> tuple[bool, float]:
    """Return whether a study ends with a clear effect, and the share of its people that it uses."""
    hits = simulation.hits([0, gain])
    for at, level_of_futility in enumerate([*schedule.futility_levels(), 1.0]):
        so_far = replace(schedule, shares=schedule.shares[: at + 1])
        plan = AnalysisPlan(primary=[Primary("c0", "c1")], schedule=so_far)
        rows = planned_rows(simulation.samples(hits, round(people * so_far.shares[-1])), plan)
        (test,) = look_tests(Analysis([], rows, [], []), level_of_futility)
        if test.decision != UNDECIDED:
            break
    return test.decision == CLEAR, so_far.shares[-1]


def sequential(studies: int, people: int = 24) -> Iterator[Line]:
    gains = (0, 0.1, 0.15)
    header = " | ".join(f"Gain {100 * gain:g}: found | people saved" for gain in gains)
    yield f"| Protocol | Spending | Analyses | Futility | {header} |\n" + "|---" * 10 + "|", True
    cases = [("forward", "obrien-fleming", 1, False)]
    cases += product(("forward",), SPENDING, (3,), (False, True))
    cases += [("forward", "obrien-fleming", 4, True), ("within", "obrien-fleming", 3, False)]
    for kind, spending, looks, futility in cases:
        schedule = LookSchedule(tuple((n + 1) / looks for n in range(looks)), spending, futility)
        run = Simulation(protocol_of(kind, 2, people), WORLDS["usual"])
        means = [
            np.mean([sequential_study(run, gain, schedule, people) for _ in range(studies)], axis=0)
            for gain in gains
        ]
        figures = " | ".join(f"{found:.1%} | {1 - used:.0%}" for found, used in means)
        line = f"| {kind} | {spending} | {looks} | {'yes' if futility else 'no'} | {figures} |"
        yield line, means[0][0] <= MOST_FALSE_POSITIVES


def boundaries() -> Iterator[Line]:
    """Set our boundaries beside those of the R package rpact."""
    yield "| Spending | Looks at | Largest gap, efficacy | futility |\n" + "|---" * 4 + "|", True
    plans = [(0.5, 1), (1 / 3, 2 / 3, 1), (0.3, 0.45, 0.8, 1), (0.2, 0.4, 0.6, 0.8, 1)]
    for (spending, code), shares in product(zip(SPENDING, ("OF", "P"), strict=True), plans):
        script = (
            f"d <- rpact::getDesignGroupSequential(informationRates = c{shares}, alpha = 0.025, "
            f'beta = 0.2, typeOfDesign = "as{code}", typeBetaSpending = "bs{code}", '
            "bindingFutility = FALSE); cat(d$criticalValues, d$futilityBounds)"
        )
        printed = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
        ours = LookSchedule(shares, spending)
        gaps = abs(
            np.array(printed.split(), float) - [*ours.boundaries(), *ours.futility_boundaries()]
        )
        figures = f"{max(gaps[: len(shares)]):.4f} | {max(gaps[len(shares) :]):.4f}"
        yield f"| {spending} | {np.round(shares, 2).tolist()} | {figures} |", max(gaps) < 0.005


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--study", type=Path, default=Path("benchmarks/studies/sst2.toml"))
    parser.add_argument("--parts", default="cheapest,errors,sequential,boundaries")
    options, missed = parser.parse_args(), []
    parts = {
        "cheapest": lambda: cheapest_power(options.study, options.studies),
        "errors": lambda: false_positives(options.studies),
        "sequential": lambda: sequential(options.studies),
        "boundaries": boundaries,
    }
    for part in options.parts.split(","):
        for line, is_met in parts[part]():
            print(line, flush=True)
            missed += [line] * (not is_met)
        print()
    print("\n".join(f"Missed: {line}" for line in missed) or "Every target is met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
