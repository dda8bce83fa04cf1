"""Faster copies of a network, each checked on trial inputs before it is used."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn

from ..tokens import Tokenizer
from .encoder import use_lean_encoder

_MIN_HALF_PRECISION_WIDTH = 256
"""The narrowest layer run in half precision. Below it, converting costs more than it saves."""
_TRIAL_INPUTS = [
    ("The plot was long, and yet the old cast made it a joy to watch.",),
    ("Not good at all!",),
]


@torch.no_grad()
def ignores_padding(network: Any, tokenizer: Tokenizer, device: torch.device) -> bool:
    """Return whether padding leaves the outputs unchanged.

    It does not for a model that reads its last position (XLNet) or mixes all positions (FNet).
    """
    alone = partial(network, tokenizer.batch(_TRIAL_INPUTS[1:], device))
    return _outputs_match(lambda: network(tokenizer.batch(_TRIAL_INPUTS, device))[1:], alone())


@torch.no_grad()
def optimized_copy(network: Any, tokenizer: Tokenizer, device: torch.device) -> Any:
    """Return a faster copy with the same outputs and gradients, or else the network itself."""
    duplicate, batch = _copy_sharing_weights(network), tokenizer.batch(_TRIAL_INPUTS, device)

    def run_duplicate() -> torch.Tensor:
        use_lean_encoder(
            duplicate.backbone, first_token_only=getattr(duplicate, "reads_first_token", False)
        )
        return duplicate(batch)

    return duplicate if _outputs_match(run_duplicate, network(batch)) else network


@torch.no_grad()
def half_precision_copy(
    network: Any, tokenizer: Tokenizer, device: torch.device, kind: str
) -> Any | None:
    """Return a copy that gives nearly the same outputs in `bfloat16` or `float16`.

    Return None if the copy would be no faster, or fails.
    """
    duplicate = _copy_sharing_weights(network)
    base = duplicate.backbone.base_model
    wide = {
        name: module
        for name, module in base.named_modules()
        if type(module) is nn.Linear and min(module.weight.shape) >= _MIN_HALF_PRECISION_WIDTH
    }
    try:
        for name, linear in wide.items():
            base.set_submodule(name, _HalfLinear(linear, getattr(torch, kind)))
        return (
            duplicate
            if wide and duplicate(tokenizer.batch(_TRIAL_INPUTS, device)).isfinite().all()
            else None
        )
    # A GPU may have no room for more weights.
    except (RuntimeError, AttributeError):
        return None


class _HalfLinear(nn.Module):
    """A linear layer that multiplies in 16 bits. Sums, norms, attention and heads stay in 32."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        # Some models look at their layers' weights.
        self.weight, self.bias = linear.weight, linear.bias
        self._half = linear.weight.to(dtype)
        self._half_bias = None if linear.bias is None else linear.bias.to(dtype)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        halves = inputs.to(self._half.dtype)
        return nn.functional.linear(halves, self._half, self._half_bias).float()


def _copy_sharing_weights(network: nn.Module) -> Any:
    tensors = [*network.parameters(), *network.buffers()]
    return copy.deepcopy(network, {id(tensor): tensor for tensor in tensors})


def _outputs_match(run: Callable[[], torch.Tensor], expected: torch.Tensor) -> bool:
    try:
        return torch.allclose(run(), expected, rtol=1e-4, atol=1e-4)
    except torch.OutOfMemoryError:
        raise
    # Another release of transformers may name or call its submodules differently.
    except (RuntimeError, AttributeError, TypeError, ValueError):
        return False
