"""A pretend accelerator, so that a misplaced tensor fails a test on a machine without a GPU.

Its tensors keep their numbers on the CPU, but claim the device `pretend`. As on CUDA, they do not
mix with CPU tensors or convert to numpy. As on Apple's GPUs, they cannot be float64. The device
does not imitate autocast, cuDNN, a GPU's rounding or its memory.
"""

import gc
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import torch
from torch.utils.backend_registration import (
    _DummyBackendModule,
    _setup_privateuseone_for_python_backend,
)

NAME = "pretend"

_aten = torch.ops.aten
_COPIES = {_aten.copy_, _aten._to_copy}
_INDEXING = {_aten.index, _aten.index_put, _aten.index_put_, _aten._index_put_impl_}
_libraries = []


def with_pretend_device(function, *arguments):
    """Return the function's result from a forked process in which `pretend` is the device.

    torch cannot forget a device, so other tests must not share the process.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _install) as process:
        return process.submit(function, *arguments).result()


class PretendTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, numbers):
        if numbers.dtype == torch.float64:
            raise TypeError("The pretend device has no float64.")
        if torch.is_inference_mode_enabled() and not numbers.is_inference():
            # A view of an ordinary tensor must be ordinary too.
            with torch.inference_mode(False):
                return cls(numbers)
        tensor = cls._make_wrapper_subclass(
            cls,
            numbers.shape,
            strides=numbers.stride(),
            storage_offset=numbers.storage_offset(),
            dtype=numbers.dtype,
            device=torch.device(NAME, 0),
        )
        tensor.numbers = numbers
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        # In inference mode, `to` arrives whole, with its device in any position.
        if operator.overloadpacket is _aten.to:
            return operator.decompose(*args, **kwargs)
        return _run(operator, *args, **kwargs)

    # With these two, `Module.to` swaps a parameter in place, which keeps tied weights tied.
    def __tensor_flatten__(self):
        return ["numbers"], None

    @staticmethod
    def __tensor_unflatten__(inner, context, size, stride):
        return PretendTensor(inner["numbers"])

    def __repr__(self):
        return f"PretendTensor({self.numbers})"

    def tolist(self):
        return self.numbers.tolist()

    # Saving compares these, to find weights that share memory.
    def storage(self):
        return self.numbers.storage()

    def untyped_storage(self):
        return self.numbers.untyped_storage()

    def data_ptr(self):
        return self.numbers.data_ptr()


def _run(operator, *args, **kwargs):
    """Run an operator on the CPU, and give its results the device that they would have had."""
    given = {}

    def unwrap(tensor):
        numbers = getattr(tensor, "numbers", tensor)
        given[id(numbers)] = tensor
        return numbers

    plain_args = _map_tensors(unwrap, args)
    plain_kwargs = {name: _map_tensors(unwrap, value) for name, value in kwargs.items()}
    is_on_device = any(isinstance(each, PretendTensor) for each in given.values())
    if is_on_device:
        _check_placement(operator, args, given.values())
    if kwargs.get("device") is not None:
        is_on_device, plain_kwargs["device"] = kwargs["device"].type == NAME, "cpu"

    def wrap(result):
        if id(result) not in given or not operator._schema.is_mutable:
            return PretendTensor(result) if is_on_device else result
        # An in-place operator returns the tensor that it was given, whose layout it may change.
        tensor = given[id(result)]
        if (tensor.shape, tensor.stride()) != (result.shape, result.stride()):
            tensor.data = PretendTensor(result)
        return tensor

    return _map_tensors(wrap, operator(*plain_args, **plain_kwargs))


def _map_tensors(function, value):
    if isinstance(value, list | tuple):
        return type(value)([_map_tensors(function, each) for each in value])
    return function(value) if isinstance(value, torch.Tensor) else value


def _check_placement(operator, args, tensors):
    """Refuse CPU tensors but those that CUDA takes: scalars, indices and a copy's other side."""
    if operator.overloadpacket in _COPIES:
        return
    if operator.overloadpacket in _INDEXING and isinstance(args[0], PretendTensor):
        tensors = [each for each in args[2:] if isinstance(each, torch.Tensor)]
    if any(not isinstance(each, PretendTensor) and each.dim() for each in tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {operator}.")


def _copy_from(source, target, non_blocking=False):
    return _run(_aten.copy_.default, target, source)


def _gru_cell(from_input, from_state, state, input_bias, state_bias):
    """The fused cell that torch expects of an accelerator, and that the CPU lacks."""
    ours, theirs = (from_input + input_bias).chunk(3, 1), (from_state + state_bias).chunk(3, 1)
    reset, update = (ours[0] + theirs[0]).sigmoid(), (ours[1] + theirs[1]).sigmoid()
    return torch.lerp((ours[2] + reset * theirs[2]).tanh(), state, update), state


def _install():
    _setup_privateuseone_for_python_backend(NAME, _DummyBackendModule())
    others, aten = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
    # Making a tensor reaches the device without going through `PretendTensor`.
    others.fallback(_run, "PrivateUse1")
    aten.impl("_copy_from", _copy_from, "PrivateUse1")
    aten.impl("_thnn_fused_gru_cell", _gru_cell, "AutogradPrivateUse1")
    _libraries.extend([others, aten])
    torch.autograd.set_multithreading_enabled(False)
    # Loading a model on a device collects garbage, which would go through all that pytest holds.
    gc.freeze()
    os.environ["SECONDGUESS_DEVICE"] = NAME
