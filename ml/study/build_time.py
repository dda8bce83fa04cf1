"""The estimate of a build's time, from its steps' costs and the speed of what runs them."""

from dataclasses import dataclass, field
from typing import Any

from ..progress import duration


@dataclass(frozen=True)
class BuildStep:
    title: str
    flops: float | None
    """The step's arithmetic, or None if it cannot be estimated."""
    jobs: int = 1
    """The number of jobs, and so the most workers that can share the step."""
    fixed_seconds: float = 0
    why_unknown: str = ""


@dataclass(frozen=True)
class WorkerSpeed:
    flops_per_second: float
    workers: int
    source: str
    """A phrase that says how the speed is known."""


@dataclass(frozen=True)
class BuildEstimate:
    steps: list[BuildStep] = field(default_factory=list)
    """The work that is not stored yet."""
    speed: WorkerSpeed | None = None
    """The speed, or None if no step needs it."""
    unsized: list[str] = field(default_factory=list)
    """The backbones whose configuration could not be read, which are taken to be BERT-base."""

    def seconds_of(self, step: BuildStep) -> float | None:
        if step.flops is None or self.speed is None:
            return None
        sharing = min(self.speed.workers, step.jobs)
        return step.fixed_seconds + step.flops / self.speed.flops_per_second / sharing

    @property
    def seconds(self) -> float:
        return sum(self.seconds_of(step) or 0 for step in self.steps)

    @property
    def headline(self) -> str:
        if not self.steps:
            return "The build has no model work left to do."
        if not self.seconds:
            return "The build's time cannot be estimated."
        is_partial = any(step.flops is None for step in self.steps)
        rest = ", plus the steps that cannot be estimated" * is_partial
        return f"The build should take about {duration(self.seconds)}{rest}."

    @property
    def rows(self) -> list[tuple[str, str]]:
        """Each step's title, and its time or the reason that it has none."""

        def time(step: BuildStep) -> str:
            if (seconds := self.seconds_of(step)) is None:
                return f"unknown, {step.why_unknown}"
            return "under 1 s" if seconds < 1 else duration(seconds)

        return [(step.title, time(step)) for step in self.steps]

    @property
    def basis(self) -> str:
        if not (self.seconds and self.speed):
            return ""
        workers = f", for {self.speed.workers} workers" * (self.speed.workers > 1)
        return (
            f"This is a rough estimate{workers}, from the model's size, the texts' lengths and "
            f"{self.speed.source}. It leaves out stored work, downloads and other builds."
        ) + "".join(
            f" The size of {name} is not known here yet, so it is taken to be that of BERT-base."
            for name in self.unsized
        )

    def text(self) -> str:
        rows = (f"  {title}: {time}" for title, time in self.rows)
        return "\n".join(filter(None, [self.headline, *rows, self.basis]))

    def values(self) -> dict[str, Any]:
        """Return the estimate for JSON."""
        steps = [{"title": step.title, "seconds": self.seconds_of(step)} for step in self.steps]
        return {"seconds": self.seconds, "steps": steps}
