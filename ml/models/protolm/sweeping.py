"""Training the variants of a sweep."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from ...data.examples import accuracy
from ...data.words import text_key
from ...errors import InputError
from ...folders import writing_to
from ...hashing import digest
from ...progress import Progress, Stage, silent
from ..hardware import report_out_of_memory
from ..runs import Task, resumable
from ..saving import FORMAT
from ..training.checkpoints import Checkpoints
from . import ProtoLM, measures
from .network import similarities
from .placing import pooled
from .states import States
from .sweep import EXPERIMENTS, Result, Variant
from .training import MEMORY_ADVICE, open_backbone, states_of, train_head

_RESULTS = "sweep.json"


def run_sweep(
    task: Task, variants: Sequence[Variant], seeds: Sequence[int], folder: Path, stage: Stage
) -> list[Result]:
    """Train each variant with each seed, skipping results that the folder has for this task.

    Return all of the folder's results, so that one sweep adds to another.
    """
    key = task.key()
    results = _read(folder / _RESULTS, key)
    done = {(result.experiment, result.value, result.seed) for result in results}
    remaining = [(v, s) for v in variants for s in seeds if (v.experiment, v.value, s) not in done]
    with resumable(folder, key) as checkpoints, report_out_of_memory(MEMORY_ADVICE):
        evaluator, measured = _VariantEvaluator(task, checkpoints), {}
        if remaining and not variants[0].settings.finetune:
            with stage("Encoding") as progress:
                evaluator.encode(variants[0].settings, progress)
        with stage("Sweeping") as progress:
            for number, (variant, seed) in enumerate(remaining):
                progress(
                    f"{variant.experiment} = {variant.value:g}, seed {seed}", number, len(remaining)
                )
                # Every experiment includes the study's own settings, which are trained only once.
                if (name := digest(variant.settings.model_dump(), seed)) not in measured:
                    measured[name] = evaluator.measure(variant.settings, seed)
                results.append(Result(variant.experiment, variant.value, seed, **measured[name]))
                _write(folder / _RESULTS, key, results)
    return sorted(results, key=lambda r: (EXPERIMENTS.index(r.experiment), r.value, r.seed))


def _read(path: Path, key: str) -> list[Result]:
    if not path.exists():
        return []
    try:
        saved = json.loads(path.read_text(encoding="utf-8"))
        if saved["key"] == key:
            return [Result(**result) for result in saved["results"]]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path}: is not a sweep's results. Choose another folder.") from None
    raise InputError(
        f"{path.parent}: has a sweep of other settings or data. Choose another folder."
    )


def _write(path: Path, key: str, results: Sequence[Result]) -> None:
    saved = {"format": FORMAT, "key": key, "results": [asdict(result) for result in results]}
    with writing_to(path.parent):
        (partial := path.with_suffix(".partial")).write_text(json.dumps(saved), encoding="utf-8")
        partial.replace(path)


class _VariantEvaluator:
    """An evaluator of variants. With a frozen backbone, it encodes the rows and items only once."""

    _train: States
    _items: States

    def __init__(self, task: Task, checkpoints: Path) -> None:
        self._task, self._checkpoints = task, checkpoints

    def encode(self, settings: ProtoLM, progress: Progress) -> None:
        if hasattr(self, "_train"):
            # These hold the last variant's backbone, which must go before the next is loaded.
            del self._train, self._items
        backbone, tokenizer = open_backbone(settings)
        self._train, self._items = (
            states_of(
                settings, backbone, tokenizer, rows, progress, Checkpoints(self._checkpoints / name)
            )
            for name, rows in [("train", self._task.train), ("items", self._task.items)]
        )

    def measure(self, settings: ProtoLM, seed: int) -> dict[str, Any]:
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
