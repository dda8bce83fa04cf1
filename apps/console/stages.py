"""Progress on stderr: a bar in a terminal, an occasional line in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from ml.progress import Progress, TimeEstimator, duration

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def stage(title: str) -> Iterator[Progress]:
    """Show a stage's progress, then how long it took."""
    console = Console(stderr=True, highlight=False, markup=False)
    display = bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    bar = display.add_task(title, total=None, left="")
    estimator = TimeEstimator()
    started = last_logged_at = time.monotonic()

    def report(activity: str, done: int, total: int) -> None:
        nonlocal last_logged_at
        description = f"{title} ({activity})" if activity else title
        seconds = estimator.seconds_left(activity, done, total)
        left = "" if seconds is None else f"about {duration(seconds)} left"
        display.update(bar, description=description, completed=done, total=total or None, left=left)
        if not console.is_terminal and time.monotonic() - last_logged_at >= _SECONDS_BETWEEN_LINES:
            last_logged_at = time.monotonic()
            console.print(f"  {description}: {done:,} of {total:,}" + (left and f", {left}"))

    if console.is_terminal:
        display.start()
    try:
        yield report
    finally:
        if console.is_terminal:
            display.stop()
    console.print(f"{title}: {time.monotonic() - started:.1f} s")
