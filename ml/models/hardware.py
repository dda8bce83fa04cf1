"""The choice of device and precision, and the error message for running out of memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from ..errors import InputError, first_line

_HINT = "or set SECONDGUESS_DEVICE to cpu or to a GPU with more free memory"


def device() -> torch.device:
    """Return the device named in SECONDGUESS_DEVICE, else a GPU if there is one, else the CPU."""
    name = os.environ.get("SECONDGUESS_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=name)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name!r} cannot be used: {first_line(error)}") from None
    return torch.device(name)


def device_names(listed: str | None) -> list[str]:
    """Return the devices in `listed` or SECONDGUESS_DEVICE, else every GPU, else the CPU."""
    if listed := listed or os.environ.get("SECONDGUESS_DEVICE"):
        return [name.strip() for name in listed.split(",")]
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] or ["cpu"]


def threads() -> int:
    return torch.get_num_threads()


def limit_threads(count: int) -> None:
    """Limit the threads of torch, numpy and the tokenizers, which all ignore other processes."""
    os.environ["RAYON_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(count)
    torch.set_num_threads(count)
    threadpool_limits(count)


def fastest_dtype(device: torch.device) -> str | None:
    """Return the dtype in which this device multiplies matrices faster than float32, if any."""
    if device.type == "cuda":
        return "float16" if torch.cuda.get_device_capability(device) >= (7, 0) else None
    capable = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return "bfloat16" if capable.get("amx_bf16") or capable.get("avx512_bf16") else None


def training_half_dtype(device: torch.device) -> torch.dtype | None:
    """Return the 16-bit dtype in which a backbone trains on this device, if any."""
    if device.type != "cuda":
        return None
    with torch.cuda.device(device):
        has_bfloat = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if has_bfloat else torch.float16


class Precision:
    """Mixed precision for a backbone. Heads, losses and weights stay in 32 bits."""

    def __init__(self, device: torch.device, *, mixed: bool) -> None:
        self._device = device
        self._half = training_half_dtype(device) if mixed else None
        # Small gradients vanish in float16 unless the loss is scaled up first.
        self.scaler = torch.amp.GradScaler(device.type, enabled=self._half == torch.float16)

    def autocast(self) -> torch.autocast:
        if self._half is None:
            return torch.autocast("cpu", enabled=False)
        return torch.autocast(self._device.type, self._half)


@contextmanager
def report_out_of_memory(advice: str = "Lower model.max_length") -> Iterator[None]:
    """Convert a GPU out-of-memory error to an InputError. `advice` says how to use less memory."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(f"The GPU ran out of memory. {advice}, {_HINT}.") from None
