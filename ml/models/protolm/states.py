"""The backbone's token states for a set of examples."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ...data.examples import Example
from ...errors import InputError
from ...progress import Progress
from ..fast.encoder import is_like_bert
from ..hardware import Precision, map_on_shared_cores
from ..tokens import Batch, Tokenizer
from ..training.checkpoints import Checkpoints
from ..training.loop import chunks
from .network import token_states

_EXAMPLES_PER_FILE = 256


class CachedStates:
    """Token states encoded once and cached in half precision, for a frozen backbone."""

    def __init__(
        self,
        backbone: Any,
        tokenizer: Tokenizer,
        examples: Sequence[Example],
        progress: Progress,
        checkpoints: Checkpoints,
        precision: Precision,
        with_middle: bool,
    ) -> None:
        @torch.no_grad()
        def encode(placed: tuple[list[int], Batch]) -> dict[int, torch.Tensor]:
            places, batch = placed
            with precision.autocast():
                encoded = token_states(backbone, batch, with_middle)
            return {
                place: require_finite(states[mask].half()).cpu()
                for place, states, mask in zip(places, *encoded, strict=True)
            }

        # Some other backbones, such as BigBird, change themselves as they run.
        map_batches = map_on_shared_cores if is_like_bert(backbone) else map
        self._device = backbone.device
        inputs = [example.texts for example in examples]
        self.lengths = tokenizer.lengths(inputs)
        self._rows: dict[int, torch.Tensor] = {}
        by_length = sorted(range(len(inputs)), key=lambda position: -self.lengths[position])
        for number, part in enumerate(chunks(by_length, _EXAMPLES_PER_FILE)):
            if saved := checkpoints.read(f"states-{number}"):
                self._rows |= {int(position): states for position, states in saved[0].items()}
                continue
            batches = tokenizer.batches([inputs[p] for p in part], self._device)
            for rows in map_batches(encode, batches):
                self._rows |= {part[place]: states for place, states in rows.items()}
                progress("encoding", len(self._rows), len(inputs))
            checkpoints.write(f"states-{number}", {str(p): self._rows[p] for p in part})

    def __getitem__(self, positions: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        rows = [self._rows[position] for position in positions]
        states = pad_sequence(rows, batch_first=True).to(self._device).float()
        lengths = torch.tensor([len(row) for row in rows], device=self._device)
        return states, torch.arange(states.shape[1], device=self._device) < lengths.unsqueeze(1)


class LiveStates:
    """Token states encoded on each request, with gradients, for fine-tuning."""

    def __init__(
        self,
        backbone: Any,
        tokenizer: Tokenizer,
        examples: Sequence[Example],
        precision: Precision,
        with_middle: bool = False,
    ) -> None:
        self._with_middle = with_middle
        self.backbone, self._tokenizer, self._precision = backbone, tokenizer, precision
        self._inputs = [example.texts for example in examples]
        self.lengths = tokenizer.lengths(self._inputs)

    def __getitem__(self, positions: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        batch = self._tokenizer.batch([self._inputs[p] for p in positions], self.backbone.device)
        with self._precision.autocast():
            return token_states(self.backbone, batch, self._with_middle)


States = CachedStates | LiveStates


def require_finite(states: torch.Tensor) -> torch.Tensor:
    if not states.isfinite().all():
        raise InputError(
            "model.backbone: its states are NaN, or too large for 16 bits. On a GPU, try "
            "model.mixed_precision = false; otherwise its weights are damaged."
        )
    return states
