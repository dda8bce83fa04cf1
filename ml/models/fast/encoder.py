"""Encoder layers for BERT and its relatives that skip repeated and unused computation.

All three savings are exact. Padding is left out of everything but attention. A token at a given
position enters the first layer alike in every input that has it, so it is projected once. And where
the head reads only the first token, the last layer is computed for that token alone.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as Output

_LIKE_BERT = {"bert", "camembert", "electra", "roberta", "xlm-roberta"}
_PARTS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "mix": ("attention.output.dense", "attention.out_lin"),
    "first_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "widen": ("intermediate.dense", "ffn.lin1"),
    "activation": ("intermediate.intermediate_act_fn", "ffn.activation"),
    "narrow": ("output.dense", "ffn.lin2"),
    "second_norm": ("output.LayerNorm", "output_layer_norm"),
}
"""The submodules of a layer, each with its name in BERT and in DistilBERT."""


def is_like_bert(backbone: Any) -> bool:
    """Return whether a backbone is an encoder of BERT's or DistilBERT's design."""
    family = getattr(backbone.config, "model_type", None)
    return family in {*_LIKE_BERT, "distilbert"} and not getattr(
        backbone.config, "is_decoder", False
    )


def use_lean_encoder(backbone: Any, *, first_token_only: bool) -> None:
    """Replace a backbone's encoder with a `LeanEncoder`, if its model family is supported."""
    if not is_like_bert(backbone):
        return
    config, base = backbone.config, backbone.base_model
    is_distilled = config.model_type == "distilbert"
    name = "transformer" if is_distilled else "encoder"
    original_layers = getattr(base, name).layer
    layers = [
        (_FirstTokenLayer if first_token_only and layer is original_layers[-1] else _Layer)(
            {part: layer.get_submodule(names[is_distilled]) for part, names in _PARTS.items()},
            config.num_attention_heads,
        )
        for layer in original_layers
    ]
    setattr(base, name, LeanEncoder(layers))


def states_of_layers(
    encoder: Any, inputs: dict[str, torch.Tensor]
) -> tuple[torch.Tensor, list[torch.Tensor]]:
    """Return a backbone's last states and those of all its layers, whether or not it is lean."""
    if not any(isinstance(child, LeanEncoder) for child in encoder.children()):
        output = encoder(**inputs, output_hidden_states=True)
        return output.last_hidden_state, list(output.hidden_states)
    layers: list[torch.Tensor] = []
    last = encoder(**inputs, layer_inputs=layers).last_hidden_state
    return last, [*layers, last]


class _Packing:
    """The mapping between a padded batch and its tokens packed into rows without padding."""

    def __init__(self, states: torch.Tensor, mask: torch.Tensor | None) -> None:
        self.shape = states.shape[:2]
        self.mask = None if mask is None else mask[:, :, :1]
        self._token_indices = None if mask is None else mask[:, 0, 0].flatten().nonzero()[:, 0]

    def pack(self, padded: torch.Tensor) -> torch.Tensor:
        rows = padded.flatten(0, 1)
        return rows if self._token_indices is None else rows.index_select(0, self._token_indices)

    def pad(self, rows: torch.Tensor) -> torch.Tensor:
        if self._token_indices is not None:
            empty = rows.new_zeros(self.shape.numel(), rows.shape[1])
            rows = empty.index_copy_(0, self._token_indices, rows)
        return rows.unflatten(0, self.shape)


class _Layer(nn.ModuleDict):
    def __init__(self, parts: dict[str, nn.Module], heads: int) -> None:
        super().__init__(parts)
        self.by_head = (heads, -1)

    def forward(self, rows: torch.Tensor, packing: _Packing, *, repeats: bool) -> torch.Tensor:
        distinct, which = _distinct(rows) if repeats else (rows, slice(None))
        query, key, value = (
            packing.pad(self[name](distinct)[which]).unflatten(-1, self.by_head).transpose(1, 2)
            for name in ("query", "key", "value")
        )
        context = functional.scaled_dot_product_attention(query, key, value, packing.mask)
        return self.finish(rows, packing.pack(context.transpose(1, 2).flatten(2)))

    def finish(self, rows: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
        rows = self["first_norm"](self["mix"](context) + rows)
        widened = self["activation"](self["widen"](rows))
        return self["second_norm"](self["narrow"](widened) + rows)


class _FirstTokenLayer(_Layer):
    def forward(self, rows: torch.Tensor, packing: _Packing, *, repeats: bool) -> torch.Tensor:
        """Compute the layer's output for the first token only.

        With one query, the key and value projections can be applied once instead of to every token.
        The keys' bias adds the same to every score, which the softmax ignores.
        """
        key: Any = self["key"]
        value: Any = self["value"]
        states = packing.pad(rows)[:, None]
        first = states[:, 0, 0]
        query = self["query"](first).unflatten(-1, self.by_head)
        probes = torch.einsum("bhd,hdw->bhw", query, key.weight.unflatten(0, self.by_head))
        means = functional.scaled_dot_product_attention(
            probes[:, None], states, states, packing.mask, scale=query.shape[-1] ** -0.5
        )[:, 0]
        context = torch.einsum("bhw,hdw->bhd", means, value.weight.unflatten(0, self.by_head))
        return self.finish(first, context.flatten(1) + value.bias)


class LeanEncoder(nn.Module):
    def __init__(self, layers: list[_Layer]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(
        self,
        hidden_states: torch.Tensor,
        attention_mask: Any,
        layer_inputs: list[torch.Tensor] | None = None,
        **unused: Any,
    ) -> Output:
        """Run the layers. The states that enter each are appended to `layer_inputs`, if given."""
        packing = _Packing(hidden_states, attention_mask)
        rows = packing.pack(hidden_states)
        # On a GPU, finding the repeats would cost more than it saves.
        repeats = rows.is_cpu and not rows.requires_grad
        for layer in self.layers:
            if layer_inputs is not None:
                layer_inputs.append(packing.pad(rows))
            rows, repeats = layer(rows, packing, repeats=repeats), False
        is_first_only = isinstance(self.layers[-1], _FirstTokenLayer)
        return Output(last_hidden_state=rows[:, None] if is_first_only else packing.pad(rows))


def _distinct(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the distinct rows and each row's index among them, using a 64-bit hash of the bits."""
    generator = torch.Generator().manual_seed(0)
    factors = torch.randint(2**62, rows.shape[1:], generator=generator) * 2 + 1
    hashes, which = (rows.view(torch.int32) * factors).sum(1).unique(return_inverse=True)
    representatives = torch.empty_like(hashes).scatter_(0, which, torch.arange(len(rows)))
    return rows[representatives], which
