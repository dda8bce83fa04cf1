"""Training Proto-lm in two stages: first the encodings, then the prototypes among them."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch.nn import functional

from ...data.examples import Example
from ...data.labels import Labels
from ...progress import Progress
from ..base import Prototype
from ..hardware import Precision, device, report_out_of_memory
from ..hub import load_encoder, load_tokenizer
from ..tokens import Tokenizer
from ..training.checkpoints import Checkpoints
from ..training.loop import Schedule, fit
from .classifier import ProtoLMClassifier
from .learners import EncodingLearner, PrototypeLearner
from .network import ProtoNetwork, PrototypeHead
from .placing import (
    class_directions,
    distinct_by_class,
    initialise_prototypes,
    mean_state,
    most_confident_texts,
    pooled,
    project,
)
from .states import CachedStates, LiveStates, States, require_finite

if TYPE_CHECKING:
    from . import ProtoLM

MEMORY_ADVICE = "Lower model.batch_size or model.max_length, turn model.finetune off"
_FINE_TUNING_EPOCHS = 3
_FROZEN_EPOCHS = 5
_MIN_FROZEN_STEPS = 500
_SETTLING_BATCH = 32


class TrainedHead(NamedTuple):
    head: PrototypeHead
    named_by: list[int]
    """The position of the example that each prototype projects onto."""
    history: list[dict[str, float]]
    validation_accuracy: float | None
    starting_means: torch.Tensor
    """Each example's mean state before any training."""


@report_out_of_memory(MEMORY_ADVICE)
def train_protolm(
    settings: "ProtoLM",
    labels: Labels,
    examples: Sequence[Example],
    seed: int,
    progress: Progress,
    folder: Path | None,
) -> ProtoLMClassifier:
    settings.check(labels, examples)
    checkpoints = Checkpoints(folder)
    progress("loading", 0, 1)
    backbone, tokenizer = open_backbone(settings)
    states = states_of(settings, backbone, tokenizer, examples, progress, checkpoints)
    trained = train_head(settings, labels, examples, states, seed, progress, checkpoints)
    model = ProtoLMClassifier(ProtoNetwork(backbone, trained.head), tokenizer, labels)
    model.history, model.starting_means = trained.history, trained.starting_means
    names = [examples[position] for position in trained.named_by]
    attentions = model.attentions(
        [e.texts for e in names], lambda _, done, total: progress("naming prototypes", done, total)
    )
    model.prototypes = [
        Prototype(e.label, e.row, e.texts, its) for e, its in zip(names, attentions, strict=True)
    ]
    return model


def open_backbone(settings: "ProtoLM") -> tuple[Any, Tokenizer]:
    backbone = load_encoder(settings.backbone).to(device())
    return backbone, load_tokenizer(settings.backbone, backbone, settings.max_length)


def states_of(
    settings: "ProtoLM",
    backbone: Any,
    tokenizer: Tokenizer,
    examples: Sequence[Example],
    progress: Progress,
    checkpoints: Checkpoints,
) -> States:
    precision = Precision(backbone.device, mixed=settings.mixed_precision)
    if settings.finetune:
        return LiveStates(backbone, tokenizer, examples, precision, settings.reads_middle)
    return CachedStates(
        backbone, tokenizer, examples, progress, checkpoints, precision, settings.reads_middle
    )


def train_head(
    settings: "ProtoLM",
    labels: Labels,
    examples: Sequence[Example],
    states: States,
    seed: int,
    progress: Progress,
    checkpoints: Checkpoints,
) -> TrainedHead:
    """Train a new head on these states, and their backbone too if they are `LiveStates`."""
    per_class = settings.per_class(labels, examples)
    fitting, validation = settings.split(examples, seed, keep=per_class)
    targets = torch.tensor([example.label for example in examples])

    torch.manual_seed(seed)
    means = require_finite(pooled(states, mean_state, settings.batch_size, progress))
    width = means.shape[1] // (2 if settings.reads_middle else 1)
    head = PrototypeHead(width, len(labels), per_class, reads_middle=settings.reads_middle)
    head.centre_on(means[fitting].mean(0))
    means = means[:, :width]
    encodings = functional.normalize(means - head.centre, dim=-1)
    by_class = distinct_by_class(examples, fitting)
    initialise_prototypes(head, encodings, by_class, seed)
    if settings.stretch:
        head.stretch.data.copy_(class_directions(encodings[fitting], targets[fitting]))
    head.to(device())

    epochs = settings.epochs or _default_epochs(settings, len(fitting))
    schedule = Schedule(
        fitting, validation, states.lengths, settings.batch_size, epochs, settings.patience, seed
    )
    precision = Precision(device(), mixed=settings.mixed_precision and settings.finetune)
    history = fit(
        EncodingLearner(head, states, targets, settings, precision), schedule, checkpoints, progress
    )

    encodings = pooled(states, head.encode, settings.batch_size, progress)
    settling = PrototypeLearner(head, encodings, targets, settings)
    if steps := settings.settling_steps:
        initialise_prototypes(
            head, encodings, most_confident_texts(head, encodings, by_class), seed
        )
        rng = random.Random(seed)
        for step in range(1, steps + 1):
            settling.step(rng.choices(fitting, k=_SETTLING_BATCH))
            progress("settling the prototypes", step, steps)
    accuracy = settling.validate(validation)["accuracy"] if validation else None
    return TrainedHead(head, project(head, encodings, targets), history, accuracy, means)


def _default_epochs(settings: "ProtoLM", rows: int) -> int:
    if settings.finetune:
        return _FINE_TUNING_EPOCHS
    steps = math.ceil(rows / settings.batch_size)
    return max(_FROZEN_EPOCHS, math.ceil(_MIN_FROZEN_STEPS / steps))
