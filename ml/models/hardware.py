"""The choice of device and precision, and what to do when a device fails or runs out of memory."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits
from torch.backends import python_native

from ..errors import InputError, first_line

_HINT = "or set SECONDGUESS_DEVICE to cpu or to a GPU with more free memory"

_CPU_WORKERS = "SECONDGUESS_WORKERS_SHARING_CORES"

Argument = TypeVar("Argument")
Value = TypeVar("Value")

_used: set[torch.device] = set()
"""The devices that have worked in this process."""


def device() -> torch.device:
    """Return the device named in SECONDGUESS_DEVICE, else a GPU if there is one, else the CPU."""
    name = os.environ.get("SECONDGUESS_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        _run_a_kernel(chosen := torch.device(name))
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = _unsupported_card(name) if "no kernel image" in str(error) else first_line(error)
        raise InputError(f"The device {name!r} cannot be used: {cause}") from None
    if chosen not in _used:
        # torch would compile some operators as it runs, with Triton and a C compiler. Each also has
        # a built-in kernel. TORCH_DISABLE_NATIVE_JIT does the same, but only before torch's import.
        for language in ("triton", "cutedsl"):
            getattr(python_native, language).disable()
        _used.add(chosen)
    return chosen


def device_fault() -> str | None:
    """Return the error of a device that has worked in this process, and now does not.

    After a fatal CUDA error, every later call in the process fails, and only a new process helps.
    """
    for used in _used:
        try:
            _run_a_kernel(used)
        except torch.OutOfMemoryError:
            continue
        except RuntimeError as error:
            return f"The device {str(used)!r} has stopped working: {first_line(error)}"
    return None


def free_device_memory() -> None:
    """Give back the accelerator's memory of models that are no longer used."""
    if any(used.type != "cpu" for used in _used):
        # A model that is part of a reference cycle keeps its tensors until it is collected.
        gc.collect()
        torch.cuda.empty_cache()


def _run_a_kernel(on: torch.device) -> None:
    # Reading the result waits for the device, whose errors otherwise surface in a later call.
    torch.ones(1, device=on).add(1).item()


def _unsupported_card(name: str) -> str:
    major, minor = torch.cuda.get_device_capability(name)
    return (
        f"{torch.cuda.get_device_name(name)} has compute capability {major}.{minor}, and this "
        f"build of PyTorch is only for {', '.join(torch.cuda.get_arch_list())}. For a card below "
        "7.5, install PyTorch's build for CUDA 12.6. Or set SECONDGUESS_DEVICE to cpu."
    )


def device_names(listed: str | None) -> list[str]:
    """Return the devices in `listed` or SECONDGUESS_DEVICE, else every GPU, else the CPU."""
    if listed := listed or os.environ.get("SECONDGUESS_DEVICE"):
        return [name.strip() for name in listed.split(",")]
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] or ["cpu"]


def device_title(name: str) -> str:
    """Return a device's name, followed by its product name if it is a CUDA card."""
    is_card = torch.device(name).type == "cuda"
    return f"{name} ({torch.cuda.get_device_name(name)})" if is_card else name


def threads() -> int:
    return torch.get_num_threads()


def limit_threads(count: int) -> None:
    """Limit the threads of torch, numpy and the tokenizers, which all ignore other processes."""
    os.environ["RAYON_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(count)
    torch.set_num_threads(count)
    threadpool_limits(count)


def share_cores(workers: int) -> None:
    """Tell the workers that this process will start how many of them share the machine's cores."""
    os.environ[_CPU_WORKERS] = str(workers)


def map_on_shared_cores(
    function: Callable[[Argument], Value], arguments: Iterable[Argument]
) -> Iterator[Value]:
    """Like `map`, but on the cores of all the workers, which are idle while a build trains.

    Each call has this worker's number of threads, so its result is the same as with `map`. More
    threads in one call would wait for each other whenever another worker has a job.
    """
    if (workers := int(os.environ.get(_CPU_WORKERS, 1))) == 1:
        yield from map(function, arguments)
        return
    with ThreadPoolExecutor(
        workers, initializer=torch.set_num_threads, initargs=(threads(),)
    ) as pool:
        yield from pool.map(function, arguments)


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
