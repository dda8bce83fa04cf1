"""Progress reporting for long-running work."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Progress = Callable[[str, int, int], None]
"""A callback that takes the current activity, the steps finished and the total steps."""


Stage = Callable[[str], AbstractContextManager[Progress]]
"""A function that opens a named stage of work and yields its progress callback."""


def silent(activity: str, done: int, total: int) -> None:
    """Report nothing."""


def unreported(title: str) -> AbstractContextManager[Progress]:
    """Return a stage that reports nothing."""
    return nullcontext(silent)


class TimeEstimator:
    """An estimator of the time that an activity has left, from the speed of its steps so far."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._activity: tuple[str, int] | None = None
        self._first = self._latest = (0.0, 0)

    def seconds_left(self, activity: str, done: int, total: int) -> float | None:
        """Record progress and return the seconds left, or None until a step has finished."""
        now = self._clock()
        if self._activity != (activity, total) or done < self._latest[1]:
            # Steps that were done before, as on resuming, say nothing about the pace.
            self._activity, self._first, self._latest = (activity, total), (now, done), (now, done)
        if done > self._latest[1]:
            self._latest = (now, done)
        (began, first), (latest, _) = self._first, self._latest
        if done == first:
            return None
        per_step = (latest - began) / (done - first)
        return max(0.0, per_step * (total - done) - min(now - latest, per_step))


def duration(seconds: float) -> str:
    """Format an estimated duration in whole seconds, whole minutes or tenths of an hour."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
