"""Results by what people answered about themselves, such as their expertise."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..conditions import PREFERENCE, condition_order
from ..data.responses import Effect, Response
from .comparisons import CANNOT_TELL, difference_test, holm
from .contrasts import Means, level_contrasts
from .intervals import ALPHA
from .outcomes import OutcomeReader, StudyOutcome
from .plan import Primary
from .ratings import RatedAnswer

GROUPS_DIFFER = "differs between groups"


@dataclass(frozen=True)
class SubgroupMean:
    """One row of subgroups.csv."""

    by: str
    """The name of the question that divides people into groups."""
    group: str
    question: str
    metric: str
    condition: str
    annotators: int
    answers: int
    mean: float | None
    low: float | None
    high: float | None
    effect: Effect = "score"


@dataclass(frozen=True)
class SubgroupDifference:
    """One row of subgroup_comparisons.csv. The last three columns are about all of the groups."""

    by: str
    group: str
    question: str
    metric: str
    a: str
    b: str
    effect: Effect
    difference: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_interaction: float | None = None
    """The test of whether the difference is the same in every group that has an interval."""
    p_interaction_holm: float | None = None
    verdict: str = CANNOT_TELL


def subgroups_of(
    by: str,
    groups: Mapping[str, Collection[str]],
    responses: Sequence[Response],
    other_ratings: Sequence[RatedAnswer],
    reader: OutcomeReader,
    primaries: Sequence[Primary] = (),
) -> tuple[list[SubgroupMean], list[SubgroupDifference]]:
    """Return each group's means and differences. `groups` has each group's annotators.

    The differences are the primary ones, or else each condition's from the first.
    """
    outcomes = defaultdict[tuple[str, str], dict[str, StudyOutcome]](dict)
    for group, people in groups.items():
        answers = [response for response in responses if response.annotator in people]
        ratings = [rating for rating in other_ratings if rating.annotator in people]
        for outcome in reader.outcomes(answers, ratings):
            if outcome.metric != by:
                outcomes[outcome.question, outcome.metric][group] = outcome
    means = [
        SubgroupMean(by, group, *key, name, s.people, s.answers, *own.estimate(name), own.effect)
        for key, by_group in outcomes.items()
        for group, own in by_group.items()
        for name, s in own.samples.items()
    ]
    compared = (own for (question, _), own in outcomes.items() if question != PREFERENCE)
    return means, [row for own in compared for row in _differences(by, own, primaries)]


def _differences(
    by: str, outcomes: Mapping[str, StudyOutcome], primaries: Sequence[Primary]
) -> Iterator[SubgroupDifference]:
    """Yield one outcome's rows. Its tests of interaction are one family for Holm's correction."""
    names = sorted({name for own in outcomes.values() for name in own.samples}, key=condition_order)
    pairs = [primary[:2] for primary in primaries] or [(names[0], b) for b in names[1:]]
    tested = [_pair(by, outcomes, a, b) for a, b in dict.fromkeys(pairs)]
    corrected = iter(holm([p for _, p in tested if p is not None]))
    for rows, p in tested:
        if p is None:
            yield from rows
            continue
        p_holm = next(corrected)
        verdict = GROUPS_DIFFER if p_holm < ALPHA else "no clear difference between groups"
        yield from (
            replace(row, p_interaction=p, p_interaction_holm=p_holm, verdict=verdict)
            for row in rows
        )


def _pair(
    by: str, outcomes: Mapping[str, StudyOutcome], a: str, b: str
) -> tuple[list[SubgroupDifference], float | None]:
    """Return two conditions' difference in each group, and the p-value of its varying."""
    rows, testable = [], []
    for group, own in outcomes.items():
        if not ((first := own.samples.get(a)) and (second := own.samples.get(b))):
            continue
        where = (by, group, own.question, own.metric, a, b, own.effect)
        row = SubgroupDifference(*where, second.mean - first.mean)
        if first.has_enough_data and second.has_enough_data:
            bound = (2 if own.effect == "change" else 1) if own.is_rate else np.inf
            test = difference_test(first, second, bound)
            row = replace(row, low=test.low, high=test.high, p=test.p)
            testable += [first, second]
        rows.append(row)
    if len(testable) < 4:
        return rows, None
    interaction = np.kron(level_contrasts(len(testable) // 2), level_contrasts(2))
    return rows, Means(testable).test(interaction).p
