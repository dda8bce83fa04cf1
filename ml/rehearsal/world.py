"""Simulated populations, whose log-odds have crossed random effects for annotators and items."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from ..conditions import PREFERENCE, RATINGS
from ..stats.power import TYPICAL


@dataclass(frozen=True)
class World:
    """A simulated population: the first condition's true score, and its SDs in log-odds.

    The defaults give the standard deviations that `power` assumes for a rate.
    """

    rate: float = 0.7
    annotator: float = 0.48
    annotator_by_condition: float = 0.27
    item: float = 1.0
    item_by_condition: float = 0.55
    residual: float = 0.0
    """The SD of a single rating. An answer that is right or wrong has only its binomial noise."""


@lru_cache(maxsize=4096)
def level(world: World, rate: float, shift: float = 0.0, share_raised: float = 1.0) -> float:
    """Return the log-odds at which the mean over all people and items is `rate`.

    `shift` is added to the log-odds of `share_raised` of the answers, and taken from the others.
    """
    by_condition = world.annotator_by_condition, world.item_by_condition
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    effects = nodes * math.hypot(world.annotator, world.item, world.residual, *by_condition)

    def excess(at: float) -> float:
        raised, lowered = (
            scipy.special.expit(at + effects + shift),
            scipy.special.expit(at + effects - shift),
        )
        means = share_raised * raised + (1 - share_raised) * lowered
        return float(np.average(means, weights=weights)) - rate

    return scipy.optimize.brentq(excess, -20, 20)


def _preference_world() -> World:
    """Return the population that `power` assumes for a win rate, with the SDs of one pair."""
    typical = TYPICAL[PREFERENCE]
    # The logistic curve's mean slope is the mean of p(1 - p), which is the residual variance.
    slope = typical.residual**2
    by_annotator, by_item = typical.annotator_by_condition, typical.item_by_condition
    return World(typical.score, 0, by_annotator / slope, 0, by_item / slope)


def _rating_world() -> World:
    """Return the population that `power` assumes for a rating, as a share of its scale's range."""
    typical = TYPICAL[RATINGS]
    variance = typical.annotator**2 + typical.item_by_condition**2 + typical.residual**2
    slope = typical.score * (1 - typical.score) - variance
    shared = math.sqrt(typical.annotator**2 - typical.annotator_by_condition**2)
    return World(
        rate=typical.score,
        annotator=shared / slope,
        annotator_by_condition=typical.annotator_by_condition / slope,
        item=0,
        item_by_condition=typical.item_by_condition / slope,
        residual=typical.residual / slope,
    )


LABEL_WORLD = World()
PREFERENCE_WORLD = _preference_world()
RATING_WORLD = _rating_world()
