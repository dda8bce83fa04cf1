"""Forward simulation: each person judges every item, with its explanation, in one condition."""

import itertools
import random
from collections.abc import Sequence

from .base import PlannedSeat, PlannedTrial


def lay_out(
    questions: Sequence[str], conditions: Sequence[str], items: int, annotators: int, seed: int
) -> list[PlannedSeat]:
    """Seats in shuffled blocks that hold each cell once, so the least-filled cell comes next."""
    rng = random.Random(seed)
    cells = list(itertools.product(questions, conditions))
    return [
        PlannedSeat(
            question,
            condition,
            [PlannedTrial(item, condition) for item in rng.sample(range(items), items)],
        )
        for _ in range(annotators)
        for question, condition in rng.sample(cells, len(cells))
    ]
