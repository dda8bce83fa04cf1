"""The layers and the loss: equations 1 to 6 of the paper."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from ..fast.encoder import states_of_layers
from ..tokens import Batch

EPSILON = 0.1
_ATTENTION_WIDTH = 128
_MIDDLE_DEPTH = 2 / 3


class HeadOutput(NamedTuple):
    """The prototype head's output for a batch."""

    attention: torch.Tensor
    """The attention weights α, shaped (inputs, tokens)."""
    squared_distances: torch.Tensor
    """The squared distances ‖S − p‖², shaped (inputs, prototypes)."""
    logits: torch.Tensor


class PrototypeHead(nn.Module):
    """The layers above the backbone. Its methods take states as `token_states` returns them."""

    centre: torch.Tensor
    middle_centre: torch.Tensor | None
    prototype_labels: torch.Tensor

    def __init__(
        self, width: int, classes: int, per_class: int, *, reads_middle: bool = False
    ) -> None:
        super().__init__()
        self.width, self.per_class, self.reads_middle = width, per_class, reads_middle
        self.psi = nn.Linear(width, _ATTENTION_WIDTH)
        # Attention starts uniform, so the first encodings are the means that prototypes start from.
        self.w_nu = nn.Parameter(torch.zeros(_ATTENTION_WIDTH))
        self.prototypes = nn.Parameter(torch.empty(classes * per_class, width))
        self.stretch = nn.Parameter(torch.zeros(width, classes))
        self.w_h = nn.Parameter(torch.empty(classes * per_class, classes))
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("middle_centre", torch.zeros(width) if reads_middle else None)
        self.register_buffer("prototype_labels", torch.arange(classes).repeat_interleave(per_class))
        self.start_from(torch.randn(classes * per_class, width))

    @torch.no_grad()
    def start_from(self, prototypes: torch.Tensor) -> None:
        """Set the prototypes, with positive weights for their own class and negative for others."""
        self.prototypes.copy_(prototypes)
        self.w_h.copy_(torch.where(functional.one_hot(self.prototype_labels).bool(), 1.0, -0.5))

    @torch.no_grad()
    def centre_on(self, mean: torch.Tensor) -> None:
        self.centre.copy_(mean[: self.width])
        if self.middle_centre is not None:
            self.middle_centre.copy_(mean[self.width :])

    def attended_states(self, states: torch.Tensor) -> torch.Tensor:
        """Return the centred states of the layer that attention reads."""
        centre = self.centre if self.middle_centre is None else self.middle_centre
        return states[..., -self.width :] - centre

    def attention(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Return the attention weights α of equations 1 and 2."""
        nu = torch.tanh(self.psi(self.attended_states(states))) @ self.w_nu
        return nu.masked_fill(~mask, -torch.inf).softmax(-1)

    def encodings(self, states: torch.Tensor, alpha: torch.Tensor) -> torch.Tensor:
        """Return S of equation 2, centred and scaled to unit length, which bounds equation 5."""
        pooled = weighted_sum(states[..., : self.width], alpha)
        return functional.normalize(pooled - self.centre, dim=-1)

    def encode(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.encodings(states, self.attention(states, mask))

    def stretched(self, vectors: torch.Tensor, *, detached: bool = False) -> torch.Tensor:
        """Return unit vectors with extra weight on the directions that tell classes apart."""
        stretch = self.stretch.detach() if detached else self.stretch
        return functional.normalize(torch.cat([vectors, vectors @ stretch], dim=-1), dim=-1)

    def squared_distances(self, encodings: torch.Tensor, *, detached: bool = False) -> torch.Tensor:
        """Return the squared distance from each encoding to each prototype.

        With `detached`, no gradient reaches the stretch.
        """
        encodings = self.stretched(encodings, detached=detached)
        prototypes = self.stretched(self.prototypes, detached=detached)
        # Between unit vectors, ‖S − p‖² = 2 − 2 S·p. The floor keeps the root's slope finite.
        return (2 - 2 * encodings @ prototypes.T).clamp(min=1e-6)

    def logits(self, squared_distances: torch.Tensor) -> torch.Tensor:
        # This is equation 3. Without the division, a hundred similarities saturate the softmax at
        # once.
        return similarities(squared_distances) @ self.w_h / self.per_class

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> HeadOutput:
        alpha = self.attention(states, mask)
        squared = self.squared_distances(self.encodings(states, alpha))
        return HeadOutput(alpha, squared, self.logits(squared))

    def loss(
        self,
        logits: torch.Tensor,
        squared_distances: torch.Tensor,
        labels: torch.Tensor,
        k: int,
        lambdas: Sequence[float],
    ) -> torch.Tensor:
        """Return the loss of equations 4 to 6, averaged over the batch."""
        own, squared = self.prototype_labels == labels.unsqueeze(1), squared_distances
        cohesion = squared.masked_fill(~own, -torch.inf).topk(k).values.mean()
        separation = -squared.masked_fill(own, torch.inf).topk(k, largest=False).values.mean()
        cross_entropy = functional.cross_entropy(logits, labels)
        return lambdas[0] * cross_entropy + lambdas[1] * cohesion + lambdas[2] * separation


def similarities(squared_distances: torch.Tensor) -> torch.Tensor:
    """Return the similarities M, which are a text's coordinates in the prototypical space."""
    return 1 / (squared_distances.sqrt() + EPSILON)


def weighted_sum(states: torch.Tensor, alpha: torch.Tensor) -> torch.Tensor:
    return (alpha.unsqueeze(1) @ states).squeeze(1)


def token_states(
    backbone: Any, batch: Batch, with_middle: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the hidden state h of each token, and a mask of the tokens that may be attended.

    With `with_middle`, each state is followed by the token's state in a middle layer.
    """
    encoder = backbone.get_encoder() if backbone.config.is_encoder_decoder else backbone
    # A text of which the tokenizer keeps nothing has only its special tokens to attend.
    is_blank = ~batch.text_mask.any(1, keepdim=True)
    mask = batch.text_mask | (is_blank & batch.inputs["attention_mask"].bool())
    if not with_middle:
        return encoder(**batch.inputs).last_hidden_state.float(), mask
    last, layers = states_of_layers(encoder, batch.inputs)
    # BigBird pads its inner layers, and Funnel's are shorter than the text.
    layers = [states[:, : last.shape[1]] for states in layers]
    layers = [states for states in layers if states.shape == last.shape] or [last]
    # The top two layers have spread the class over all tokens, even in a shallow backbone.
    depth = len(layers) - 1
    middle = layers[max(0, min(round(_MIDDLE_DEPTH * depth), depth - 2))].float()
    # GPT-2 and T5 normalise only their last layer, and the others' states can be huge.
    return torch.cat([last.float(), functional.layer_norm(middle, middle.shape[-1:])], dim=-1), mask


class ProtoNetwork(nn.Module):
    def __init__(self, backbone: Any, head: PrototypeHead) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head

    def read(self, batch: Batch) -> HeadOutput:
        return self.head(*token_states(self.backbone, batch, self.head.reads_middle))

    def forward(self, batch: Batch) -> torch.Tensor:
        return self.read(batch).logits
