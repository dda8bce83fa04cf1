"""The backbone's token states for a set of examples."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ...data.examples import Example
from ...progress import Progress
from ..tokens import Tokenizer
from .network import token_states

_CHUNK = 64


class CachedStates:
    """Encoded once and kept in half precision, so that a frozen backbone is never run again."""

    @torch.no_grad()
    def __init__(
        self, backbone: Any, tokenizer: Tokenizer, examples: Sequence[Example], progress: Progress
    ) -> None:
        self._device = backbone.device
        self._rows: dict[int, torch.Tensor] = {}
        for positions, batch in tokenizer.batches([e.texts for e in examples], self._device):
            for position, states, mask in zip(
                positions, *token_states(backbone, batch), strict=True
            ):
                self._rows[position] = states[mask].half().cpu()
            progress("encoding", len(self._rows), len(examples))

    def __getitem__(self, positions: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        rows = [self._rows[position] for position in positions]
        states = pad_sequence(rows, batch_first=True).to(self._device).float()
        lengths = torch.tensor([len(row) for row in rows], device=self._device)
        return states, torch.arange(states.shape[1], device=self._device) < lengths.unsqueeze(1)

    def means(self) -> torch.Tensor:
        """Each example's mean state."""
        return torch.stack([self._rows[i].float().mean(0) for i in range(len(self._rows))])


class LiveStates:
    """Encoded on each request, with gradients, for fine-tuning."""

    def __init__(self, backbone: Any, tokenizer: Tokenizer, examples: Sequence[Example]) -> None:
        self._backbone, self._tokenizer, self._examples = backbone, tokenizer, examples

    def __getitem__(self, positions: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        texts = [self._examples[position].texts for position in positions]
        return token_states(self._backbone, self._tokenizer.batch(texts, self._backbone.device))


States = CachedStates | LiveStates


def chunks(positions: Sequence[int], size: int = _CHUNK) -> Iterator[list[int]]:
    return (list(positions[start : start + size]) for start in range(0, len(positions), size))
