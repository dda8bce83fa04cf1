import shutil

import numpy as np
import pytest
import torch

from ml.data.labels import Labels
from ml.data.toy import Toy
from ml.errors import InputError
from ml.explain.registry import parse_method
from ml.models.hub import load_encoder
from ml.models.mrd import DEFAULT_EMBEDDINGS, MRD
from ml.models.mrd.embeddings import pretrained_table
from ml.models.mrd.selections import collapse_warnings, no_effect_warnings, overlap, selected_share
from ml.models.saving import load_model, save_model
from ml.progress import silent
from ml.study.documents import shareable_document
from tests.support import tiny

INPUTS = [example.texts for example in tiny.examples(20, seed=5)]


@pytest.fixture(scope="module")
def gru():
    return MRD(**tiny.MRD).build(tiny.LABELS, tiny.examples(60), 0, silent)


@pytest.mark.journey
def test_it_finds_the_cause_and_not_the_shortcut():
    toy = Toy(words=10, span=2, filler_words=30, planted_words=4)
    kind = MRD(embeddings="learned", sparsity=0.2, hidden_size=32, epochs=16)
    model = kind.build(tiny.LABELS, toy.examples(1000, seed=1), 0, silent)
    evaluation = kind.evaluate(model, [], toy.examples(200, seed=2))
    assert evaluation.figures["f1"] >= 0.9
    assert evaluation.figures["accuracy"] == 1
    assert evaluation.figures["complement_accuracy"] < 0.95
    assert evaluation.warnings == []


def test_the_toy_has_its_cause_in_one_span_and_a_shortcut_that_mostly_agrees():
    examples, agreeing = Toy().examples(3000, seed=0), 0
    for example in examples:
        words, side = example.texts[0].split(), "AB"[example.label]
        start = example.rationale.index(True)
        assert (len(words), sum(example.rationale)) == (20, 3)
        assert all(word.startswith(f"cause{side}") for word in words[start : start + 3])
        agreeing += sum(word.startswith(f"shortcut{side}") for word in words) == 3
    assert agreeing / 3000 == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(
    ("family", "finetune"),
    [
        ("learned", False),
        ("embeddings", False),
        ("bert", False),
        ("bert", True),
        ("roberta", True),
        ("bart", True),
    ],
)
def test_a_saved_model_reloads_whole_and_padding_changes_nothing(family, finetune, tmp_path):
    if family == "learned":
        source = {"embeddings": "learned"}
    elif family == "embeddings":
        source = {"embeddings": tiny.save_model(tmp_path / "source", head=False)}
    else:
        source = {"backbone": tiny.save_model(tmp_path / "source", family, head=False)}
    kind = MRD(**source, finetune=finetune, epochs=2, sparsity=0.5, backbone_learning_rate=0.01)
    train = tiny.examples(30, classes=3, pairs=True)
    inputs = [example.texts for example in train]
    model = kind.build(Labels.found_in("abc"), train, 0, silent)
    save_model(model, kind, tmp_path / "saved")
    shutil.rmtree(tmp_path / "source", ignore_errors=True)
    reloaded = load_model(tmp_path / "saved")

    assert np.array_equal(reloaded.predict(inputs), model.predict(inputs))
    assert {path.suffix for path in (tmp_path / "saved").iterdir()} == {".json", ".safetensors"}
    padded = [*inputs, ("the film " * 6, "a story " * 6)]
    alone = np.vstack([model.predict([texts]) for texts in inputs])
    assert reloaded.predict(padded)[:-1] == pytest.approx(alone, abs=1e-5)
    assert reloaded.select(padded)[:-1] == [model.select([texts])[0] for texts in inputs]


def test_pretrained_embeddings_keep_their_relative_distances_and_are_not_trained(backbone):
    model = MRD(embeddings=backbone, epochs=1).build(tiny.LABELS, tiny.examples(20), 0, silent)
    table = model.network.backbone.embeddings.weight
    assert torch.equal(table, pretrained_table(backbone))
    original = load_encoder(backbone).get_input_embeddings().weight.detach()
    ours, theirs = torch.pdist(table), torch.pdist(original)
    torch.testing.assert_close(ours / ours.max(), theirs / theirs.max())


def test_a_failed_download_says_how_to_go_without():
    with pytest.raises(InputError, match=r'could not be loaded.*set embeddings = "learned"'):
        MRD(embeddings="nobody/nothing").build(tiny.LABELS, tiny.examples(20), 0, silent)


def test_embeddings_in_a_folder_are_known_by_their_content_and_its_path_is_not_shared(tmp_path):
    for name in ("one", "other"):
        tiny.save_model(tmp_path / name)
    one, other = (MRD(embeddings=name).located(tmp_path) for name in ("one", "other"))
    assert one.embeddings == str(tmp_path / "one")
    assert one.identity() == other.identity() != MRD().identity()
    assert shareable_document({"items": {}, "mrd": one.model_dump()})["mrd"]["embeddings"] == "one"
    with pytest.raises(InputError, match=r"model\.embeddings: there is no folder"):
        MRD(embeddings="./nowhere").located(tmp_path)


def test_a_file_of_format_1_stands_for_the_model_that_it_trained(tmp_path):
    (tmp_path / DEFAULT_EMBEDDINGS).mkdir(parents=True)
    kind = MRD().located(tmp_path).as_in_format1()
    assert (kind.embeddings, kind.pooling, kind.dropout) == ("learned", "kept", 0)
    assert (kind.hidden_size, MRD(hidden_size=32).as_in_format1().hidden_size) == (64, 32)
    assert not kind.identity().keys() & {"embeddings", "pooling", "dropout"}


def test_a_transformer_is_the_same_model_whatever_the_grus_defaults():
    kind = MRD(backbone="owner/name", hidden_size=64)
    assert kind.identity() == kind.as_in_format1().identity()


def test_the_default_embeddings_give_way_to_learned_ones_for_words_that_they_lack(tmp_path):
    kind = MRD(embeddings=tiny.save_model(tmp_path / DEFAULT_EMBEDDINGS), epochs=1)
    assert not kind.build(tiny.LABELS, tiny.examples(20), 0, silent).has_learned_embeddings
    made_up = Toy().examples(20, seed=0)
    save_model(kind.build(tiny.LABELS, made_up, 0, silent), kind, tmp_path / "saved")
    model = load_model(tmp_path / "saved")
    learned = MRD(embeddings="learned", epochs=1).build(tiny.LABELS, made_up, 0, silent)
    assert model.hash == learned.hash
    assert "MRD learned its own" in kind.evaluate(model, [], made_up).warnings[-1]


@pytest.mark.parametrize("name", ["mrd.safetensors", "tokenizer.json"])
def test_a_damaged_file_is_named(gru, tmp_path, name):
    save_model(gru, MRD(**tiny.MRD), tmp_path)
    (tmp_path / name).write_text("{")
    with pytest.raises(InputError, match="is damaged"):
        load_model(tmp_path)


def test_explaining_scores_each_word_1_or_0_and_lists_the_spans_of_each_text(gru, monkeypatch):
    monkeypatch.setattr(gru, "select", lambda *given: [[False, True, True, True, None]])
    result = parse_method("mrd", {}).explain(gru, ("The old FIRE,", "was long"))
    assert (result["words"], result["target"]) == (["The", "old", "FIRE,", "was", "long"], 1)
    assert (result["scores"], result["spans"]) == ([0, 1, 1, 1, None], [[1, 3], [3, 4]])


def test_words_beyond_the_limit_are_unread_and_odd_texts_are_read():
    kind = MRD(embeddings="learned", epochs=1, max_length=5)
    model = kind.build(tiny.LABELS, tiny.examples(20), 0, silent)
    long, *odd = model.select([("a film " * 3,), ("雪が降る",), ("\u200b",), ("🔥",)])
    assert [chosen is None for chosen in long] == [False] * 4 + [True] * 2
    assert len(odd[0]) == 4
    assert np.isfinite(model.predict([("",), ("\u200b",), ("🔥",)])).all()


def test_overlap_counts_words_and_an_unread_word_is_missed():
    selections = [[True, True, False, None], [True, False], [True]]
    rationales = [[True, False, True, True], [True, False], None]
    assert overlap(selections, rationales) == (2 / 3, 2 / 4, 4 / 7)
    assert overlap(selections, [None] * 3) is None
    assert selected_share(selections) == 4 / 6


@pytest.mark.parametrize(
    ("selections", "message"),
    [
        ([[False] * 10] * 4, "collapsed to an empty selection"),
        ([[True] * 10] * 4, "collapsed to the full text"),
        ([[True] * 3 + [False] * 7] * 4, "has not converged: it selects 30.0%"),
        ([[True] * 10] + [[False] * 10] * 3, "picks nothing in 3 of 4 texts"),
    ],
)
def test_a_collapse_is_named_with_what_to_change(selections, message):
    (warning,) = collapse_warnings(selections, 0.15)
    assert message in warning
    assert "sparsity" in warning.partition(". ")[2]
    # The browser shows these warnings, so they name no key of the study file.
    assert not {"`", "_"} & set(warning)


def test_a_selection_that_the_predictor_does_not_miss_draws_a_warning():
    assert "changes only 1 of 100 predictions" in no_effect_warnings([0] * 100, [1] + [0] * 99)[0]
    assert no_effect_warnings([0] * 100, [1] * 10 + [0] * 90) == []
