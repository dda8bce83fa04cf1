import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from ml.api import explain
from ml.data.labels import Labels
from ml.errors import InputError
from ml.models.hub import load_classifier
from ml.models.huggingface import HuggingFace
from ml.models.huggingface.classes import match_classes
from ml.models.saving import load_model, save_model
from tests.support import tiny


@pytest.mark.parametrize(
    ("head", "values", "stated", "order"),
    [
        (["NEGATIVE", "POSITIVE"], ["positive", "negative"], None, [1, 0]),
        (["c", "a", "b"], ["a", "b", "c"], None, [1, 2, 0]),
        (["LABEL_0", "LABEL_1"], ["1", "0"], None, [1, 0]),
        (["LABEL_0", "LABEL_1"], ["bad", "good"], None, [0, 1]),
        (["LABEL_0", "LABEL_1"], ["bad", "good"], ["good", "bad"], [1, 0]),
        (["LABEL_0"], ["entailment", "not_entailment"], None, [1, 0]),
        (["LABEL_0"], ["0", "1"], None, [0, 1]),
    ],
)
def test_outputs_are_matched_to_classes(head, values, stated, order):
    assert match_classes(head, Labels(tuple(values), tuple(values)), stated) == order


@pytest.mark.parametrize(
    ("head", "values", "message"),
    [
        (["a", "b", "c"], ["a", "b"], "tells 3 classes apart, but the study has 2"),
        (["LABEL_0"], ["spam", "ham"], "List them as model.classes"),
        (["negative", "positive"], ["positive", "other"], "List them as model.classes"),
    ],
)
def test_outputs_that_cannot_be_matched_are_refused(head, values, message):
    with pytest.raises(InputError, match=message):
        match_classes(head, Labels(tuple(values), tuple(values)), None)


def test_a_head_for_another_task_is_no_match_unless_order_is_trusted():
    with pytest.raises(InputError, match="Cannot tell"):
        match_classes(["bad", "good"], Labels.found_in(["ham", "spam"]), None, by_order=False)


def test_weights_that_do_not_fit_their_configuration_are_refused(tmp_path):
    tiny.save_model(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace('"hidden_size": 32', '"hidden_size": 16'))
    with pytest.raises(InputError, match="could not be loaded"):
        load_model(tmp_path)


@pytest.mark.parametrize("outputs", [1, 3])
def test_probabilities_are_the_librarys_own(tmp_path, outputs):
    folder = tiny.save_model(tmp_path, num_labels=outputs, initializer_range=0.5)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)("a", "fire", return_tensors="pt")
    logits = transformers.BertForSequenceClassification.from_pretrained(folder)(**inputs).logits[0]
    expected = logits.sigmoid() if outputs == 1 else logits.softmax(0)
    ours = load_model(folder).predict([("a", "fire")])[0]
    assert ours[-outputs:] == pytest.approx(expected.tolist(), abs=1e-6)


def test_the_order_of_classes_survives_saving(backbone, tmp_path):
    kind = HuggingFace(backbone=backbone)
    save_model(kind.open(Labels(("1", "0"), ("Hot", "Cold"))), kind, tmp_path)
    assert load_model(tmp_path).predict([("the film was fire",)]).argmax() == 0


def test_a_checkpoint_without_a_head_is_refused(tmp_path):
    with pytest.raises(InputError, match="no trained classification head"):
        load_model(tiny.save_model(tmp_path, head=False))


def test_a_checkpoint_without_its_tokenizer_is_refused(tmp_path):
    tiny.save_model(tmp_path)
    for path in tmp_path.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="tokenizer"):
        load_model(tmp_path)


def test_a_words_score_sums_its_tokens_across_a_pair(backbone):
    # [CLS] fire ##s . [SEP] the snow ##ing [SEP]
    alignment = load_model(backbone).tokenizer.align(("fires.", "the snowing"))
    assert alignment.word_scores([100, 1, 2, 3, 100, 4, 5, 6, 100]) == [6, 4, 11]


@pytest.mark.parametrize("fault", ["pickle", "code"])
def test_a_model_that_could_run_code_is_refused(backbone, tmp_path, fault):
    folder = shutil.copytree(backbone, tmp_path / "model")
    if fault == "pickle":
        torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()
    else:
        own = dict.fromkeys(["AutoConfig", "AutoModelForSequenceClassification"], "own.Own")
        (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
        (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="could not be loaded"):
        load_classifier(str(folder))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("problem", ["multi_label_classification", "regression"])
def test_a_head_whose_outputs_do_not_compete_is_refused(tmp_path, problem):
    with pytest.raises(InputError, match="does not choose one class"):
        load_model(tiny.save_model(tmp_path, num_labels=3, problem_type=problem))


def test_a_regression_head_of_one_output_is_refused_unless_it_was_saved_before(tmp_path):
    folder = tiny.save_model(tmp_path, num_labels=1, problem_type="regression")
    with pytest.raises(InputError, match="is for regression: its one output is a score"):
        load_model(folder)
    manifest = {"format": 1, "model": {"kind": "huggingface", "backbone": "lab/ratings"}}
    manifest["labels"] = tiny.LABELS.pairs()
    (tmp_path / "secondguess.json").write_text(json.dumps(manifest))
    assert load_model(folder).predict([("fire",)]).shape == (1, 2)


@pytest.mark.parametrize("classes", [None, ["0", "1"], ["1", "0"]])
def test_one_output_that_is_above_zero_whatever_the_label_is_refused(classes):
    kind, gold = HuggingFace(backbone="lab/ratings", classes=classes), [0, 1] * 10
    kind.check_head(["LABEL_0"], tiny.LABELS, gold, gold)
    with pytest.raises(InputError, match=r"for 10 of the 10 rows .+ a regression score"):
        kind.check_head(["LABEL_0"], tiny.LABELS, [int((classes or "01")[1])] * 20, gold)


@pytest.mark.parametrize(
    ("family", "special_tokens"),
    [*((f, False) for f in ("gpt2", "qwen3", "bert")), ("roberta", True), ("bart", True)],
)
def test_empty_texts_are_read_alike_alone_and_among_others(tmp_path, family, special_tokens):
    config = {"special_tokens": special_tokens, "initializer_range": 0.2, "init_std": 0.2}
    model = load_model(tiny.save_model(tmp_path, family, **config))
    inputs = [("",), (" ",), ("", ""), ("fire", ""), ("", "fire"), ("the film was fire",)]
    alone = np.concatenate([model.predict([texts]) for texts in inputs])
    assert model.predict(inputs) == pytest.approx(alone, abs=1e-5)
    # Padding changes nothing, even where the model chooses to go without it.
    padded = model.network(model.tokenizer.batch(inputs[::5], "cpu")).softmax(1)
    assert padded.numpy() == pytest.approx(alone[::5], abs=1e-5)
    assert explain(model, "", "ig")["scores"] == []
