"""A run: one model, trained with one seed and evaluated, in a self-contained folder.

The folder holds the saved model and `evaluation.json`, which is all that a report needs.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from ..data.examples import Example
from ..data.labels import Labels
from ..errors import InputError
from ..folders import writing_to
from ..hashing import digest
from ..progress import Stage
from .base import Classifier, Evaluation, ModelKind
from .registry import parse_model
from .saving import FORMAT, MANIFEST, SEEDS, check_destination, save_model

_RECORD = "evaluation.json"
_CHECKPOINTS = "checkpoints"
_RIVAL = "rival-"


@dataclass(frozen=True)
class Task:
    """All the inputs that determine a run."""

    name: str
    kind: ModelKind
    labels: Labels
    train: Sequence[Example]
    items: Sequence[Example]
    seed: int

    def training_key(self) -> str:
        rows = [(example.row, example.texts, example.label) for example in self.train]
        return digest(FORMAT, self.kind.identity(), self.labels.pairs(), rows, self.seed)

    def key(self) -> str:
        return digest(self.training_key(), [asdict(item) for item in self.items])


@dataclass(frozen=True)
class Run:
    folder: Path
    key: str
    task: Task
    """The run's inputs. Read from a folder, they include training rows only if there is a rival."""
    history: Sequence[dict[str, float]]
    evaluation: Evaluation
    rival: "Run | None" = field(default=None, compare=False)


def train_run(
    task: Task, folder: Path, stage: Stage, title: str = "the model", key: str | None = None
) -> Run:
    """Train, save and evaluate a model. After an interruption, the same call resumes."""
    with resumable(folder, task.training_key()) as checkpoints:
        with stage(f"{'Training' if task.kind.trains else 'Loading'} {title}") as progress:
            model = task.kind.build(task.labels, task.train, task.seed, progress, checkpoints)
            if task.kind.trains:
                _save(model, task.kind, folder)
        with stage("Evaluating") as progress:
            evaluation = task.kind.evaluate(model, task.train, task.items, progress)
        task.kind.check_outputs(model, task.items, evaluation.outputs)
        # With no training to lose, a model is saved only once it has passed the check.
        if not task.kind.trains:
            _save(model, task.kind, folder)
        run = Run(folder, key or task.key(), task, model.history, evaluation)
        _write(run)
    return run


def train_seeds(task: Task, seeds: Sequence[int], folder: Path, stage: Stage) -> list[Run]:
    """Return a run for each seed, each in its own subfolder. Existing runs are reused."""
    places = {seed: folder / f"seed-{seed}" for seed in seeds}
    tasks = {seed: replace(task, seed=seed) for seed in seeds}
    for place in places.values():
        check_destination(place)
    keys = {seed: each.key() for seed, each in tasks.items()}
    runs = [_read_or_train(tasks[s], keys[s], places[s], stage, f"with seed {s}") for s in seeds]
    with writing_to(folder):
        (folder / SEEDS).write_text(json.dumps(keys), encoding="utf-8")
    return runs


def with_rival(run: Run, stage: Stage) -> Run:
    """Return the run with the model that its report compares it with, trained on first use."""
    if (rival := run.task.kind.rival()) is None:
        return run
    name, kind = rival
    title = f"with {name.upper()} and seed {run.task.seed}, to compare"
    task, key = replace(run.task, kind=kind), digest(run.key, name)
    try:
        return replace(
            run, rival=_read_or_train(task, key, run.folder / f"{_RIVAL}{name}", stage, title)
        )
    except InputError as error:
        raise InputError(f"training {title}: {error} To go without, add --no-rival.") from None


def read_runs(folder: Path) -> list[Run]:
    """Read the run in a folder, or the runs of its seeds."""
    if not (folder / SEEDS).is_file():
        return [_read(folder)]
    with _reading(folder / SEEDS) as listing:
        keys = {int(seed): key for seed, key in dict(listing).items()}
        if not keys:
            raise ValueError("no seeds")
    runs = [_read(folder / f"seed-{seed}") for seed in keys]
    if [run.key for run in runs] != list(keys.values()):
        raise InputError(
            f"{folder}: its seeds were trained on different settings or data. Run `model train` "
            "again to finish."
        )
    return runs


def mean_figures(runs: Sequence[Run]) -> dict[str, float]:
    names = runs[0].evaluation.figures
    return {name: fmean(run.evaluation.figures[name] for run in runs) for name in names}


def run_warnings(runs: Sequence[Run]) -> list[str]:
    """Return the runs' warnings, each prefixed with its run's name if there are several."""
    named = [(f"Seed {run.task.seed}: " if len(runs) > 1 else "", run) for run in runs]
    named += [
        (f"{name}{r.rival.folder.name.removeprefix(_RIVAL).upper()}: ", r.rival)
        for name, r in named
        if r.rival
    ]
    return [name + warning for name, run in named for warning in run.evaluation.warnings]


@contextmanager
def resumable(folder: Path, key: str) -> Iterator[Path]:
    """Yield a folder for the checkpoints of the work named by `key`, and delete it on success."""
    checkpoints = folder / _CHECKPOINTS / key[:16]
    yield checkpoints
    shutil.rmtree(checkpoints, ignore_errors=True)
    with suppress(OSError):
        checkpoints.parent.rmdir()


def _read_or_train(task: Task, key: str, folder: Path, stage: Stage, title: str) -> Run:
    with suppress(InputError):
        # A model that is not trained is evaluated again, so that its outputs are always checked.
        if task.kind.trains and (found := _read(folder)).key == key:
            return found
    return train_run(task, folder, stage, title, key)


def _save(model: Classifier, kind: ModelKind, folder: Path) -> None:
    with writing_to(folder):
        (folder / _RECORD).unlink(missing_ok=True)
        save_model(model, kind, folder)


def _write(run: Run) -> None:
    task = run.task
    record = {
        "format": FORMAT,
        "key": run.key,
        "name": task.name,
        "model": task.kind.model_dump(),
        "labels": task.labels.pairs(),
        "seed": task.seed,
        "train": [asdict(example) for example in task.train] if task.kind.rival() else [],
        "items": [asdict(item) for item in task.items],
        "history": run.history,
        "evaluation": asdict(run.evaluation),
    }
    record["digest"] = digest(record)
    with writing_to(run.folder):
        (run.folder / _RECORD).write_text(json.dumps(record), encoding="utf-8")


def _read(folder: Path) -> Run:
    if not (folder / MANIFEST).is_file() or not (folder / _RECORD).is_file():
        raise InputError(
            f"{folder}: holds no evaluated model. Give a folder that `model train` has finished."
        )
    with _reading(folder / _RECORD) as record:
        if record["format"] > FORMAT:
            raise InputError(f"{folder}: saved by a newer secondguess. Upgrade to open it.")
        if record.pop("digest", None) not in (None, digest(record)):
            raise ValueError("it has changed since it was written")
        train, items = ([_example(**row) for row in record[part]] for part in ("train", "items"))
        kind = parse_model(record["model"]).as_in_format1()
        labels = Labels.from_pairs(record["labels"])
        task = Task(record["name"], kind, labels, train, items, record["seed"])
        return Run(
            folder, record["key"], task, record["history"], Evaluation(**record["evaluation"])
        )


def _example(texts: list[str], rationale: list[bool] | None, **rest: Any) -> Example:
    return Example(texts=tuple(texts), rationale=tuple(rationale) if rationale else None, **rest)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        yield json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error!r}). Run `model train` again.") from None
