"""The internal consistency of a battery of scales."""

from collections.abc import Sequence

import numpy as np


def cronbach_alpha(scores: Sequence[Sequence[float]]) -> float | None:
    """Return Cronbach's alpha, or None if the rows' totals do not vary.

    `scores` has a row for each answer.
    """
    table = np.array(scores, dtype=float)
    if len(table) < 2 or (total_variance := table.sum(1).var(ddof=1)) < 1e-12:
        return None
    count = table.shape[1]
    return float(count / (count - 1) * (1 - table.var(0, ddof=1).sum() / total_variance))
