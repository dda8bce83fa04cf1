import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from ml.api import InputError, explain_all, load_model
from ml.models import hardware
from ml.models.fast import copies, encoder
from ml.models.protolm import ProtoLM
from ml.models.protolm.network import token_states
from ml.models.saving import save_model
from ml.progress import silent
from tests.support import tiny

INPUTS = [example.texts for example in tiny.examples(24)] + [("the film", "was fire")]


def spread_model(folder, family="bert", **config):
    return load_model(tiny.save_model(folder, family, initializer_range=0.2, **config))


def plainly(model, inputs=INPUTS):
    """One at a time, through the model as transformers has it."""
    logits = [model.network(model.tokenizer.batch([texts], "cpu")) for texts in inputs]
    return torch.cat(logits).softmax(-1).numpy()


@pytest.mark.parametrize("family", ["bert", "distilbert", "electra", "roberta"])
def test_the_lean_encoder_gives_the_same_outputs_for_less_work(tmp_path, family):
    model = spread_model(tmp_path, family)
    # A new model's biases are zero, which would hide their being left out.
    for name, weight in model.network.named_parameters():
        if name.endswith("bias"):
            weight.normal_(0, 0.3)
    assert model.predict(INPUTS) == pytest.approx(plainly(model), abs=1e-5)

    def work(network):
        with FlopCounterMode(display=False) as counter:
            network(model.tokenizer.batch(INPUTS[:24], "cpu"))
        return counter.get_total_flops()

    assert work(model.optimized_network) < 0.55 * work(model.network)


@pytest.mark.parametrize("family", ["distilbert", "roberta"])
def test_the_lean_encoder_gives_protolm_the_same_middle_layer(tmp_path, family):
    source = tiny.save_model(tmp_path, family, initializer_range=0.2, num_hidden_layers=4)
    kind = ProtoLM(backbone=source, epochs=1, settling_steps=0)
    model = kind.build(tiny.LABELS, tiny.examples(8), 0, silent)
    assert model.optimized_network is not model.network
    batch = model.tokenizer.batch(INPUTS, "cpu")
    (lean, mask), (plain, _) = (
        token_states(network.backbone, batch, True)
        for network in (model.optimized_network, model.network)
    )
    assert torch.allclose(lean[mask], plain[mask], atol=1e-4)


def test_an_optimized_copy_that_disagrees_with_its_network_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setitem(encoder._PARTS, "mix", encoder._PARTS["value"])
    model = spread_model(tmp_path)
    assert model.predict(INPUTS) == pytest.approx(plainly(model), abs=1e-5)


def test_a_model_that_reads_padding_is_given_none(tmp_path):
    model = spread_model(tmp_path, "xlnet")
    assert model.predict(INPUTS) == pytest.approx(plainly(model), abs=1e-5)


@pytest.mark.parametrize("kind", ["bfloat16", "float16"])
@pytest.mark.parametrize("family", ["bert", "llama"])
def test_half_precision_is_near_and_leaves_the_model_as_it_was(tmp_path, monkeypatch, family, kind):
    monkeypatch.setattr(hardware, "fastest_dtype", lambda device: kind)
    monkeypatch.setattr(copies, "_MIN_HALF_PRECISION_WIDTH", 32)
    model = spread_model(tmp_path, family)
    assert model.half_precision_dtype == kind
    assert 1e-5 < np.abs(model.predict_half_precision(INPUTS) - plainly(model)).max() < 0.05
    assert model.predict(INPUTS) == pytest.approx(plainly(model), abs=1e-5)


@pytest.mark.parametrize(
    ("device", "has", "kind"),
    [
        ("cpu", {"avx2": True}, None),
        ("cpu", {"amx_bf16": True}, "bfloat16"),
        ("cuda", (6, 1), None),
        ("cuda", (8, 0), "float16"),
    ],
)
def test_half_precision_is_chosen_only_where_the_hardware_has_it(monkeypatch, device, has, kind):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: has)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: has)
    assert hardware.fastest_dtype(torch.device(device)) == kind


def watch(model, most_tokens=np.inf):
    """Gives the shapes of the batches from now on, and runs out of memory on larger ones."""
    model.predict(INPUTS[:1])
    shapes = []

    def check(network, arguments):
        if arguments[0].text_mask.numel() > most_tokens:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        shapes.append(arguments[0].text_mask.shape)

    model.optimized_network.register_forward_pre_hook(check)
    return shapes


@pytest.mark.parametrize("method", ["lime", "ig", "gb"])
def test_batches_are_halved_until_they_fit(tmp_path, method):
    model = spread_model(tmp_path)

    def scores():
        return np.concatenate([r["scores"] for r in explain_all(model, INPUTS[:4], method)])

    roomy = scores()
    watch(model, most_tokens=20)
    assert scores() == pytest.approx(roomy, abs=1e-4)


def test_an_input_that_does_not_fit_alone_says_what_to_lower(tmp_path):
    watch(model := spread_model(tmp_path), most_tokens=3)
    with pytest.raises(InputError, match=r"ran out of memory\. Lower model\.max_length"):
        model.predict(INPUTS)


@pytest.mark.parametrize("method", ["lime", "ig", "gb"])
def test_inputs_share_batches(tmp_path, method):
    shapes = watch(model := spread_model(tmp_path))
    list(explain_all(model, ["the fire", "a snow", "old film", "new cast"] * 4, method))
    assert len(shapes) < 16


def test_a_models_hash_survives_saving_and_changes_with_what_it_computes(
    tmp_path, backbone, protolm
):
    save_model(protolm, ProtoLM(backbone=backbone), tmp_path / "saved")
    assert load_model(tmp_path / "saved").hash == protolm.hash
    changes = [{}, {}, {"hidden_act": "relu"}, {"layer_norm_eps": 0.1}, {"num_labels": 3}]
    hashes = [spread_model(tmp_path / str(n), **change).hash for n, change in enumerate(changes)]
    assert hashes[0] == hashes[1]
    assert len({*hashes, protolm.hash, load_model(backbone).hash}) == 6
