"""The layers and the loss: equations 1 to 6 of the paper."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from ..tokens import Batch

EPSILON = 0.1
_ATTENTION_WIDTH = 128


class Reading(NamedTuple):
    """What the head makes of a batch."""

    attention: torch.Tensor
    """α: inputs by tokens."""
    squared_distances: torch.Tensor
    """‖S − p‖²: inputs by prototypes."""
    logits: torch.Tensor


class PrototypeHead(nn.Module):
    centre: torch.Tensor
    prototype_labels: torch.Tensor

    def __init__(self, width: int, classes: int, per_class: int) -> None:
        super().__init__()
        self.per_class = per_class
        self.psi = nn.Linear(width, _ATTENTION_WIDTH)
        # Attention starts even, so the first encodings are the means that prototypes start from.
        self.w_nu = nn.Parameter(torch.zeros(_ATTENTION_WIDTH))
        self.prototypes = nn.Parameter(torch.randn(classes * per_class, width))
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("prototype_labels", torch.arange(classes).repeat_interleave(per_class))
        own = functional.one_hot(self.prototype_labels, classes).bool()
        self.w_h = nn.Parameter(torch.where(own, 1.0, -0.5))

    def attend(self, states: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Equations 1 and 2: α, and S scaled to unit length, which bounds equation 5."""
        states = states - self.centre
        nu = torch.tanh(self.psi(states)) @ self.w_nu
        alpha = nu.masked_fill(~mask, -torch.inf).softmax(-1)
        return alpha, functional.normalize((alpha.unsqueeze(-1) * states).sum(1), dim=-1)

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> Reading:
        alpha, encodings = self.attend(states, mask)
        prototypes = functional.normalize(self.prototypes, dim=-1)
        # Between unit vectors, ‖S − p‖² = 2 − 2 S·p. The floor keeps the root's slope finite.
        squared = (2 - 2 * encodings @ prototypes.T).clamp(min=1e-6)
        similarities = 1 / (squared.sqrt() + EPSILON)
        # Equation 3. Without the division, a hundred similarities saturate the softmax at once.
        return Reading(alpha, squared, similarities @ self.w_h / self.per_class)

    def loss(
        self, reading: Reading, labels: torch.Tensor, k: int, lambdas: Sequence[float]
    ) -> torch.Tensor:
        """Equations 4 to 6, averaged over the batch."""
        own = self.prototype_labels == labels.unsqueeze(1)
        squared = reading.squared_distances
        cohesion = squared.masked_fill(~own, -torch.inf).topk(k).values.mean()
        separation = -squared.masked_fill(own, torch.inf).topk(k, largest=False).values.mean()
        cross_entropy = functional.cross_entropy(reading.logits, labels)
        return lambdas[0] * cross_entropy + lambdas[1] * cohesion + lambdas[2] * separation


def token_states(backbone: Any, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """h for each token, and a mask of the tokens that may be attended."""
    encoder = backbone.get_encoder() if backbone.config.is_encoder_decoder else backbone
    # A text of which the tokenizer keeps nothing has only its special tokens to attend.
    is_blank = ~batch.text_mask.any(1, keepdim=True)
    mask = batch.text_mask | (is_blank & batch.inputs["attention_mask"].bool())
    return encoder(**batch.inputs).last_hidden_state, mask


class ProtoNetwork(nn.Module):
    def __init__(self, backbone: Any, head: PrototypeHead) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head

    def read(self, batch: Batch) -> Reading:
        return self.head(*token_states(self.backbone, batch))

    def forward(self, batch: Batch) -> torch.Tensor:
        return self.read(batch).logits
