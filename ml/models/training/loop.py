"""The training loop: epochs, early stopping, and resuming from a checkpoint.

Every batch and every random draw follows from the seed and the step's number alone. So a resumed
run ends with the same weights as one that was never stopped.
"""

import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import torch
from torch import nn

from ...errors import InputError
from ...hashing import digest
from ...progress import Progress
from ..hardware import Precision
from .checkpoints import Checkpoints, Tensors

_BATCHES_SORTED_TOGETHER = 20
_MIN_SECONDS_BETWEEN_SAVES = 30
# Saving a large backbone is slow, so the interval grows to keep saving to this share of the time.
_SHARE_SPENT_SAVING = 0.05


class Learner(ABC):
    """The training loop's interface to a model.

    Examples are identified by their positions in the training set.
    """

    module: nn.Module
    optimisers: Sequence[torch.optim.Optimizer]
    precision: Precision
    rates: str
    """The names of the learning-rate settings to lower if training diverges."""
    steps_done = 0
    """The number of steps taken so far, which the loop keeps up to date."""

    @abstractmethod
    def step(self, positions: list[int]) -> None:
        """Learn from one batch."""

    @abstractmethod
    def validate(self, positions: list[int]) -> dict[str, float]:
        """Return metrics on held-out examples. The epoch with the lowest `loss` is kept."""

    def descend(self, loss: torch.Tensor, *optimisers: torch.optim.Optimizer) -> None:
        """Step these optimisers, and no others, on a loss's gradient."""
        self.check_finite(loss.item())
        self.module.zero_grad()
        scaler = self.precision.scaler
        stepping = [p for o in optimisers for group in o.param_groups for p in group["params"]]
        scaler.scale(loss).backward(inputs=stepping)
        for optimiser in optimisers:
            scaler.step(optimiser)
        scaler.update()

    def check_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(
                f"Training diverged: the loss became {'NaN' if math.isnan(loss) else 'infinite'}. "
                f"Lower {self.rates}. On a GPU, also try model.mixed_precision = false."
            )


@dataclass(frozen=True)
class Schedule:
    fitting: list[int]
    validation: list[int]
    lengths: Sequence[int]
    """The token count of every example, used to batch similar lengths and limit padding."""
    batch_size: int
    epochs: int
    patience: int
    seed: int
    min_epochs: int = 1
    """The first epoch that can be kept as the best, or counted against patience."""

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.fitting) / self.batch_size)

    def batches(self, epoch: int) -> list[list[int]]:
        rng = random.Random(digest(self.seed, epoch))
        shuffled = rng.sample(self.fitting, len(self.fitting))
        batches = [
            batch
            for pool in chunks(shuffled, self.batch_size * _BATCHES_SORTED_TOGETHER)
            for batch in chunks(sorted(pool, key=self.lengths.__getitem__), self.batch_size)
        ]
        return rng.sample(batches, len(batches))


@dataclass
class _TrainingState:
    """The progress of a training run, as saved in its checkpoint."""

    steps: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    best: int | None = None
    """The best epoch so far, as a position in `history`."""


def fit(
    learner: Learner,
    schedule: Schedule,
    checkpoints: Checkpoints,
    progress: Progress,
    activity: str = "training",
) -> list[dict[str, float]]:
    """Train, and leave the learner with its best weights. Return each epoch's figures."""
    trained = {name: p for name, p in learner.module.named_parameters() if p.requires_grad}
    place, best = _resume(learner, checkpoints, activity)
    per_epoch, due = schedule.steps_per_epoch, time.monotonic() + _MIN_SECONDS_BETWEEN_SAVES

    def save() -> float:
        started = time.monotonic()
        _save(learner, trained, best, place, checkpoints, activity)
        pause = (time.monotonic() - started) / _SHARE_SPENT_SAVING
        return time.monotonic() + max(pause, _MIN_SECONDS_BETWEEN_SAVES)

    for epoch in range(len(place.history), schedule.epochs):
        if place.best is not None and epoch - place.best > schedule.patience:
            break
        learner.module.train()
        for positions in schedule.batches(epoch)[place.steps - epoch * per_epoch :]:
            torch.manual_seed(int(digest(schedule.seed, place.steps)[:15], 16))
            learner.steps_done = place.steps
            learner.step(positions)
            place.steps += 1
            if time.monotonic() > due:
                due = save()
            progress(f"{activity}, epoch {epoch + 1}", place.steps, schedule.epochs * per_epoch)
        learner.module.eval()
        figures = _validate(learner, schedule)
        place.history.append({"epoch": epoch + 1, **figures})
        counts = figures and epoch + 1 >= min(schedule.min_epochs, schedule.epochs)
        if counts and (place.best is None or figures["loss"] < place.history[place.best]["loss"]):
            place.best = epoch
            best = {name: p.detach().to("cpu", copy=True) for name, p in trained.items()}
        due = save()
    learner.module.eval().zero_grad()
    learner.module.load_state_dict(best, strict=False)
    learner.check_finite(sum(float(p.detach().abs().max()) for p in trained.values()))
    kept = len(place.history) - 1 if place.best is None else place.best
    return [row | {"kept": number == kept} for number, row in enumerate(place.history)]


def chunks(positions: Sequence[int], size: int) -> list[list[int]]:
    return [list(positions[start : start + size]) for start in range(0, len(positions), size)]


@torch.no_grad()
def _validate(learner: Learner, schedule: Schedule) -> dict[str, float]:
    ordered = sorted(schedule.validation, key=schedule.lengths.__getitem__)
    means: dict[str, float] = {}
    for positions in chunks(ordered, schedule.batch_size):
        for name, value in learner.validate(positions).items():
            means[name] = means.get(name, 0) + value * len(positions) / len(ordered)
    learner.check_finite(means.get("loss", 0))
    return means


def _save(
    learner: Learner,
    trained: dict[str, nn.Parameter],
    best: Tensors,
    place: _TrainingState,
    checkpoints: Checkpoints,
    name: str,
) -> None:
    tensors: Tensors = {f"weights/{key}": value for key, value in trained.items()}
    tensors |= {f"best/{key}": value for key, value in best.items()}
    for number, optimiser in enumerate(learner.optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser{number}/{index}/{key}": value for key, value in state.items()}
    facts = {"place": asdict(place), "scaler": learner.precision.scaler.state_dict()}
    checkpoints.write(name, tensors, facts)


def _resume(
    learner: Learner, checkpoints: Checkpoints, name: str
) -> tuple[_TrainingState, Tensors]:
    if (saved := checkpoints.read(name)) is None:
        return _TrainingState(), {}
    tensors, facts = saved

    def under(prefix: str) -> Tensors:
        found = {k: v for k, v in tensors.items() if k.startswith(f"{prefix}/")}
        return {key.partition("/")[2]: value.clone() for key, value in found.items()}

    learner.module.load_state_dict(under("weights"), strict=False)
    for number, optimiser in enumerate(learner.optimisers):
        state: dict[int, Tensors] = {}
        for key, value in under(f"optimiser{number}").items():
            index, _, part = key.partition("/")
            state.setdefault(int(index), {})[part] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    if facts["scaler"]:
        learner.precision.scaler.load_state_dict(facts["scaler"])
    return _TrainingState(**facts["place"]), under("best")
