"""Training a selector and its predictor."""

import math
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from ...data.examples import Example
from ...data.labels import Labels
from ...data.words import Texts
from ...errors import InputError
from ...progress import Progress
from ..hardware import device, report_out_of_memory
from ..tokens import Tokenizer
from ..training.checkpoints import Checkpoints
from ..training.loop import Schedule, fit
from .classifier import MrdClassifier, gru_network, pretrained_gru_network, transformer_network
from .embeddings import knows_most_words, pretrained_table
from .gru import word_tokenizer
from .network import MrdNetwork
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
    inputs = [examples[position].texts for position in fitting]
    network, tokenizer, default_epochs = _new_network(settings, inputs, len(labels), seed)
    steps = math.ceil(len(fitting) / settings.batch_size)
    epochs = settings.epochs or max(default_epochs, math.ceil(_MIN_STEPS / steps))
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


def _new_network(
    settings: "MRD", inputs: Sequence[Texts], classes: int, seed: int
) -> tuple[MrdNetwork, Tokenizer, int]:
    """Return an untrained network, its tokenizer and its default number of epochs."""
    torch.manual_seed(seed)
    if settings.is_pretrained:
        return *transformer_network(settings, settings.backbone, classes), _TRANSFORMER_EPOCHS
    if settings.has_pretrained_embeddings:
        source, is_default = settings.embeddings, settings.has_default_embeddings
        # A file that names no embeddings has always trained without a network.
        with suppress(InputError) if is_default else nullcontext():
            table = pretrained_table(source)
            network, tokenizer = pretrained_gru_network(settings, source, table, classes)
            # The default embeddings are English. They read other words in pieces, which many words
            # share, so a cause cannot be told from a shortcut.
            if not is_default or knows_most_words(tokenizer, inputs):
                return network, tokenizer, _PRETRAINED_EMBEDDING_EPOCHS
        torch.manual_seed(seed)
    return *gru_network(settings, word_tokenizer(inputs), classes), _GRU_EPOCHS
