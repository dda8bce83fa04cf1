"""False positives and coverage for reliance, win rates, ratings, edits and pooled rates.

    python -m benchmarks.effects [--studies 1000] [--cases advice,...]

Simulated annotators fill the seats that a protocol lays out, and `analyse` scores them. People and
items are drawn afresh for each study, with random effects for both, and for both by condition. An
effect's true value is taken from one very large study in which everyone has items of their own.
Exits with 1 if a target is missed.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ml.data.responses import Response
from ml.stats.analysis import Analysis, AnalysisPlan, analyse
from ml.stats.intervals import ALPHA
from ml.stats.ratings import RatedAnswer
from ml.stats.reliance import MEASURES
from ml.study.design import Design
from ml.study.protocols.base import Protocol

MAX_FALSE_POSITIVES, MIN_COVERAGE = 0.065, 0.93
CONDITIONS = ["A", "B"]
_MODEL_ACCURACY = 0.65


class Estimated(NamedTuple):
    value: float | None
    low: float | None
    high: float | None
    p: float | None = None


@dataclass
class Trials:
    """Every trial of one simulated study, as arrays."""

    person: np.ndarray
    item: np.ndarray
    is_b: np.ndarray
    """Whether the trial's condition, or the one on its left, is B."""
    rng: np.random.Generator
    _shared: dict[str, np.ndarray] = field(default_factory=dict)

    def of_items(self, name: str) -> np.ndarray:
        """Return a uniform draw for each trial's item, which is the same under the same name."""
        return self._shared.setdefault(name, self.rng.random(self.item.max() + 1))[self.item]

    def effects(self, person: float, item: float, by_condition: float = 0.5) -> np.ndarray:
        """Return new random effects with these SDs, plus a share that varies by condition."""
        total = np.zeros(len(self.item))
        for codes, deviation in ((self.person, person), (self.item, item)):
            draws = self.rng.normal(0, deviation, (3, codes.max() + 1))
            total += draws[2, codes] + by_condition * draws[self.is_b.astype(int), codes]
        return total

    def chance(self, log_odds: np.ndarray) -> np.ndarray:
        return self.rng.random(len(self.item)) < expit(log_odds)

    def responses(self, question: str, **columns: Any) -> list[Response]:
        count = len(self.item)
        given = {"condition": np.where(self.is_b, "B", "A"), "model_output": None} | columns
        cells = {
            name: list(each) if isinstance(each, list | np.ndarray) else [each] * count
            for name, each in given.items()
        }
        return [
            Response(str(who), item, question=question, **dict(zip(cells, row, strict=True)))
            for who, item, *row in zip(
                self.person, self.item.tolist(), *cells.values(), strict=True
            )
        ]


def _labels(is_right: np.ndarray) -> np.ndarray:
    return np.where(is_right, "right", "wrong")


def _two_stages(trials: Trials, first: np.ndarray, final: np.ndarray) -> Analysis:
    truth = {"gold": "right", "model_output": _labels(trials.of_items("model") < _MODEL_ACCURACY)}
    return analyse(
        trials.responses("accuracy", answer=_labels(first), phase="before", **truth)
        + trials.responses("accuracy", answer=_labels(final), phase="after", **truth)
    )


def _difference(analysis: Analysis, metric: str) -> Estimated:
    rows = [*analysis.comparisons, *analysis.rating_comparisons, *analysis.edit_comparisons]
    row = next(row for row in rows if row.metric == metric)
    return Estimated(row.difference, row.low, row.high, row.p)


def reliance(trials: Trials, gain: float) -> Iterator[tuple[str, Estimated]]:
    """People switch more readily to a model that is right, and with `gain` more readily in B."""
    is_model_right = trials.of_items("model") < _MODEL_ACCURACY
    first = trials.chance(0.3 + 0.5 * is_model_right + trials.effects(0.5, 1, by_condition=0))
    switches = trials.chance(
        -0.4 + 0.7 * is_model_right + gain * trials.is_b + trials.effects(0.9, 0.6)
    )
    analysis = _two_stages(trials, first, np.where(switches, is_model_right, first))
    for measure in MEASURES:
        yield f"{measure} in B", Estimated(*analysis.reliance[1].rate(measure))
        yield f"{measure}, B − A", _difference(analysis, measure)


def complementarity(trials: Trials, gain: float) -> Iterator[tuple[str, Estimated]]:
    """With no gain, the first answers, the final ones and the model are equally accurate."""
    is_model_right = trials.of_items("model") < _MODEL_ACCURACY
    # These log-odds give the model's accuracy, to three decimals, over people and items.
    own = 0.7735 + trials.effects(0.5, 1, by_condition=0)
    first, follows = trials.chance(own), trials.chance(trials.effects(0.9, 0.6))
    final = np.where(follows, is_model_right, first) | trials.chance(
        gain * 3 - 4 if gain else own - 99
    )
    row = _two_stages(trials, first, final).complementarity[1]
    for rival in ("people", "model"):
        ends = ("", "_low", "_high", "_p")
        yield f"over {rival} alone", Estimated(*(getattr(row, f"over_{rival}{e}") for e in ends))


def preference(trials: Trials, gain: float) -> Iterator[tuple[str, Estimated]]:
    """People lean to the left side, and call one in ten a tie."""
    for_a = gain + trials.effects(0.7, 0.8, by_condition=0) + np.where(trials.is_b, -0.3, 0.3)
    responses = trials.responses(
        "preference",
        condition="all",
        answer=np.where(trials.chance(for_a), "A", "B"),
        abstained=trials.rng.random(len(for_a)) < 0.1,
        left=np.where(trials.is_b, "B", "A"),
        right=np.where(trials.is_b, "A", "B"),
    )
    (row,) = analyse(responses, AnalysisPlan(side_by_side=CONDITIONS)).preferences
    yield "win rate", Estimated(*row.rate, row.p)


def ratings(trials: Trials, gain: float) -> Iterator[tuple[str, Estimated]]:
    """A seven-point scale, on which people differ more than items do, near its upper end."""
    usual = 5 + trials.effects(0.9, 0.5)

    def rated(level: np.ndarray) -> list[dict[str, float]]:
        points = np.clip(np.round(level + trials.rng.normal(0, 1.1, len(level))), 1, 7)
        return [{"useful": point} for point in points.tolist()]

    before = rated(usual + trials.effects(0.3, 0.3))
    after = rated(usual + trials.effects(0.3, 0.3) + 0.6 * gain * trials.is_b)
    responses = trials.responses("ratings", answer="", phase="after", ratings=after)
    last = {response.annotator: response for response in responses}.values()
    once = [RatedAnswer(*r[:1], *r[2:4], None, "overall", r.ratings["useful"]) for r in last]
    is_between = len({(r.annotator, r.condition) for r in responses}) == len(last)
    responses += trials.responses("ratings", answer="", phase="before", ratings=before)
    analysis = analyse(responses, other_ratings=once if is_between else [])
    mean, change = analysis.ratings[1], analysis.rating_changes[1]
    yield "mean in B", Estimated(mean.mean, mean.low, mean.high)
    yield "B − A", _difference(analysis, "useful")
    yield "change in B", Estimated(change.difference, change.low, change.high, change.p)
    if is_between:
        yield "given once, B − A", _difference(analysis, "overall")


def edits(trials: Trials, gain: float) -> Iterator[tuple[str, Estimated]]:
    """Three edits in ten change the output. Those are harder, and all the gain is on them."""
    changed = trials.of_items("edit") < 0.3
    usual = np.where(changed, -0.3, 1.3) + trials.effects(0.5, 0.9, by_condition=0)
    gains = {"before": 0, "after": gain * (changed & trials.is_b) + trials.effects(0.25, 0.4, 1)}
    analysis = analyse(
        [
            response
            for phase, more in gains.items()
            for response in trials.responses(
                "simulatability",
                answer=_labels(trials.chance(usual + more)),
                model_output="right",
                output_changed=changed.tolist(),
                phase=phase,
            )
        ]
    )
    for kind in ("changed", "unchanged"):
        metric = f"replication_output_{kind}"
        yield f"{kind}, in B", Estimated(*analysis.scores[1].rate(metric))
        yield f"{kind}, B − A in the change", _difference(analysis, metric)


def pooled(trials: Trials, gain: float) -> Iterator[tuple[str, Estimated]]:
    """People answer from a fifth of their items to all of them."""
    answers = _labels(trials.chance(0.5 + gain * trials.is_b + trials.effects(0.8, 0.8)))
    shares = trials.rng.choice([0.2, 0.2, 0.4, 1], trials.person.max() + 1)[trials.person]
    responses = trials.responses(
        "accuracy", answer=answers, gold="right", excluded=trials.rng.random(len(shares)) > shares
    )
    analysis = analyse(responses, AnalysisPlan(weight="answers"))
    yield "accuracy in B", Estimated(*analysis.scores[1].rate("accuracy"))
    yield "B − A", _difference(analysis, "accuracy")


World = Callable[[Trials, float], Iterator[tuple[str, Estimated]]]
_ADVICE = {"protocol": "advice", "items": 20, "annotators": 20}
_WITHIN = _ADVICE | {"within": True, "items": 32}
CASES: dict[str, tuple[World, dict[str, Any]]] = {
    "advice": (reliance, _ADVICE),
    "advice-small": (reliance, _ADVICE | {"items": 16, "annotators": 8}),
    "advice-within": (reliance, _WITHIN),
    "team": (complementarity, _ADVICE),
    "compare": (preference, {"protocol": "compare", "annotators": 20}),
    "compare-small": (preference, {"protocol": "compare", "items": 10, "annotators": 6}),
    "ratings": (ratings, _ADVICE),
    "ratings-within": (ratings, _WITHIN),
    "edits": (edits, {"protocol": "counterfactual", "annotators": 20}),
    "pooled": (pooled, {"questions": ["accuracy"], "items": 30, "annotators": 20}),
    "compare-few-items": (preference, {"protocol": "compare", "items": 4, "annotators": 30}),
}


def protocol_of(case: str, seed: int = 0, **changes: Any) -> Protocol:
    design = Design.model_validate(CASES[case][1] | changes)
    return design.make_protocol(CONDITIONS, seed)


def trials_of(protocol: Protocol, rng: np.random.Generator, *, own_items: bool = False) -> Trials:
    rows = [
        (person, trial.item, trial.condition == "B")
        for person, seat in enumerate(protocol.seats(protocol.annotators))
        for trial in seat.trials
    ]
    person, item, is_b = map(np.array, zip(*rows, strict=True))
    return Trials(person, np.arange(len(item)) if own_items else item, is_b, rng)


def simulate(
    case: str, gain: float, studies: int, truth_people: int = 10_000
) -> dict[str, tuple[int, float, float | None]]:
    """Return each effect's number of intervals, their coverage, and the share of p under ALPHA."""
    world, rng = CASES[case][0], np.random.default_rng([list(CASES).index(case), int(10 * gain)])
    everyone = trials_of(protocol_of(case, annotators=truth_people), rng, own_items=True)
    truths = {name: found.value for name, found in world(everyone, gain)}
    covered, significant = defaultdict(list), defaultdict(list)
    for seed in range(studies):
        for name, (_, low, high, p) in world(trials_of(protocol_of(case, seed), rng), gain):
            if low is not None and high is not None:
                covered[name].append(low <= (truths[name] or 0) <= high)
                significant[name] += [] if p is None else [p < ALPHA]
    return {
        name: (
            len(own),
            float(np.mean(own)),
            np.mean(significant[name]) if significant[name] else None,
        )
        for name, own in covered.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--cases", default=",".join(CASES))
    options, missed = parser.parse_args(), []
    print(
        "| Case | Effect | Intervals | False positives | Covered, with none | Covered, with one |"
    )
    print("|---" * 6 + "|")
    for case in options.cases.split(","):
        null, gained = (simulate(case, gain, options.studies) for gain in (0, 0.7))
        for name, (count, covered, false) in null.items():
            shown = "" if false is None else f"{false:.1%}"
            print(
                f"| {case} | {name} | {count} | {shown} | {covered:.1%} | {gained[name][1]:.1%} |"
            )
            if (false or 0) > MAX_FALSE_POSITIVES or min(covered, gained[name][1]) < MIN_COVERAGE:
                missed.append(f"{case}: {name}")
    print("\n".join(f"Missed: {each}" for each in missed) or "Every target is met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
