import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from ml.data.examples import accuracy
from ml.data.labels import Labels
from ml.errors import InputError
from ml.models import hardware, tokens
from ml.models.hardware import Precision
from ml.models.hub import load_encoder
from ml.models.protolm import ProtoLM, states
from ml.models.protolm.learners import EncodingLearner
from ml.models.protolm.network import PrototypeHead
from ml.models.protolm.training import open_backbone
from ml.models.saving import MANIFEST, load_model, save_model
from ml.models.training.checkpoints import Checkpoints
from ml.progress import silent
from tests.support import tiny

INPUTS = [example.texts for example in tiny.examples(20, seed=5)]


def test_it_learns_the_planted_word(protolm):
    assert protolm.predict(INPUTS).argmax(1).tolist() == [0, 1] * 10


def test_attention_reads_a_middle_layer_and_finds_the_planted_word(protolm):
    assert protolm.network.head.reads_middle
    for texts, attention in zip(INPUTS, protolm.attentions(INPUTS), strict=True):
        assert texts[0].split()[np.argmax(attention)] in ("snow", "fire")


@pytest.mark.parametrize(
    ("settings", "reads_middle"),
    [
        ({"attention_layer": "last"}, False),
        ({"finetune": True}, False),
        ({"finetune": True, "attention_layer": "middle"}, True),
    ],
)
def test_the_layer_that_attention_reads_is_saved(backbone, tmp_path, settings, reads_middle):
    kind = ProtoLM(backbone=backbone, epochs=1, settling_steps=0, **settings)
    model = kind.build(tiny.LABELS, tiny.examples(8), 0, silent)
    save_model(model, kind, tmp_path)
    assert load_model(tmp_path).network.head.reads_middle == reads_middle
    assert load_model(tmp_path).attentions(INPUTS) == model.attentions(INPUTS)


@pytest.mark.parametrize(("finetune", "default"), [(False, "middle"), (True, "last")])
def test_naming_the_default_layer_is_the_same_model(finetune, default):
    kind = ProtoLM(backbone="ours/bert", finetune=finetune)
    assert kind.identity() == kind.model_copy(update={"attention_layer": default}).identity()
    assert (kind.identity() == kind.as_in_format1().identity()) == finetune


def test_each_prototype_is_named_by_the_nearest_text_of_its_class(protolm):
    train = tiny.examples(80)
    distances = protolm.distances([example.texts for example in train])
    for column, prototype in enumerate(protolm.prototypes):
        own = [distances[e.row - 1, column] for e in train if e.label == prototype.label]
        assert prototype.label == column // 20
        assert prototype.texts == train[prototype.row - 1].texts
        assert distances[prototype.row - 1, column] == pytest.approx(min(own), abs=2e-3)
        assert sum(prototype.attention) == pytest.approx(1, abs=1e-5)


def test_padding_and_batch_size_do_not_change_a_prediction(protolm):
    alone = np.vstack([protolm.predict([texts]) for texts in INPUTS])
    assert protolm.predict([*INPUTS, ("the film " * 12,)])[:-1] == pytest.approx(alone, abs=1e-4)


def test_the_same_seed_gives_the_same_model(protolm, backbone):
    kind = ProtoLM(backbone=backbone, epochs=10, settling_steps=50)
    again, other = (kind.build(tiny.LABELS, tiny.examples(80), seed, silent) for seed in (0, 1))
    assert np.array_equal(again.predict(INPUTS), protolm.predict(INPUTS))
    assert not np.array_equal(other.predict(INPUTS), protolm.predict(INPUTS))


@pytest.fixture
def encoding_threads(monkeypatch):
    """Makes this one of two CPU workers. Gives a list of the thread that encoded each batch."""
    threads, encode = [], states.token_states

    def watched_encode(*arguments):
        assert not torch.is_grad_enabled()
        threads.append(threading.current_thread())
        return encode(*arguments)

    monkeypatch.setitem(tokens._TOKENS_PER_BATCH, "cpu", 32)
    monkeypatch.setattr(states, "token_states", watched_encode)
    monkeypatch.setenv(hardware._CPU_WORKERS, "2")
    return threads


def cached_states(source, progress=silent):
    network, tokenizer = open_backbone(ProtoLM(backbone=source))
    arguments = network, tokenizer, tiny.examples(40), progress, Checkpoints(None)
    precision = Precision(network.device, mixed=False)
    return states.CachedStates(*arguments, precision, with_middle=True)[range(40)][0]


@pytest.mark.parametrize(("family", "is_shared"), [("bert", True), ("deberta-v2", False)])
def test_sharing_cores_gives_the_same_states(encoding_threads, tmp_path, family, is_shared):
    source = tiny.save_model(tmp_path, family, head=False, num_hidden_layers=4)
    shared = cached_states(source)
    assert (threading.current_thread() not in encoding_threads) == is_shared
    hardware.share_cores(1)
    assert torch.equal(cached_states(source), shared)


def test_cancelled_encoding_leaves_no_thread_running(encoding_threads, backbone):
    def cancel(*arguments):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_states(backbone, cancel)
    assert {thread.is_alive() for thread in encoding_threads} == {False}


def test_a_saved_model_reloads_whole_and_holds_no_pickle(protolm, tmp_path):
    save_model(protolm, ProtoLM(backbone="gone"), tmp_path)
    reloaded = load_model(tmp_path)
    assert np.array_equal(reloaded.predict(INPUTS), protolm.predict(INPUTS))
    assert (reloaded.prototypes, reloaded.labels) == (protolm.prototypes, protolm.labels)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_a_model_from_a_later_format_is_refused(tmp_path):
    (tmp_path / MANIFEST).write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer secondguess"):
        load_model(tmp_path)


@pytest.mark.journey
@pytest.mark.parametrize("family", tiny.BACKBONES)
def test_fine_tuning_learns_three_classes_of_pairs_from_a_random_backbone(family, tmp_path):
    kind = ProtoLM(
        backbone=tiny.save_model(tmp_path, family, head=False),
        finetune=True,
        backbone_learning_rate=3e-3,
        prototypes=6,
        epochs=8,
        settling_steps=50,
    )
    train, test = (tiny.examples(n, seed=n, classes=3, pairs=True) for n in (240, 30))
    model = kind.build(Labels.found_in("abc"), train, 0, silent)
    assert accuracy(model.predict([e.texts for e in test]).argmax(1), test) >= 0.9


@pytest.mark.parametrize("family", tiny.BACKBONES)
def test_a_frozen_backbone_is_run_once_and_never_changed(family, tmp_path, monkeypatch):
    source = tiny.save_model(tmp_path / "source", family, head=False)
    kind, rows, encode = (
        ProtoLM(backbone=source, epochs=3, settling_steps=5),
        [],
        states.token_states,
    )
    monkeypatch.setattr(
        states, "token_states", lambda *args: rows.append(len(args[1].text_mask)) or encode(*args)
    )
    model = kind.build(tiny.LABELS, tiny.examples(40), 0, silent)
    assert sum(rows) == 40
    trained, original = model.network.backbone.state_dict(), load_encoder(source).state_dict()
    assert all(torch.equal(trained[k], original[k]) for k in original)

    save_model(model, kind, tmp_path / "saved")
    assert np.array_equal(load_model(tmp_path / "saved").predict(INPUTS), model.predict(INPUTS))


def test_a_text_beyond_the_limit_names_a_prototype_with_its_end_unread(backbone):
    train = [replace(e, texts=(e.texts[0] + " the film" * 30,)) for e in tiny.examples(20)]
    kind = ProtoLM(backbone=backbone, epochs=1, settling_steps=0, max_length=12)
    for prototype in kind.build(tiny.LABELS, train, 0, silent).prototypes:
        assert sum(prototype.attention[:10]) == pytest.approx(1, abs=1e-5)
        assert set(prototype.attention[10:]) == {None}


def test_the_default_prototypes_are_unique_and_vote_as_the_model_decides(protolm, backbone):
    kind, items = ProtoLM(backbone=backbone), tiny.examples(20, seed=5)
    figures = kind.evaluate(protolm, tiny.examples(80), items).figures
    assert figures["unique_prototypes"] >= 0.8
    assert figures["accuracy"] == figures["baseline_accuracy"] == figures["vote_agreement"] == 1


def test_the_baseline_is_a_probe_when_the_backbone_has_no_head(tmp_path):
    kind = ProtoLM(backbone=tiny.save_model(tmp_path, head=False), epochs=1, settling_steps=0)
    train, items = tiny.examples(200), tiny.examples(40, seed=3)
    evaluation = kind.evaluate(kind.build(tiny.LABELS, train, 0, silent), train, items)
    assert evaluation.figures["baseline_accuracy"] > 0.8
    assert "linear probe" in evaluation.notes[0]


@pytest.mark.journey
def test_five_classes_on_a_frozen_backbone_that_was_never_trained_match_the_probe(tmp_path):
    def rows(count, seed):
        """Each is labelled by its first word."""
        starts, examples = tiny.FILLER[:5], tiny.examples(count, seed)
        return [
            replace(e, texts=(f"{starts[e.row % 5]} {e.texts[0]}",), label=e.row % 5)
            for e in examples
        ]

    kind = ProtoLM(backbone=tiny.save_model(tmp_path, head=False), prototypes=50, epochs=15)
    model = kind.build(Labels.found_in("abcde"), rows(500, 0), 0, silent)
    figures = kind.evaluate(model, rows(500, 0), rows(200, 1)).figures
    assert figures["accuracy"] >= figures["baseline_accuracy"] > 0.5
    assert figures["vote_agreement"] >= 0.9


def test_a_model_saved_without_a_stretch_has_the_plain_distance(backbone, tmp_path):
    kind = ProtoLM(backbone=backbone, epochs=2, settling_steps=5, stretch=False)
    model = kind.build(tiny.LABELS, tiny.examples(40), 0, silent)
    save_model(model, kind, tmp_path)
    weights = load_file(tmp_path / "head.safetensors")
    assert not weights.pop("stretch").any()
    save_file(weights, tmp_path / "head.safetensors")
    assert np.array_equal(load_model(tmp_path).predict(INPUTS), model.predict(INPUTS))


@pytest.mark.parametrize(("lambdas", "moves_all"), [([0, 0.5, 0.5], False), ([1, 0, 0], True)])
def test_cohesion_and_separation_move_only_the_prototypes(backbone, lambdas, moves_all):
    kind, train = ProtoLM(backbone=backbone, finetune=True, lambdas=lambdas), tiny.examples(8)
    encoder, tokenizer = open_backbone(kind)
    precision = Precision(encoder.device, mixed=False)
    head, live = PrototypeHead(32, 2, 2), states.LiveStates(encoder, tokenizer, train, precision)
    head.stretch.data.normal_()
    EncodingLearner(head, live, torch.tensor([e.label for e in train]), kind, precision).step(
        range(8)
    )
    assert head.prototypes.grad.any()
    others = [head.w_nu, head.stretch, head.w_h, encoder.get_input_embeddings().weight]
    assert [bool(weight.grad.any()) for weight in others] == [moves_all] * 4
