"""The selector, the predictor, and the penalties on a selection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ..hardware import Precision
from ..tokens import Alignment, Batch


@dataclass(frozen=True)
class WordBatch:
    """A batch of tokens, with the words that they make up."""

    tokens: Batch
    shares: torch.Tensor
    """The fraction of each token that belongs to each word, shaped (inputs, words, tokens)."""
    read: torch.Tensor
    """A mask shaped (inputs, words): 1 at words with a token, 0 at padding and beyond the limit."""

    @classmethod
    def of(cls, tokens: Batch, alignments: Sequence[Alignment]) -> "WordBatch":
        entries = [(row, *entry) for row, a in enumerate(alignments) for entry in a.shares]
        words = 1 + max((word for _, word, _, _ in entries), default=0)
        shares = torch.zeros(len(alignments), words, tokens.text_mask.shape[1])
        if entries:
            *places, parts = zip(*entries, strict=True)
            shares[tuple(map(torch.tensor, places))] = torch.tensor(parts)
        shares = shares.to(tokens.text_mask.device)
        return cls(tokens, shares, shares.any(-1).float())

    def tokens_kept(self, words_kept: torch.Tensor) -> torch.Tensor:
        """Convert a mask over words to a mask over tokens. Special tokens are in no word."""
        return (words_kept.unsqueeze(1) @ self.shares).squeeze(1)


class _Reader(nn.Module):
    def __init__(self, backbone: Any, outputs: int, dropout: float) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = nn.Linear(backbone.config.hidden_size, outputs)
        self._dropout = dropout
        self.autocast: Callable[[], AbstractContextManager[Any]] = nullcontext
        """The context in which the backbone runs. The head is outside it, and stays in 32 bits."""

    def states(self, batch: Batch, kept: torch.Tensor | None = None) -> torch.Tensor:
        """Return the hidden states with only the `kept` tokens present.

        Words are removed by zeroing embeddings, since an attention mask passes no gradient.
        """
        inputs = dict(batch.inputs)
        embeddings = self.backbone.get_input_embeddings()(inputs.pop("input_ids"))
        if self.training and self._dropout:
            # A text loses the same dimensions at every position.
            ones = torch.ones_like(embeddings[:, :1])
            embeddings = embeddings * functional.dropout(ones, self._dropout)
        if kept is not None:
            embeddings = embeddings * torch.where(batch.text_mask, kept, 1).unsqueeze(-1)
        backbone = self.backbone
        encoder = backbone.get_encoder() if backbone.config.is_encoder_decoder else backbone
        with self.autocast():
            states = encoder(inputs_embeds=embeddings, **inputs).last_hidden_state
        return states.float()


class Selector(_Reader):
    def __init__(self, backbone: Any, dropout: float = 0) -> None:
        super().__init__(backbone, 2, dropout)
        # With a zero bias, the selector starts by sampling half of the words.
        self.head.bias.data.zero_()

    def logits(self, batch: WordBatch) -> torch.Tensor:
        weights = functional.normalize(batch.shares, p=1, dim=-1)
        return weights @ self.head(self.states(batch.tokens))

    def forward(self, batch: WordBatch) -> torch.Tensor:
        """Return 1 at each selected word.

        The selection is a hard Gumbel sample in training, and otherwise the likeliest words.
        """
        logits = self.logits(batch)
        if not self.training:
            return likeliest(logits[..., 1] - logits[..., 0], batch.read)
        soft = functional.gumbel_softmax(logits)
        # The straight-through estimator gives the hard values with the soft sample's gradient.
        return (soft.argmax(-1) + (soft[..., 1] - soft[..., 1].detach())) * batch.read


def likeliest(log_odds: torch.Tensor, read: torch.Tensor) -> torch.Tensor:
    """Select the likeliest words, as many as a sample would contain on average.

    A threshold would select nothing for as long as no word's probability is over a half.
    """
    log_odds = log_odds.masked_fill(read == 0, -torch.inf)
    ranks = log_odds.argsort(dim=1, descending=True, stable=True).argsort(1)
    return (ranks < log_odds.sigmoid().sum(1, keepdim=True).round()).float()


class Predictor(_Reader):
    def __init__(
        self, backbone: Any, classes: int, dropout: float = 0, *, pools_removed: bool = False
    ) -> None:
        super().__init__(backbone, classes, dropout)
        self._pools_removed = pools_removed

    def pooled(self, batch: Batch, kept: torch.Tensor | None = None) -> torch.Tensor:
        """Return the mean state of the text's tokens, or of the kept ones alone.

        A state also carries the words before and after it. So if the mean leaves out removed
        tokens, the selector is rewarded for removing a cause's neighbours.
        """
        weights = batch.text_mask.float() if kept is None or self._pools_removed else kept
        total = (self.states(batch, kept) * weights.unsqueeze(-1)).sum(1)
        return total / weights.sum(1, keepdim=True).clamp(min=1)

    def forward(self, batch: Batch, kept: torch.Tensor | None = None) -> torch.Tensor:
        return self.head(self.pooled(batch, kept))


class MrdNetwork(nn.Module):
    def __init__(self, selector: Selector, predictor: Predictor) -> None:
        super().__init__()
        self.selector = selector
        self.predictor = predictor

    @property
    def backbone(self) -> Any:
        return self.predictor.backbone

    @contextmanager
    def backbones_in(self, precision: Precision) -> Iterator[None]:
        """Run the backbones, and nothing else, in mixed precision."""
        self.selector.autocast = self.predictor.autocast = precision.autocast
        try:
            yield
        finally:
            self.selector.autocast = self.predictor.autocast = nullcontext

    def forward(self, batch: Batch) -> torch.Tensor:
        """Return the predictor's logits on the full text."""
        return self.predictor(batch)

    def on_complement(self, batch: WordBatch, selection: torch.Tensor) -> torch.Tensor:
        return self.predictor(batch.tokens, batch.tokens_kept(1 - selection))

    def on_highlight(self, batch: WordBatch, selection: torch.Tensor) -> torch.Tensor:
        return self.predictor(batch.tokens, batch.tokens_kept(selection))


def sparsity_penalty(selection: torch.Tensor, read: torch.Tensor, target: float) -> torch.Tensor:
    """Return Ωs, the mean distance of each text's share of selected words from the target."""
    return (selection.sum(1) / read.sum(1).clamp(min=1) - target).abs().mean()


def contiguity_penalty(selection: torch.Tensor, read: torch.Tensor) -> torch.Tensor:
    """Return Ωc, the share of adjacent word pairs in which only one word is selected."""
    neighbours = read[:, 1:] * read[:, :-1]
    return (selection.diff().abs() * neighbours).sum() / neighbours.sum().clamp(min=1)


def divergence(p_logits: torch.Tensor, q_logits: torch.Tensor) -> torch.Tensor:
    """Return KL(p ‖ q), averaged over the batch."""
    p, q = p_logits.log_softmax(-1), q_logits.log_softmax(-1)
    return functional.kl_div(q, p, reduction="batchmean", log_target=True)
