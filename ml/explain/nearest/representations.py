"""A network's own representation of a text: the vector from which its last layer decides."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from ...data.words import Texts
from ...models.base import Classifier, HasPrototypes
from ...models.tokens import Batch
from ...models.transformer import TransformerClassifier
from ...progress import Progress


def representations(model: Classifier, inputs: Sequence[Texts], progress: Progress) -> np.ndarray:
    """Return a row for each input: its distances to any prototypes, or the last layer's input."""
    if isinstance(model, HasPrototypes):
        return model.distances(inputs, progress)
    transformer = cast(TransformerClassifier, model)
    network, latest = transformer.optimized_network, list[torch.Tensor]()

    def remember(module: nn.Module, args: tuple[Any, ...]) -> None:
        latest[:] = args[:1]

    def last_layers_input(positions: list[int], batch: Batch) -> torch.Tensor:
        network(batch)
        (states,) = latest
        if states.ndim == 2:
            return states.float()
        # A decoder's head scores every token, and the model reads the score of the last.
        last = batch.inputs["attention_mask"].sum(1) - 1
        return states.take_along_dim(last.clamp(min=0)[:, None, None], 1)[:, 0].float()

    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, nn.Linear):
                hooks.enter_context(module.register_forward_pre_hook(remember))
        return np.array(transformer.in_batches(last_layers_input, inputs, progress))
