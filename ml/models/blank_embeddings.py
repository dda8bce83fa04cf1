"""Embeddings that stand for an absent word, as the baseline of Integrated Gradients."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch import nn

_SAMPLED_TOKENS = 4096
_NEGLIGIBLE_LENGTH = 0.01
"""The share of a typical embedding's length below which an embedding counts as zero."""


@torch.no_grad()
def choose_blank(
    baseline: str, table: Any, token: int, network: nn.Module, run: Callable[[torch.Tensor], object]
) -> tuple[str, torch.Tensor]:
    """Return `token` or `mean` for the setting `baseline`, with the embedding that it stands for.

    `table` is the network's word embeddings, and `token` its blank token. `run` runs `network` on a
    text that has a given embedding in place of its words.
    """
    embedding = table(torch.tensor([token], device=table.weight.device))[0]
    if baseline == "mean" or (
        baseline == "auto"
        and _is_zero(embedding, table)
        and _zero_feeds_a_norm(network, lambda: run(torch.zeros_like(embedding)))
    ):
        return "mean", _mean_embedding(table)
    return "token", embedding


def _mean_embedding(table: Any) -> torch.Tensor:
    """Return the vocabulary's mean embedding, scaled to the length of a typical one."""
    rows = _sample(table)
    direction = nn.functional.normalize(rows.mean(0), dim=0)
    return (direction * rows.norm(dim=1).median()).to(table.weight)


def _is_zero(embedding: torch.Tensor, table: Any) -> bool:
    typical = _sample(table).norm(dim=1).median().item()
    return embedding.float().norm().item() <= _NEGLIGIBLE_LENGTH * typical


def _zero_feeds_a_norm(network: nn.Module, run_on_zeros: Callable[[], object]) -> bool:
    """Return whether a zero embedding reaches a normalisation layer as zero.

    Such a layer gives one output for every multiple of a word's embedding, so the model's whole
    change is a jump at the start of the path, which no step can find. BERT adds a position first.
    """
    zeros: list[bool] = []

    def record(module: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        zeros.extend(bool((each == 0).all(-1).any()) for each in inputs[:1])

    with ExitStack() as hooks:
        for module in network.modules():
            if type(module).__name__.endswith("Norm"):
                hooks.enter_context(module.register_forward_pre_hook(record))
        run_on_zeros()
    return any(zeros)


def _sample(table: Any) -> torch.Tensor:
    """Return the embeddings of evenly spaced tokens, on the CPU. Some models scale their table."""
    size = len(table.weight)
    tokens = torch.arange(0, size, max(1, size // _SAMPLED_TOKENS), device=table.weight.device)
    return table(tokens).float().cpu()
