"""Models on a device that is not the CPU, and `check --device`."""

import io
import json

import numpy as np
import pytest
import torch
from django.core.management import CommandError, call_command
from torch._native import registry as operator_overrides

from ml.device_check import comparing
from ml.errors import InputError
from ml.explain.registry import METHODS
from ml.models import hardware, transformer
from ml.models.huggingface import HuggingFace
from ml.models.substitution import substitutions
from ml.models.tokens import Tokenizer
from tests.support.pretend_device import NAME, with_pretend_device

pytestmark = pytest.mark.journey


def check(*options):
    """Return the command's output, and whether it exits with status 0."""
    try:
        call_command("check", *options, stdout=(out := io.StringIO()), stderr=io.StringIO())
    except CommandError:
        return out.getvalue(), False
    return out.getvalue(), True


def test_every_model_and_method_gives_the_cpus_results_on_another_device():
    output, is_success = with_pretend_device(check, "--device", "--json")
    result = json.loads(output)
    assert [each for each in result["checks"] if each["failure"]] == []
    assert (result["device"], result["passed"], is_success) == (NAME, True, True)
    assert {each["step"] for each in result["checks"]} == {"training", "predictions", *METHODS}
    # This device rounds as the CPU does, so it is held to far less than the tolerance.
    assert max(c["difference"] for c in result["checks"] if c["step"] == "predictions") < 1e-5


def edits_by(masked_model):
    return substitutions(masked_model, [("the long film",)], words=1, tries=3, seed=0)


def test_a_masked_model_edits_alike_on_another_device(masked_model):
    assert with_pretend_device(edits_by, masked_model) == edits_by(masked_model) != [[]]


def check_with_faults(backbone):
    """Return the command's results with each of some faults put into the product."""
    pad, probabilities = Tokenizer._pad, transformer._probabilities
    faults = [
        (Tokenizer, "_pad", lambda self, encodings, device: pad(self, encodings, "cpu")),
        (transformer, "_probabilities", lambda logits: logits.double().softmax(-1)),
        (transformer, "_probabilities", lambda logits: torch.tensor(np.asarray(logits))),
        (transformer, "_probabilities", lambda x: probabilities(x if x.is_cpu else x * 0)),
        (transformer, "_probabilities", lambda x: probabilities(x if x.is_cpu else x / 0)),
    ]
    comparing.model_kinds = lambda folder: {"BERT": HuggingFace(backbone=backbone)}
    comparing.METHODS, results = {}, []
    for fault in faults:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(*fault)
            results.append(check("--device", NAME))
    return results


def test_a_misplaced_tensor_float64_and_wrong_numbers_each_fail_the_check(backbone):
    causes = [
        "RuntimeError: Expected all tensors to be on the same device",
        "TypeError: The pretend device has no float64",
        "RuntimeError: .numpy() is not supported",
        "It differs from the CPU by 0.",
        "Some of its numbers are NaN",
    ]
    results = with_pretend_device(check_with_faults, backbone)
    for cause, (output, is_success) in zip(causes, results, strict=True):
        assert f"BERT, predictions: {cause}" in output
        assert output.splitlines()[1].split() == ["BERT", "-", "FAILED", "-"]
        assert output.endswith("The device pretend failed.\n")
        assert not is_success


def test_check_without_a_device_is_djangos_own():
    assert check() == ("System check identified no issues (0 silenced).\n", True)
    assert not check("--tag", "typo")[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--device", "cdua"], "The device 'cdua' cannot be used"),
        (["--device", "meta"], "The device 'meta' cannot be used"),
        (["--device", "--deploy"], "checks only the device"),
        (["--json"], "only for --device"),
    ],
)
def test_a_check_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        check(*options)


def test_a_card_that_is_too_old_is_named_with_what_to_install(monkeypatch):
    def fail(*arguments, **options):
        raise torch.AcceleratorError("CUDA error: no kernel image is available for execution")

    monkeypatch.setenv("SECONDGUESS_DEVICE", "cuda")
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "Tesla V100")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (7, 0))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80"])
    with pytest.raises(InputError, match=r"V100 has compute capability 7\.0.+sm_75.+CUDA 12\.6"):
        hardware.device()


def outer_products_around_choosing_a_device():
    """Register an operator as torch registers Triton's on CUDA, but one that gives zeros."""
    operator_overrides._filter_state._dsl_names.clear()
    operator_overrides.register_op_override(
        "triton", "aten", "bmm", "CPU", lambda a, b: True, lambda a, b: a * b * 0
    )
    operator_overrides._register_all_overrides()
    one = torch.ones(1, 1, 1)
    before = one.bmm(one).item()
    hardware.device()
    return before, one.bmm(one).item()


def test_no_operator_goes_to_triton_once_a_device_is_chosen():
    assert with_pretend_device(outer_products_around_choosing_a_device) == (0, 1)
