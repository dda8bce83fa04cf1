"""Group sequential boundaries, by Lan and DeMets's (1983) alpha spending.

The test statistic is followed from look to look as a Brownian motion, whose time is the share of
the planned people. More people do not bring more items, so a study's information grows faster than
that share at first. Its looks are then more alike than is assumed here, which errs towards caution.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from .intervals import ALPHA

SPENDING: dict[str, Callable[[float, float], float]] = {
    "obrien-fleming": lambda share, error: (
        2 * float(scipy.special.ndtr(scipy.special.ndtri(error / 2) / share**0.5))
    ),
    "pocock": lambda share, error: error * math.log(1 + (math.e - 1) * share),
}
"""For each spending function, how much of a one-sided error rate is spent by a share of people."""
SPENDING_TITLES = {"obrien-fleming": "O'Brien–Fleming", "pocock": "Pocock"}

_BETA = 0.2
"""The type II error that the futility boundaries spend."""
_LARGEST_Z = 30.0
_SMALLEST_P = 1e-12
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(100)


@dataclass(frozen=True)
class LookSchedule:
    """When a study is analysed, and how its error rates are spent on those analyses."""

    shares: tuple[float, ...]
    """The share of the planned people at each analysis, in rising order."""
    spending: str = "obrien-fleming"
    stops_for_futility: bool = False

    def boundaries(self, alpha: float = ALPHA) -> tuple[float, ...]:
        """Return the z value that shows a clear effect at each analysis, in either direction."""
        return _efficacy_boundaries(self.shares, self.spending, alpha)

    def levels(self, alpha: float = ALPHA) -> list[float]:
        """Return the two-sided p-value under which an effect is clear, at each analysis."""
        return [2 * float(scipy.special.ndtr(-z)) for z in self.boundaries(alpha)]

    def futility_boundaries(self) -> tuple[float, ...]:
        """Return the z value under which going on is futile, at each analysis but the last.

        They spend the type II error for the effect that the study has 80% power to find. They are
        non-binding: the false positive rate holds whether or not the study stops at them.
        """
        return _futility_boundaries(self.shares, self.spending)

    def futility_levels(self) -> list[float]:
        """Return the two-sided p-value over which going on is futile. None is over 1."""
        if not self.stops_for_futility:
            return [1.0] * (len(self.shares) - 1)
        return [2 * float(scipy.special.ndtr(-max(z, 0))) for z in self.futility_boundaries()]

    def repeated_p(self, p: float) -> float:
        """Return the smallest overall alpha at which `p` crosses the last analysis's boundary."""
        if p <= 0:
            return p
        z = -float(scipy.special.ndtri(p / 2))

        def excess(log_alpha: float) -> float:
            return z - self.boundaries(math.exp(log_alpha))[-1]

        return max(p, math.exp(_root(excess, math.log(_SMALLEST_P), 0.0)))

    def power(self, fixed_power: float, alpha: float = ALPHA) -> float:
        """Return the power with these looks, given that of the same study without any."""
        drift = float(
            scipy.special.ndtri(min(max(fixed_power, alpha / 2), 1 - 1e-9))
            - scipy.special.ndtri(alpha / 2)
        )
        paths, found = _Paths(drift), 0.0
        futility = [*self.futility_levels(), 1.0]
        for share, high, level in zip(self.shares, self.boundaries(alpha), futility, strict=True):
            found += paths.above(share, high)
            paths = paths.between(
                share, -float(scipy.special.ndtri(level / 2)) if level < 1 else -high, high
            )
        return min(found, fixed_power)

    def fixed_power_for(self, power: float, alpha: float = ALPHA) -> float:
        """Return the power that a study needs without looks, to have `power` with these."""
        return _fixed_power(self, power, alpha)


@lru_cache(maxsize=64)
def _fixed_power(schedule: LookSchedule, power: float, alpha: float) -> float:
    return _root(lambda fixed: schedule.power(fixed, alpha) - power, power, 1.0)


class _Paths:
    """The distribution of the score, z × √share, in the studies that have not stopped yet."""

    def __init__(self, drift: float = 0.0) -> None:
        self.drift, self.share = drift, 0.0
        self.scores, self.masses = np.zeros(1), np.ones(1)

    def above(self, share: float, z: float) -> float:
        """Return the chance of going on to the next look, and being above `z` at it."""
        return float(
            self.masses @ scipy.special.ndtr(-self._steps(share, np.array(z * share**0.5)))
        )

    def below(self, share: float, z: float) -> float:
        return float(self.masses.sum()) - self.above(share, z)

    def between(self, share: float, low: float, high: float) -> "_Paths":
        """Return the paths that lie between two z values at the next look."""
        centre = self.drift * share**0.5
        low, high = (min(max(z, centre - 9), centre + 9) * share**0.5 for z in (low, high))
        later, half = _Paths(self.drift), max(high - low, 0) / 2
        later.share, later.scores = share, low + half * (_NODES + 1)
        densities = np.exp(-(self._steps(share, later.scores[:, None]) ** 2) / 2)
        later.masses = densities @ self.masses * half * _WEIGHTS
        later.masses /= math.sqrt(2 * math.pi * (share - self.share))
        return later

    def _steps(self, share: float, scores: np.ndarray) -> np.ndarray:
        """Return the standardised step from each present score to these later ones."""
        time = share - self.share
        return (scores - self.scores - self.drift * time) / time**0.5


@lru_cache(maxsize=256)
def _efficacy_boundaries(
    shares: tuple[float, ...], spending: str, alpha: float
) -> tuple[float, ...]:
    def boundary(paths: _Paths, share: float, error: float) -> float:
        return _root(lambda z: error - paths.above(share, z), 0.0, _LARGEST_Z)

    paths, boundaries = _Paths(), []
    for share, error in zip(shares, _spent(shares, spending, alpha / 2), strict=True):
        boundaries.append(z := boundary(paths, share, error))
        paths = paths.between(share, -z, z)
    return tuple(boundaries)


@lru_cache(maxsize=64)
def _futility_boundaries(shares: tuple[float, ...], spending: str) -> tuple[float, ...]:
    highs, errors = _efficacy_boundaries(shares, spending, ALPHA), _spent(shares, spending, _BETA)

    def boundary(paths: _Paths, share: float, error: float, high: float) -> float:
        return _root(lambda z: paths.below(share, z) - error, -_LARGEST_Z, high)

    def under(drift: float) -> tuple[list[float], float]:
        """Return the boundaries under one effect, and the type II error left over at the end."""
        paths, lows = _Paths(drift), []
        for share, error, high in zip(shares[:-1], errors, highs, strict=False):
            lows.append(boundary(paths, share, error, high))
            paths = paths.between(share, lows[-1], high)
        return lows, errors[-1] - paths.below(shares[-1], highs[-1])

    return tuple(under(_root(lambda drift: under(drift)[1], 2.0, 5.0))[0])


def _spent(shares: tuple[float, ...], spending: str, error: float) -> list[float]:
    """Return the part of a one-sided error rate that each analysis spends."""
    return np.diff([0, *(SPENDING[spending](share, error) for share in shares)]).tolist()


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Return where a rising function is zero, or the end of the range that is nearest to that."""
    if rising(high) <= 0:
        return high
    return low if rising(low) >= 0 else float(scipy.optimize.brentq(rising, low, high, xtol=1e-10))
