"""How fast a device runs models, judged from a few matrix products."""

import functools
import time
from typing import Any

import numpy as np

_SIDE = 768
_REPEATS = 5
_MODEL_EFFICIENCY = 0.7
"""The share of a matrix product's speed that a whole Transformer reaches."""


@functools.cache
def processor_speed() -> float:
    """Return the FLOP/s to expect of a model on this machine's processor. This needs no torch."""
    return _model_speed(np.ones((_SIDE, _SIDE), np.float32))


def device_speed() -> float:
    """Return the FLOP/s to expect of a model in this process."""
    import torch

    from .hardware import device

    return _model_speed(torch.ones(_SIDE, _SIDE, dtype=torch.float32, device=device()))


def device_description() -> str:
    """Return the device on which this process runs models, with its threads if it is a CPU."""
    from .hardware import device, threads

    if (chosen := device()).type != "cpu":
        return str(chosen)
    return f"cpu, {threads()} thread" + "s" * (threads() > 1)


def _model_speed(matrix: Any) -> float:
    def seconds() -> float:
        started = time.perf_counter()
        # Reading a value waits for a GPU to finish.
        float((matrix @ matrix)[0, 0])
        return time.perf_counter() - started

    return _MODEL_EFFICIENCY * 2 * _SIDE**3 / min(seconds() for _ in range(_REPEATS))
