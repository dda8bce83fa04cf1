"""What training promises, whatever the kind."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from ml.errors import InputError
from ml.models import hardware
from ml.models.mrd import MRD
from ml.models.protolm import ProtoLM, states
from ml.models.training import loop
from ml.models.training.checkpoints import Checkpoints
from ml.progress import silent
from tests.support import tiny

TRAIN = tiny.examples(48)
INPUTS = [example.texts for example in tiny.examples(20, seed=5)]


@pytest.fixture(params=["frozen", "fine-tuned", "mrd", "mrd on a transformer"])
def kind(request, backbone):
    shared = {"epochs": 3, "batch_size": 12, "validation": 0.25}
    if request.param.startswith("mrd"):
        source = "gru" if request.param == "mrd" else backbone
        return MRD(backbone=source, embeddings=backbone, finetune=True, hidden_size=8, **shared)
    return ProtoLM(
        backbone=backbone, finetune=request.param == "fine-tuned", settling_steps=5, **shared
    )


def weights(model):
    return torch.cat([p.flatten() for p in model.network.parameters()])


def stop_at(stage, step):
    def progress(activity, done, total):
        if activity.startswith(stage) and done == step:
            raise KeyboardInterrupt

    return progress


@pytest.fixture
def saving_every_step(monkeypatch):
    monkeypatch.setattr(loop, "_MIN_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop, "_SHARE_SPENT_SAVING", float("inf"))


@pytest.mark.journey
@pytest.mark.usefixtures("saving_every_step")
def test_a_run_stopped_within_an_epoch_resumes_to_the_same_weights(kind, tmp_path):
    whole, steps = kind.build(tiny.LABELS, TRAIN, 0, silent), []
    with pytest.raises(KeyboardInterrupt):
        kind.build(tiny.LABELS, TRAIN, 0, stop_at("training", 5), tmp_path)
    resumed = kind.build(tiny.LABELS, TRAIN, 0, lambda *step: steps.append(step), tmp_path)

    assert [done for activity, done, _ in steps if activity.startswith("training")] == [6, 7, 8, 9]
    assert "encoding" not in {activity for activity, *_ in steps}
    assert torch.equal(weights(resumed), weights(whole))
    assert resumed.history == whole.history


@pytest.mark.parametrize("kind", ["frozen", "mrd"], indirect=True)
def test_rationales_play_no_part_in_training_or_in_choosing_an_epoch(kind):
    rng = random.Random(0)
    marked = [
        replace(e, rationale=tuple(rng.random() < 0.5 for _ in e.texts[0].split())) for e in TRAIN
    ]
    without, given = (kind.build(tiny.LABELS, rows, 0, silent) for rows in (TRAIN, marked))
    assert torch.equal(weights(given), weights(without))
    assert given.history == without.history
    assert any("loss" in epoch and epoch["kept"] for epoch in given.history)


def test_encoding_resumes_and_a_damaged_checkpoint_is_done_again(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(states, "_EXAMPLES_PER_FILE", 12)
    kind, steps = ProtoLM(backbone=backbone, epochs=1, settling_steps=0), []
    with pytest.raises(KeyboardInterrupt):
        kind.build(tiny.LABELS, TRAIN, 0, stop_at("encoding", 48), tmp_path)
    (tmp_path / "states-1.safetensors").write_bytes(b"cut short")
    resumed = kind.build(tiny.LABELS, TRAIN, 0, lambda *step: steps.append(step), tmp_path)
    assert [done for activity, done, _ in steps if activity == "encoding"] == [24, 48]
    assert torch.equal(weights(resumed), weights(kind.build(tiny.LABELS, TRAIN, 0, silent)))


class Scripted(loop.Learner):
    """Its one weight counts its steps, and its validation losses are given."""

    def __init__(self, losses):
        self.module, self.optimisers, self.losses = torch.nn.Linear(1, 1), [], iter(losses)
        self.precision = hardware.Precision(torch.device("cpu"), mixed=False)
        self.module.bias.data.zero_()
        self.seen = set()

    def step(self, positions):
        self.module.bias.data += 1
        self.seen.update(positions)

    def validate(self, positions):
        return {"loss": next(self.losses)}


@pytest.mark.parametrize(("fewest", "run", "kept"), [(1, 4, 2), (3, 7, 5)])
def test_training_stops_after_its_patience_and_keeps_the_best_epoch(fewest, run, kept):
    learner = Scripted([5, 1, 4, 3, 2, 6, 7, 0, 0])
    schedule = loop.Schedule([0, 1], [2], [1] * 3, 2, 9, patience=2, seed=0, min_epochs=fewest)
    history = loop.fit(learner, schedule, Checkpoints(None), silent)
    assert [row["kept"] for row in history] == [epoch == kept for epoch in range(1, run + 1)]
    assert (learner.module.bias.item(), learner.seen) == (kept, {0, 1})


@given(st.integers(6, 60), st.floats(0, 0.5), st.integers(1, 2), st.integers(0, 99))
def test_the_split_keeps_copies_together_and_enough_of_each_class(count, share, keep, seed):
    examples = tiny.examples(count, classes=3)
    examples += [replace(e, texts=(e.texts[0].upper(),)) for e in examples[::2]]
    fitting, held_out = MRD(validation=share).split(examples, seed, keep)
    assert sorted(fitting + held_out) == list(range(len(examples)))
    seen = {(examples[p].label, examples[p].texts[0].lower()) for p in fitting}
    assert not seen & {(examples[p].label, examples[p].texts[0].lower()) for p in held_out}
    assert all(sum(label == each for each, _ in seen) >= keep for label in range(3))
    assert count - len(seen) <= round(count * share)


@given(st.integers(1, 90), st.integers(1, 9), st.integers(0, 99))
def test_an_epoch_has_every_row_once(rows, size, seed):
    lengths = [row % 7 for row in range(rows)]
    schedule = loop.Schedule(list(range(rows)), [], lengths, size, 1, 1, seed)
    batches = schedule.batches(0)
    assert sorted(row for batch in batches for row in batch) == list(range(rows))
    assert len(batches) == schedule.steps_per_epoch


@pytest.mark.parametrize("half", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("kind", ["frozen", "fine-tuned", "mrd on a transformer"], indirect=True)
def test_mixed_precision_runs_the_backbone_in_16_bits_and_keeps_32_bit_weights(
    kind, half, monkeypatch
):
    """The CPU stands in for a GPU: autocast and the loss scaler are the same on both."""
    monkeypatch.setattr(hardware, "training_half_dtype", lambda device: half)
    types = set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda module, _, out: types.add(out.dtype) if type(module) is torch.nn.Linear else None
    ):
        kind.model_copy(update={"mixed_precision": False}).build(tiny.LABELS, TRAIN, 0, silent)
        assert types == {torch.float32}
        model = kind.build(tiny.LABELS, TRAIN, 0, silent)
    assert half in types
    assert weights(model).dtype == torch.float32
    assert np.isfinite(model.predict(INPUTS)).all()


def test_a_loss_that_turns_nan_says_which_rate_to_lower(kind, monkeypatch):
    descend = loop.Learner.descend

    def overshoot(learner, loss, *optimisers):
        descend(learner, loss, *optimisers)
        for weight in learner.module.parameters():
            weight.data.fill_(torch.inf)

    monkeypatch.setattr(loop.Learner, "descend", overshoot)
    with pytest.raises(InputError, match=r"the loss became NaN\. Lower model\.\w*learning_rate"):
        kind.build(tiny.LABELS, TRAIN, 0, silent)


@pytest.mark.parametrize("finetune", [False, True])
def test_a_backbone_that_gives_nan_is_named(tmp_path, finetune):
    source = tiny.save_model(tmp_path)
    damaged = {name: w * torch.nan for name, w in load_file(tmp_path / "model.safetensors").items()}
    save_file(damaged, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match=r"model\.backbone: its states are NaN"):
        ProtoLM(backbone=source, finetune=finetune).build(tiny.LABELS, TRAIN, 0, silent)


def test_a_full_gpu_says_what_to_lower(kind, monkeypatch):
    def full(*arguments, **options):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(torch.Tensor, "backward", full)
    with pytest.raises(InputError, match=r"GPU ran out of memory\. Lower model\.batch_size"):
        kind.build(tiny.LABELS, TRAIN, 0, silent)
