"""The base class of all classifiers on a Hugging Face backbone."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import nn

from ..data.labels import Labels
from ..data.words import Texts, Word, mask_words
from ..hashing import digest
from ..progress import Progress, silent
from . import hardware
from .base import TRANSFORMER_ABILITIES, Classifier
from .fast import copies
from .fast.encoder import LeanEncoder
from .hardware import report_out_of_memory
from .tokens import Batch, Tokenizer

BatchFunction = Callable[[list[int], Batch], torch.Tensor]
"""A function that takes the inputs' positions and their batch, and returns a row for each."""

_UNHASHED_CONFIG_KEYS = {"architectures", "dtype", "id2label", "label2id", "transformers_version"}


class TransformerClassifier(Classifier):
    """A classifier made of a tokenizer and a network, which takes a Batch and has a `backbone`."""

    abilities = TRANSFORMER_ABILITIES

    def __init__(self, network: Any, tokenizer: Tokenizer, labels: Labels) -> None:
        self.device = hardware.device()
        with report_out_of_memory("Choose a smaller backbone"):
            self.network = network.to(self.device).eval().requires_grad_(False)
        self.tokenizer = tokenizer
        self.labels = labels
        self._max_batch_tokens: dict[bool, int] = {}
        """The token limit of a batch, with and without gradients, set once memory has run out."""

    @cached_property
    def hash(self) -> str:
        weights = hashlib.sha256()
        for name, weight in sorted(self.network.state_dict().items()):
            # BERT's pooler is randomly initialised if a checkpoint lacks it, and then it is never
            # run.
            if "pooler" not in name or getattr(self.network, "reads_first_token", False):
                weights.update(weight.cpu().contiguous().numpy().data)
        config = self.network.backbone.config
        shape = config.to_diff_dict() if hasattr(config, "to_diff_dict") else vars(config)
        shape = {
            k: str(v) for k, v in shape.items() if k not in _UNHASHED_CONFIG_KEYS and k[0] != "_"
        }
        return digest(weights.hexdigest(), shape, self.tokenizer.identity(), self.identity())

    def identity(self) -> object:
        """Return whatever else determines the outputs and explanations, as JSON values."""
        return None

    def predict(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        return self._run(
            lambda batch: _probabilities(self.optimized_network(batch)), inputs, progress
        )

    @property
    def half_precision_dtype(self) -> str | None:
        return None if self._half_precision_network is None else hardware.fastest_dtype(self.device)

    def predict_half_precision(
        self, inputs: Sequence[Texts], progress: Progress = silent
    ) -> np.ndarray:
        network = self._half_precision_network or self.optimized_network
        return self._run(lambda batch: _probabilities(network(batch)), inputs, progress)

    def words_read(self, texts: Texts) -> np.ndarray:
        return self.tokenizer.align(texts).read

    def with_unknown_words(
        self, texts: Texts, words: Sequence[Word], hidden: Collection[int]
    ) -> Texts:
        if (token := self.tokenizer.unknown_token) is None:
            return super().with_unknown_words(texts, words, hidden)
        # RoBERTa would read the space before a special token as a token of its own.
        return mask_words(texts, words, hidden, token, with_space=True)

    @cached_property
    def optimized_network(self) -> Any:
        """Return the optimized copy of the network, which is used for inference."""
        with report_out_of_memory():
            return copies.optimized_copy(self.network, self.tokenizer, self.device)

    def embed(self, token_ids: torch.Tensor) -> torch.Tensor:
        """Return the word embeddings alone, before positions and segments are added."""
        return self.network.backbone.get_input_embeddings()(token_ids)

    def log_odds(
        self, embeddings: torch.Tensor, batch: Batch, targets: Sequence[int]
    ) -> torch.Tensor:
        """Return the log-odds of each input's target, with `embeddings` as its word embeddings.

        The model still gets the token ids, so it computes its own positions, segments and masks.
        """
        ids = batch.inputs["input_ids"]

        def substitute(module: nn.Module, args: Any, output: torch.Tensor) -> torch.Tensor:
            if torch.equal(args[0][:, : ids.shape[1]], ids):
                # Longformer and BigBird add padding of their own.
                return torch.cat([embeddings, output[:, ids.shape[1] :]], dim=1)
            if torch.equal(args[0].T, ids):
                # XLNet puts positions first.
                return embeddings.transpose(0, 1)
            # An encoder-decoder also feeds the text to its decoder, one place to the right.
            return torch.cat([output[:, :1], embeddings[:, :-1]], dim=1)

        table = self.network.backbone.get_input_embeddings().weight
        with ExitStack() as hooks:
            for module in self.optimized_network.modules():
                if getattr(module, "weight", None) is table and not isinstance(module, nn.Linear):
                    hooks.enter_context(module.register_forward_hook(substitute))
            logits = self.optimized_network(batch)
        chosen = nn.functional.one_hot(torch.tensor(targets), logits.shape[1]).bool()
        chosen = chosen.to(logits.device)
        return logits[chosen] - logits.masked_fill(chosen, -torch.inf).logsumexp(-1)

    def in_batches(
        self,
        function: BatchFunction,
        inputs: Sequence[Texts],
        progress: Progress = silent,
        *,
        gradients: bool = False,
    ) -> list[np.ndarray]:
        """Return a row of `function` for each input, using batches of similar token counts."""
        rows: dict[int, np.ndarray] = {}
        with report_out_of_memory(), torch.set_grad_enabled(gradients):
            for positions, batch in self.tokenizer.batches(inputs, self.device, self._padding):
                rows.update(self._run_within_memory(function, positions, batch, gradients))
                progress("predicting", len(rows), len(inputs))
        return [rows[position] for position in range(len(inputs))]

    @cached_property
    def _half_precision_network(self) -> Any:
        kind = hardware.fastest_dtype(self.device)
        return kind and copies.half_precision_copy(
            self.optimized_network, self.tokenizer, self.device, kind
        )

    @cached_property
    def _padding(self) -> float:
        if any(isinstance(module, LeanEncoder) for module in self.optimized_network.modules()):
            return 1
        # More padding than this would cost as much as starting another batch.
        return 0.04 * copies.ignores_padding(self.network, self.tokenizer, self.device)

    def _run_within_memory(
        self, function: BatchFunction, positions: list[int], batch: Batch, gradients: bool
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Run a batch whole, or in parts that are halved until they fit in memory."""
        start, width = 0, max(1, batch.text_mask.shape[1])
        while start < len(positions):
            size = max(1, self._max_batch_tokens.get(gradients, len(positions) * width) // width)
            part = slice(start, start + size)
            try:
                rows = function(positions[part], batch.part(part)).detach().cpu().numpy()
            except torch.OutOfMemoryError:
                if len(positions[part]) == 1:
                    raise
                self._max_batch_tokens[gradients] = len(positions[part]) * width // 2
                continue
            yield from zip(positions[part], rows, strict=True)
            start += size

    def _run(
        self, function: Callable[[Batch], torch.Tensor], inputs: Sequence[Texts], progress: Progress
    ) -> np.ndarray:
        return np.array(self.in_batches(lambda _, batch: function(batch), inputs, progress))


def _probabilities(logits: torch.Tensor) -> torch.Tensor:
    """Return the softmax in float64, on the CPU, since Apple's GPUs have no float64."""
    return logits.cpu().double().softmax(-1)
