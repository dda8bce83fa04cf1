"""Training the variants of a sweep."""

from collections.abc import Sequence
from pathlib import Path

import torch

from ...data.examples import accuracy
from ...data.words import text_key
from ...hashing import digest
from ...progress import Progress, Stage, silent
from ..hardware import fitting_in_memory
from ..runs import Task, resumable
from ..training.checkpoints import Checkpoints
from . import ProtoLM, measures
from .network import similarities
from .placing import pooled
from .sweep import Result, Variant
from .training import MEMORY_ADVICE, open_backbone, states_of, train_head


def run_sweep(
    task: Task, variants: Sequence[Variant], seeds: Sequence[int], folder: Path, stage: Stage
) -> list[Result]:
    """Train every variant with every seed. After an interruption, the same call resumes."""
    results: list[Result] = []
    with resumable(folder, task.key()) as path, fitting_in_memory(MEMORY_ADVICE):
        finished, bench = Checkpoints(path), _Bench(task, path)
        if not variants[0].settings.finetune:
            with stage("Encoding") as progress:
                bench.encode(variants[0].settings, progress)
        with stage("Sweeping") as progress:
            for variant in variants:
                for seed in seeds:
                    activity = f"{variant.experiment} = {variant.value:g}, seed {seed}"
                    progress(activity, len(results), len(variants) * len(seeds))
                    # The experiments cross at the study's own settings, which are trained once.
                    name = digest(variant.settings.model_dump(), seed)
                    if saved := finished.read(name):
                        figures = saved[1]
                    else:
                        figures = bench.measure(variant.settings, seed)
                        finished.write(name, {}, figures)
                    results.append(Result(variant.experiment, variant.value, seed, **figures))
    return results


class _Bench:
    """The states of the training rows and the items, which a frozen backbone makes only once."""

    def __init__(self, task: Task, checkpoints: Path) -> None:
        self._task, self._checkpoints = task, checkpoints

    def encode(self, settings: ProtoLM, progress: Progress) -> None:
        backbone, tokenizer = open_backbone(settings)
        self._train, self._items = (
            states_of(
                settings, backbone, tokenizer, rows, progress, Checkpoints(self._checkpoints / name)
            )
            for name, rows in [("train", self._task.train), ("items", self._task.items)]
        )

    def measure(self, settings: ProtoLM, seed: int) -> dict[str, float | None]:
        task = self._task
        if settings.finetune:
            self.encode(settings, silent)
        trained = train_head(
            settings, task.labels, task.train, self._train, seed, silent, Checkpoints(None)
        )
        head = trained.head
        with torch.no_grad():
            encodings = pooled(self._items, head.encode, settings.batch_size)
            squared = head.squared_distances(encodings.to(head.centre.device))
            outputs = head.logits(squared).argmax(1).cpu().numpy()
        names = [text_key(task.train[position].texts) for position in trained.named_by]
        near, classes = similarities(squared).cpu().numpy(), head.prototype_labels.tolist()
        return {
            "validation_accuracy": trained.validation_accuracy,
            "accuracy": accuracy(outputs.tolist(), task.items),
            "unique_prototypes": measures.unique_share(names),
            "vote_agreement": measures.vote_agreement(near, classes, outputs),
        }
