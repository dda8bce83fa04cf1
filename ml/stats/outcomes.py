"""A study's outcomes as one sample for each condition, for tests that span several conditions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..conditions import PREFERENCE
from ..data.responses import Effect, Response
from .cells import Numbering, by_question, cells_of, main_metric
from .intervals import Estimate, estimate_mean, estimate_rate
from .plan import AnalysisPlan
from .preferences import WIN_RATE, win_samples
from .ratings import RatedAnswer
from .variance import Sample


@dataclass(frozen=True)
class StudyOutcome:
    question: str
    metric: str
    samples: dict[str, Sample]
    """The sample of each condition that has answers. For win rates, it is that of each pair."""
    effect: Effect = "score"
    is_rate: bool = True

    def estimate(self, condition: str) -> Estimate:
        is_share = self.is_rate and self.effect == "score"
        return (estimate_rate if is_share else estimate_mean)(self.samples[condition])


class OutcomeReader:
    """Reads outcomes from responses. Annotators and items keep their numbers across calls."""

    def __init__(self, plan: AnalysisPlan, metrics: Sequence[str]) -> None:
        self._plan, self._metrics = plan, metrics
        self._people, self._items = Numbering(), Numbering()

    def outcomes(
        self, responses: Sequence[Response], other_ratings: Sequence[RatedAnswer]
    ) -> Iterator[StudyOutcome]:
        """Yield each questionnaire's main outcome, and each of its ratings."""
        plan, numbers = self._plan, (self._people, self._items)
        effect, not_of_items = plan.effect or "score", {rating.name for rating in other_ratings}
        if wins := win_samples(responses, plan.side_by_side, plan.weight, numbers):
            pairs = {f"{a} over {b}": sample for (a, b), sample in wins.items()}
            yield StudyOutcome(PREFERENCE, WIN_RATE, pairs)
        cells = cells_of(responses, weight=plan.weight, numbers=numbers)
        for question, own in by_question(cells).items():
            if metric := main_metric(question, self._metrics):
                samples = {name: s for name, c in own.items() if (s := c.outcome(metric, effect))}
                yield StudyOutcome(question, metric, samples, effect)
            for rating in sorted({name for c in own.values() for name in c.ratings} - not_of_items):
                rated = {
                    n: c.known(c.ratings[rating]) for n, c in own.items() if rating in c.ratings
                }
                yield StudyOutcome(
                    question, rating, {n: s for n, s in rated.items() if s}, is_rate=False
                )
        yield from self._other_ratings(other_ratings)

    def _other_ratings(self, ratings: Sequence[RatedAnswer]) -> Iterator[StudyOutcome]:
        groups = defaultdict[tuple[str, str], dict[str, list[RatedAnswer]]](dict)
        for each in ratings:
            groups[each.question, each.name].setdefault(each.condition, []).append(each)
        for key, by_condition in groups.items():
            samples = {name: self._sample(own) for name, own in by_condition.items()}
            yield StudyOutcome(*key, samples, is_rate=False)

    def _sample(self, ratings: Sequence[RatedAnswer]) -> Sample:
        # A rating that a person gave once shares its item with no one.
        items = ((r.annotator,) if r.item is None else r.item for r in ratings)
        people, values = (r.annotator for r in ratings), np.array([r.value for r in ratings])
        return Sample(self._people(people), self._items(items), values, self._plan.weight)
