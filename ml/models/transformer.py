"""What all classifiers on a Hugging Face backbone share."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from torch import nn

from ..data.labels import Labels
from ..data.words import Texts
from ..progress import Progress, silent
from .base import OF_A_TRANSFORMER, Classifier
from .hardware import device, fitting_in_memory
from .tokens import Batch, Tokenizer


class TransformerClassifier(Classifier):
    """A tokenizer and a network. The network takes a Batch and has a `backbone`."""

    abilities = OF_A_TRANSFORMER

    def __init__(self, network: Any, tokenizer: Tokenizer, labels: Labels) -> None:
        self.device = device()
        with fitting_in_memory("Choose a smaller backbone"):
            self.network = network.to(self.device).eval().requires_grad_(False)
        self.tokenizer = tokenizer
        self.labels = labels

    def predict(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        return self._run(lambda batch: self.network(batch).double().softmax(-1), inputs, progress)

    def words_read(self, texts: Texts) -> np.ndarray:
        return self.tokenizer.align(texts).read

    def embed(self, token_ids: torch.Tensor) -> torch.Tensor:
        """Word embeddings alone, before positions and segments are added."""
        return self.network.backbone.get_input_embeddings()(token_ids)

    def log_odds(self, embeddings: torch.Tensor, batch: Batch, target: int) -> torch.Tensor:
        """The log-odds of a class, with each row of `embeddings` standing in for one input's.

        The model still gets the token ids, so positions, segments and masks are its own.
        """
        batch = batch.repeated(len(embeddings))

        def substitute(module: nn.Module, args: Any, output: torch.Tensor) -> torch.Tensor:
            if torch.equal(args[0], batch.inputs["input_ids"]):
                return embeddings
            # An encoder-decoder also feeds the text to its decoder, one place to the right.
            return torch.cat([output[:, :1], embeddings[:, :-1]], dim=1)

        table = self.network.backbone.get_input_embeddings().weight
        with ExitStack() as hooks:
            for module in self.network.modules():
                if isinstance(module, nn.Embedding) and module.weight is table:
                    hooks.enter_context(module.register_forward_hook(substitute))
            logits = self.network(batch)
        others = [index for index in range(logits.shape[1]) if index != target]
        return logits[:, target] - logits[:, others].logsumexp(-1)

    @torch.no_grad()
    @fitting_in_memory()
    def _run(
        self, function: Callable[[Batch], torch.Tensor], inputs: Sequence[Texts], progress: Progress
    ) -> np.ndarray:
        rows: dict[int, np.ndarray] = {}
        for positions, batch in self.tokenizer.batches(inputs, self.device):
            rows.update(zip(positions, function(batch).cpu().numpy(), strict=True))
            progress("predicting", len(rows), len(inputs))
        return np.array([rows[position] for position in range(len(inputs))])
