"""Loading models from a stand-in for the Hub."""

import io
import json
import shutil
import socket
from pathlib import Path

import pytest
import sentencepiece
import transformers
from huggingface_hub import constants
from transformers.integrations import hub_kernels

from apps.classifiers.library import resolve_model_source
from ml.api import InputError, load_model
from ml.models import hub as loaders
from ml.models import network_size
from ml.models.llm.local import LocalModel
from ml.models.registry import parse_model
from ml.progress import silent
from ml.settings import parse_settings
from ml.study.edit_settings import EditSettings
from tests.support import tiny
from tests.support.commands import run
from tests.support.model_hub import GATED, commit_of, model_hub


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return tiny.save_language_model(tmp_path_factory.mktemp("writer"), "CausalLM", "llama")


@pytest.fixture(scope="module")
def hub(tmp_path_factory, backbone, masked_model, writer):
    """No model has a main branch, so a loader that drops the revision fails."""
    with model_hub(tmp_path_factory.mktemp("cache")) as server:
        server.models["lab/bert"] = {"refs/pr/1": backbone}
        server.models["lab/masked"] = {"v1": masked_model}
        server.models["lab/writer"] = {"v1": writer}
        server.models["lab/gated"] = GATED
        yield server


@pytest.mark.parametrize(
    "table",
    [
        {"kind": "huggingface"},
        {"kind": "protolm", "epochs": 1, "settling_steps": 0},
        {"kind": "mrd", "epochs": 1},
    ],
    ids=lambda table: table["kind"],
)
def test_a_revision_reaches_every_loader_and_is_part_of_the_models_identity(hub, table):
    plain = parse_model(table | {"backbone": "lab/bert"})
    kind = parse_model(table | {"backbone": "lab/bert", "revision": "refs/pr/1"}).located(Path())
    assert kind.identity() == plain.identity() | {"backbone": "lab/bert@refs/pr/1"}
    assert parse_model(kind.model_dump()).identity() == kind.identity()
    train = tiny.examples(8)
    model = kind.build(tiny.LABELS, train, 0, silent)
    assert len(kind.evaluate(model, train, train).outputs) == 8


def test_a_revision_reaches_language_models_and_the_models_that_edit(hub):
    table = {"backbone": "lab/writer", "revision": "v1"}
    own_writer = parse_settings(EditSettings, table | {"kind": "llm"}).own_writer
    assert own_writer == parse_model(table | {"kind": "llm"}).bare
    assert LocalModel(own_writer.backbone)._origin["revision"] == commit_of("v1")
    edits = parse_settings(EditSettings, {"backbone": "lab/masked", "revision": "v1"})
    assert loaders.load_masked_model(edits.masked_model.backbone)[1].mask_token == "[MASK]"


def test_the_command_the_api_and_the_pages_take_a_revision(hub, backbone, tmp_path, settings):
    (texts := tmp_path / "texts.csv").write_text("text\nfire\n")
    (line,) = run("explain", texts, "--model=lab/bert", "--revision=refs/pr/1", "--method=ig")
    assert line["model_hash"] == load_model("lab/bert", "refs/pr/1").hash
    assert line["model_hash"] == load_model(backbone).hash

    settings.LIBRARY = tmp_path
    (tmp_path / "lab/bert").mkdir(parents=True)
    assert resolve_model_source("lab/bert@v1", "") == "lab/bert@v1"
    with pytest.raises(InputError, match="a branch, tag or commit after @"):
        resolve_model_source("lab/bert@../../x", "")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "mrd"}, "revision is for a model on the Hub"),
        ({"kind": "mrd", "backbone": "gru"}, "revision is for a model on the Hub"),
        ({"kind": "llm", "endpoint": True}, "revision is for a model on the Hub"),
        ({"backbone": "mine"}, "model.revision: 'mine' is a folder"),
        ({"backbone": "lab/bert@v2"}, "should be one branch, tag or commit"),
        ({"backbone": "lab/bert", "revision": "../v1"}, "should be one branch, tag or commit"),
        ({"backbone": "lab/bert", "revision": 1}, "model.revision: should be a valid string"),
    ],
)
def test_a_revision_that_would_be_ignored_or_misread_is_refused(tmp_path, table, message):
    (tmp_path / "mine").mkdir()
    with pytest.raises(InputError, match=message):
        parse_model({"kind": "protolm", "revision": "v1"} | table).located(tmp_path)


def test_a_folder_has_no_revision_but_may_have_an_at_sign(backbone, tmp_path):
    with pytest.raises(InputError, match="is a folder, which has no revisions"):
        load_model(backbone, "v1")
    assert load_model(shutil.copytree(backbone, tmp_path / "bert@home")).labels


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("lab/gated", "It is gated. Accept its terms at .+/lab/gated, and set HF_TOKEN"),
        ("lab/bert@v9", "It has no revision 'v9'"),
        ("lab/bret", "no such public model on the Hub. Check the name"),
    ],
)
def test_a_model_that_the_hub_refuses_gets_advice(hub, source, advice):
    for load in (load_model, lambda source: loaders.load_generative_model(source, "auto")):
        with pytest.raises(InputError, match=advice):
            load(source)


@pytest.mark.parametrize(
    ("renamed", "advice"),
    [
        ({"model.safetensors": "pytorch_model.bin"}, "only in pytorch_model.bin.+save_pretrained"),
        (
            {
                "model.safetensors": "adapter_model.safetensors",
                "config.json": "adapter_config.json",
            },
            "a PEFT adapter.+merge_and_unload",
        ),
    ],
)
def test_weights_in_another_form_get_advice(hub, backbone, tmp_path, renamed, advice):
    shutil.copytree(backbone, tmp_path, dirs_exist_ok=True)
    for old, new in renamed.items():
        (tmp_path / old).rename(tmp_path / new)
    hub.models[name := f"lab/other-{len(renamed)}"] = {"main": tmp_path}
    for source in (name, tmp_path):
        with pytest.raises(InputError, match=advice):
            load_model(source)


def test_a_tokenizer_that_is_only_a_sentencepiece_model_is_read(tmp_path):
    tiny.save_model(tmp_path, "deberta-v2", vocab_size=64)
    for path in tmp_path.glob("tokenizer*"):
        path.unlink()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(example.texts[0] for example in tiny.examples(40)),
        model_writer=(pieces := io.BytesIO()),
        vocab_size=40,
        minloglevel=2,
    )
    (tmp_path / "spm.model").write_bytes(pieces.getvalue())
    alignment = load_model(tmp_path).tokenizer.align(("the fire",))
    assert {word for word, _, _ in alignment.shares} == {0, 1}


@pytest.mark.parametrize("attention", ["kernels-community/flash-attn2", "flex_attention"])
@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation"])
def test_no_kernel_is_fetched_or_compiled_whatever_the_model_or_environment_asks(
    hub, writer, tmp_path, monkeypatch, key, attention
):
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    config = shutil.copytree(writer, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {key: attention}))
    hub.paths.clear()
    network, _ = loaders.load_generative_model(str(config.parent), "auto")
    assert (network.train().use_kernels, network.config._attn_implementation) == (False, "sdpa")
    assert hub_kernels.lazy_load_kernel("finegrained-fp8", {}) is None
    with pytest.raises(InputError, match="code from the Hub is never run"):
        transformers.models.rwkv.modeling_rwkv.load_wkv_cuda_kernel(16)
    assert hub.paths == []


def test_an_estimate_asks_the_hub_for_a_size_but_does_not_wait(backbone, tmp_path, monkeypatch):
    with model_hub(tmp_path) as server, socket.create_server(("127.0.0.1", 0)) as mute:
        server.models["ours/bert"] = {"main": backbone}
        assert network_size.backbone_size("ours/bert", may_download=True).width == 32
        files = f"http://127.0.0.1:{mute.getsockname()[1]}" + "/{repo_id}/{revision}/{filename}"
        with monkeypatch.context() as patch:
            patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
            patch.setattr(network_size, "_SECONDS_TO_WAIT", 0.02)
            patch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("Waited"))
            assert network_size.backbone_size("ours/other", may_download=True) is None
