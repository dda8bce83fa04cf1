"""The training step under each objective: MRD, and maximum mutual information (MMI)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch.nn.functional import cross_entropy

from ...data.examples import Example
from ..hardware import Precision
from ..tokens import Tokenizer
from ..training.loop import Learner
from .network import (
    MrdNetwork,
    Predictor,
    Selector,
    WordBatch,
    contiguity_penalty,
    divergence,
    sparsity_penalty,
)

if TYPE_CHECKING:
    from . import MRD

_INITIAL_SPARSITY = 0.5
# A generator that learns faster than the predictor commits to the shortcut feature, which is
# learned first.
_GENERATOR_RATE_FACTOR = 0.3


class _Rationalizer(Learner):
    module: MrdNetwork

    def __init__(
        self,
        network: MrdNetwork,
        tokenizer: Tokenizer,
        examples: Sequence[Example],
        settings: "MRD",
        warmup_steps: int,
    ) -> None:
        self.module, self._tokenizer, self._settings = network, tokenizer, settings
        self._examples, self._warmup_steps = examples, warmup_steps
        self._alignments = [tokenizer.align(example.texts) for example in examples]
        self._device = network.selector.head.weight.device
        self.precision = Precision(
            self._device, mixed=settings.mixed_precision and settings.is_pretrained
        )
        self.rates = "model.learning_rate"
        if settings.is_pretrained and settings.finetune:
            self.rates += " or model.backbone_learning_rate"
        self.generator_optimiser = self._adam(network.selector, _GENERATOR_RATE_FACTOR)
        self.optimisers = [self.generator_optimiser, self._adam(network.predictor, 1)]

    def _adam(self, part: Selector | Predictor, rate_factor: float) -> torch.optim.Adam:
        settings = self._settings
        rate = settings.backbone_learning_rate if settings.is_pretrained else settings.learning_rate
        groups: list[dict[str, Any]] = [
            {"params": part.head.parameters(), "lr": settings.learning_rate * rate_factor},
            {"params": [p for p in part.backbone.parameters() if p.requires_grad]},
        ]
        return torch.optim.Adam(groups, rate * rate_factor, fused=True)

    def batch(self, positions: list[int]) -> tuple[WordBatch, torch.Tensor]:
        examples = [self._examples[position] for position in positions]
        tokens = self._tokenizer.batch([example.texts for example in examples], self._device)
        labels = torch.tensor([example.label for example in examples], device=self._device)
        return WordBatch.of(tokens, [self._alignments[position] for position in positions]), labels

    def penalties(self, batch: WordBatch, selection: torch.Tensor) -> torch.Tensor:
        """Return the weighted sum of the sparsity and contiguity penalties.

        During warm-up, the sparsity target falls from a half and the weights rise from zero. The
        prediction changes only once all of a cause is removed, which a small random selection
        seldom does. Full weights would drown out that weak early signal.
        """
        settings, warmup_fraction = self._settings, 1.0
        if self.module.training and self.steps_done < self._warmup_steps:
            warmup_fraction = self.steps_done / self._warmup_steps
        target = settings.sparsity * warmup_fraction + _INITIAL_SPARSITY * (1 - warmup_fraction)
        sparsity = settings.sparsity_weight * sparsity_penalty(selection, batch.read, target)
        contiguity = settings.contiguity_weight * contiguity_penalty(selection, batch.read)
        return (sparsity + contiguity) * min(1, 2 * warmup_fraction)

    def _figures(
        self, batch: WordBatch, selection: torch.Tensor, labels: torch.Tensor, logits: torch.Tensor
    ) -> dict[str, float]:
        return {
            "accuracy": (logits.argmax(1) == labels).float().mean().item(),
            "selected": (selection.sum() / batch.read.sum().clamp(min=1)).item(),
        }


class RemainingDiscrepancy(_Rationalizer):
    def step(self, positions: list[int]) -> None:
        batch, labels = self.batch(positions)
        self.predictor_phase(batch, labels)
        self.generator_phase(batch)

    def predictor_phase(self, batch: WordBatch, labels: torch.Tensor) -> None:
        """Train the predictor on the complement and the full text.

        In this phase the generator's only gradient comes from the penalties.
        """
        with self.module.backbones_in(self.precision):
            selection = self.module.selector(batch)
            complement = self.module.on_complement(batch, selection.detach())
            full = self.module(batch.tokens)
        loss = cross_entropy(complement, labels) + cross_entropy(full, labels)
        self.descend(loss + self.penalties(batch, selection), *self.optimisers)

    def generator_phase(self, batch: WordBatch) -> None:
        """Update only the generator, on a new selection, to increase the discrepancy."""
        with self.module.backbones_in(self.precision):
            selection = self.module.selector(batch)
            complement = self.module.on_complement(batch, selection)
            with torch.no_grad():
                full = self.module(batch.tokens)
        loss = self.penalties(batch, selection) - self.discrepancy(full, complement)
        self.descend(loss, self.generator_optimiser)

    def discrepancy(self, full: torch.Tensor, complement: torch.Tensor) -> torch.Tensor:
        if self._settings.divergence == "full_to_complement":
            return divergence(full, complement)
        return divergence(complement, full)

    @torch.no_grad()
    def validate(self, positions: list[int]) -> dict[str, float]:
        batch, labels = self.batch(positions)
        selection = self.module.selector(batch)
        full, complement = self.module(batch.tokens), self.module.on_complement(batch, selection)
        discrepancy = self.discrepancy(full, complement)
        loss = cross_entropy(full, labels) + self.penalties(batch, selection) - discrepancy
        figures = self._figures(batch, selection, labels, full)
        return {"loss": loss.item(), **figures, "discrepancy": discrepancy.item()}


class MutualInformation(_Rationalizer):
    """The MMI objective of Lei et al.

    2016: jointly learn to predict the label from the highlight.
    """

    def step(self, positions: list[int]) -> None:
        batch, labels = self.batch(positions)
        with self.module.backbones_in(self.precision):
            selection = self.module.selector(batch)
            highlight = self.module.on_highlight(batch, selection)
        loss = cross_entropy(highlight, labels) + self.penalties(batch, selection)
        self.descend(loss, *self.optimisers)

    @torch.no_grad()
    def validate(self, positions: list[int]) -> dict[str, float]:
        batch, labels = self.batch(positions)
        selection = self.module.selector(batch)
        highlight = self.module.on_highlight(batch, selection)
        loss = cross_entropy(highlight, labels) + self.penalties(batch, selection)
        return {"loss": loss.item(), **self._figures(batch, selection, labels, highlight)}
