"""Training a selector and its predictor."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from ...data.examples import Example
from ...data.labels import Labels
from ...progress import Progress
from ..hardware import device, report_out_of_memory
from ..training.checkpoints import Checkpoints
from ..training.loop import Schedule, fit
from .classifier import MrdClassifier, gru_network, pretrained_gru_network, transformer_network
from .embeddings import pretrained_table
from .gru import word_tokenizer
from .objectives import MutualInformation, RemainingDiscrepancy

if TYPE_CHECKING:
    from . import MRD

OBJECTIVES = {"mrd": RemainingDiscrepancy, "mmi": MutualInformation}
_GRU_EPOCHS = 10
_PRETRAINED_EMBEDDING_EPOCHS = 4
_TRANSFORMER_EPOCHS = 3
_MIN_STEPS = 400
# Until this many warm-up periods have passed, the selection is still too large, and its inflated
# discrepancy would make that epoch look best.
_SETTLED_AFTER_WARMUPS = 1.25


@report_out_of_memory("Lower model.batch_size or model.max_length")
def train_mrd(
    settings: "MRD",
    labels: Labels,
    examples: Sequence[Example],
    seed: int,
    progress: Progress,
    checkpoints: Path | None,
) -> MrdClassifier:
    progress("loading", 0, 1)
    fitting, validation = settings.split(examples, seed)
    torch.manual_seed(seed)
    if settings.is_pretrained:
        network, tokenizer = transformer_network(settings, settings.backbone, len(labels))
    elif settings.has_pretrained_embeddings:
        source = settings.embeddings
        table = pretrained_table(source)
        network, tokenizer = pretrained_gru_network(settings, source, table, len(labels))
    else:
        words = word_tokenizer(examples[position].texts for position in fitting)
        network, tokenizer = gru_network(settings, words, len(labels))
    steps = math.ceil(len(fitting) / settings.batch_size)
    epochs = settings.epochs or max(_default_epochs(settings), math.ceil(_MIN_STEPS / steps))
    warmup = min(settings.warmup_steps, epochs * steps // 2)
    network.to(device())
    learner = OBJECTIVES[settings.objective](network, tokenizer, examples, settings, warmup)
    schedule = Schedule(
        fitting,
        validation,
        lengths=tokenizer.lengths([example.texts for example in examples]),
        batch_size=settings.batch_size,
        epochs=epochs,
        patience=settings.patience,
        seed=seed,
        min_epochs=math.ceil(warmup * _SETTLED_AFTER_WARMUPS / steps),
    )
    history = fit(learner, schedule, Checkpoints(checkpoints), progress)
    model = MrdClassifier(network, tokenizer, labels)
    model.history = history
    return model


def _default_epochs(settings: "MRD") -> int:
    if settings.is_pretrained:
        return _TRANSFORMER_EPOCHS
    return _PRETRAINED_EMBEDDING_EPOCHS if settings.has_pretrained_embeddings else _GRU_EPOCHS
