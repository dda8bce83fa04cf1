import json
import weakref
from pathlib import Path
from statistics import fmean, stdev

import pytest
from django.core.management import CommandError

from ml.errors import InputError
from ml.models.mrd import MRD
from ml.models.protolm import states, sweeping
from ml.models.tokens import Tokenizer
from tests.support import tiny
from tests.support.commands import run
from tests.support.scripted import read_csv

pytestmark = pytest.mark.journey


def model(*arguments):
    return run("model", *arguments, "--json")[0]


def refuse(*arguments):
    raise AssertionError("It was trained again.")


def test_a_proto_lm_report_needs_only_the_models_folder(tmp_path, backbone):
    names = {"0": "<b>$Cold_{$", "1": "=熱い"}
    study = tiny.write_study(tmp_path / "study", backbone, labels=names)
    trained = model("train", study, "--out", tmp_path / "model")
    (tmp_path / "study").rename(tmp_path / "gone")
    folder = (tmp_path / "model").rename(tmp_path / "moved") / "report"
    reported = model("report", folder.parent)

    assert reported.items() >= trained.items()
    assert sorted(map(Path, reported["files"])) == sorted(folder.iterdir())
    for name in ("space", "comprehensiveness", "sufficiency"):
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    (figures,) = read_csv(folder / "figures.csv")
    assert figures["accuracy"] == figures["baseline_accuracy"] == "0.75"
    prototypes = read_csv(folder / "prototypes.csv")
    assert fmean(row["unique"] == "true" for row in prototypes) == trained["unique_prototypes"]
    assert {row["label"] for row in prototypes} == {"<b>$Cold_{$", "'=熱い"}
    space = read_csv(folder / "space.csv")
    assert [row["item"] for row in space if row["mistake"] == "true"] == ["1", "2"]
    assert [(row["end"], row["percent"]) for row in read_csv(folder / "faithfulness.csv")] == [
        (end, percent) for end in ("top", "bottom") for percent in ("1", "5", "10", "20", "50")
    ]
    page = (folder / "report.html").read_text("utf-8")
    assert "&lt;b&gt;$Cold" in page
    assert "<b>" not in page
    assert "Mistake B: item" in page


def test_a_classifier_made_elsewhere_has_a_report_too(tmp_path, backbone):
    study = tiny.write_study(tmp_path, backbone, model={"kind": "huggingface"})
    model("train", study, "--out", tmp_path / "model")
    model("report", tmp_path / "model", "--out", tmp_path / "elsewhere")
    assert read_csv(tmp_path / "elsewhere/confusion.csv") == [
        {"gold": "Cold", "Cold": "3", "Hot": "1"},
        {"gold": "Hot", "Cold": "1", "Hot": "3"},
    ]


@pytest.mark.parametrize("options", [[], ["--seeds", "0"]])
def test_a_classifier_whose_guessed_order_is_wrong_is_not_saved(tmp_path, backbone, options):
    def train(classes=None):
        labels = {"0": None, "1": None, "Gut": "1", "Schlecht": "0"}
        changes = {"model": {"kind": "huggingface", "classes": classes}, "labels": labels}
        study = tiny.write_study(tmp_path, backbone, items={"file": "train.csv"}, **changes)
        return model("train", study, "--out", tmp_path / "model", *options)

    with pytest.raises(InputError, match="right on 0 of 60 rows"):
        train()
    assert not list(tmp_path.glob("model/**/*.json"))
    assert train(["Schlecht", "Gut"])["accuracy"] == 1


def test_mrd_trains_several_seeds_once_and_reports_them_beside_mmi(tmp_path, monkeypatch):
    study = Path(model("toy", "--out", tmp_path, "--rows", 60)["study"])
    study.write_text(study.read_text().replace("[model]", "[model]\nepochs = 2\nhidden_size = 4"))
    out = tmp_path / "model"
    trained = model("train", study, "--out", out, "--seeds", "3,5")
    assert [each["seed"] for each in trained["seeds"]] == [3, 5]
    assert trained["f1"] == fmean(each["f1"] for each in trained["seeds"])

    model("report", out, "--no-rival")
    assert "MMI" not in (out / "report/report.html").read_text("utf-8")
    model("report", out)
    rows = read_csv(out / "report/objectives.csv")
    assert [(row["objective"], row["seed"]) for row in rows] == [
        (objective, seed) for objective in ("mrd", "mmi") for seed in "35"
    ]
    assert [float(row["f1"]) for row in rows[:2]] == [each["f1"] for each in trained["seeds"]]
    assert len(read_csv(out / "report/selections.csv")) == 500
    manifest = json.loads((out / "seed-3/rival-mmi/secondguess.json").read_text())
    assert manifest["model"]["objective"] == "mmi"

    monkeypatch.setattr(MRD, "build", refuse)
    assert model("train", study, "--out", out, "--seeds", "3,5") == trained
    assert model("report", out)["seeds"] == trained["seeds"]
    with pytest.raises(InputError, match="Name one of its seed-N folders"):
        run("explain", tmp_path / "items.csv", "--model", out, "--method", "mrd")
    with pytest.raises(InputError, match="already holds the models of several seeds"):
        model("train", study, "--out", out)


@pytest.mark.usefixtures("selecting_nothing")
def test_a_collapse_is_in_the_result_and_on_the_page(tmp_path):
    study = tiny.write_study(tmp_path, "gru", model=tiny.OFFLINE_MRD | {"epochs": 1})
    (warning,) = model("train", study, "--out", tmp_path / "model")["warnings"]
    assert "collapsed to an empty selection" in warning
    page = Path(model("report", tmp_path / "model")["files"][0]).read_text("utf-8")
    assert "MMI: The selector has collapsed" in page


def test_a_sweep_encodes_once_and_agrees_with_training(tmp_path, backbone, monkeypatch):
    study = tiny.write_study(tmp_path, backbone, model={"epochs": 1, "settling_steps": 5})
    trained, rows, encode = model("train", study, "--out", tmp_path / "m"), [], states.token_states
    monkeypatch.setattr(
        states, "token_states", lambda *args: rows.append(len(args[1].text_mask)) or encode(*args)
    )
    results = model("sweep", study, "--out", tmp_path / "sweep")["results"]

    assert sum(rows) == 60 + 8
    assert [(row["experiment"], row["value"]) for row in results] == [
        *(("lambda0", tenths / 10) for tenths in range(11)),
        *(("prototypes", n) for n in (2, 10, 20, 30)),
        *(("k", k) for k in (1, 2, 5, 10)),
    ]
    runs = read_csv(tmp_path / "sweep/runs.csv")
    own = [row for row in runs if (row["experiment"], row["value"]) == ("k", "1")]
    assert [row["seed"] for row in own] == ["0", "1", "2"]
    for name in ("accuracy", "unique_prototypes", "vote_agreement"):
        seeds, row = [float(row[name]) for row in own], read_csv(tmp_path / "sweep/k.csv")[0]
        assert seeds[0] == trained[name]
        assert (float(row[name]), float(row[f"{name}_sd"])) == (fmean(seeds), stdev(seeds))
    assert len(list((tmp_path / "sweep").glob("*.pdf"))) == 6
    assert not (tmp_path / "sweep/checkpoints").exists()


def test_an_interrupted_sweep_trains_only_what_is_left(tmp_path, backbone, monkeypatch):
    study = tiny.write_study(tmp_path, backbone, model={"finetune": True, "epochs": 1})
    arguments = ["sweep", study, "--out", tmp_path / "sweep", "--k", "1,2,3", "--seeds", "4"]
    tried, train_head = [], sweeping.train_head

    def stopping_once(settings, *rest):
        tried.append(settings.k)
        if tried == [1, 2]:
            raise KeyboardInterrupt
        return train_head(settings, *rest)

    monkeypatch.setattr(sweeping, "train_head", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        model(*arguments)
    assert [row["accuracy_sd"] for row in model(*arguments)["results"]] == [None] * 3
    assert tried == [1, 2, 2, 3]


def test_a_fine_tuning_sweep_frees_each_backbone_before_the_next(tmp_path, backbone, monkeypatch):
    study = tiny.write_study(tmp_path, backbone, model={"finetune": True, "epochs": 1})
    loaded, alive, open_backbone = [], [], sweeping.open_backbone

    def watched_open(settings):
        alive.append(sum(network() is not None for network in loaded))
        network, tokenizer = open_backbone(settings)
        loaded.append(weakref.ref(network))
        return network, tokenizer

    monkeypatch.setattr(sweeping, "open_backbone", watched_open)
    model("sweep", study, "--out", tmp_path / "sweep", "--k", "1,2", "--seeds", "0")
    assert alive == [0, 0]


def test_a_later_sweep_adds_to_the_first_unless_the_study_has_changed(tmp_path, backbone):
    study, out = tiny.write_study(tmp_path, backbone), tmp_path / "sweep"
    model("sweep", study, "--out", out, "--k", "2", "--seeds", "0,1")
    results = model("sweep", study, "--out", out, "--k", "1,2", "--lambda0", "1", "--seeds", "0")
    assert [(row["experiment"], row["value"], row["seeds"]) for row in results["results"]] == [
        ("lambda0", 1, 1),
        ("k", 1, 1),
        ("k", 2, 2),
    ]
    with pytest.raises(InputError, match="has a sweep of other settings or data"):
        model("sweep", tiny.write_study(tmp_path, backbone, model={"k": 2}), "--out", out)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (["--k", "99"], InputError, "--k 99: model.k: 99 is more than the 15"),
        (["--prototypes", "7"], InputError, "--prototypes 7: .*Use a multiple of 2"),
        (["--lambda0", "0.5,nan"], CommandError, "'nan' is not a number from 0 to 1"),
        (["--seeds", "1,x"], CommandError, "'x' is not a whole number"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(tmp_path, arguments, error, message):
    study = tiny.write_study(tmp_path, "no/such-model")
    with pytest.raises(error, match=message):
        model("sweep", study, "--out", tmp_path / "sweep", *arguments)


def test_a_folder_without_a_finished_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no evaluated model"):
        model("report", tmp_path)
    (tmp_path / "secondguess.json").write_text("{}")
    (tmp_path / "evaluation.json").write_text("[")
    with pytest.raises(InputError, match=r"evaluation\.json: is damaged"):
        model("report", tmp_path)


def test_the_toy_overwrites_nothing(tmp_path):
    (tmp_path / "train.csv").write_text("mine")
    with pytest.raises(InputError, match=r"train\.csv: already exists"):
        model("toy", "--out", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_report_replaces_its_own_files_and_no_others(tmp_path):
    study = tiny.write_study(tmp_path, "gru", model=tiny.OFFLINE_MRD | {"epochs": 1})
    model("train", study, "--out", tmp_path / "model")
    (tmp_path / "predictions.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would overwrite 'predictions\.csv'"):
        model("report", tmp_path / "model", "--out", tmp_path)
    (tmp_path / "predictions.csv").rename(tmp_path / "mine.csv")

    model("report", tmp_path / "model", "--out", tmp_path)
    assert (tmp_path / "objectives.csv").exists()
    model("report", tmp_path / "model", "--out", tmp_path, "--no-rival")
    assert not (tmp_path / "objectives.csv").exists()
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_seeds_of_different_settings_are_never_averaged(tmp_path):
    def train(out, *seeds, **settings):
        study = tiny.write_study(tmp_path, "gru", model=tiny.OFFLINE_MRD | {"epochs": 1} | settings)
        model("train", study, "--out", out, *seeds)

    train(tmp_path / "model", "--seeds", "0,1")
    train(tmp_path / "model/seed-0", sparsity=0.6)
    with pytest.raises(InputError, match="its seeds were trained on different settings"):
        model("report", tmp_path / "model")


def test_an_interrupted_save_is_never_loaded_and_can_be_finished(tmp_path, backbone, monkeypatch):
    arguments = ["train", tiny.write_study(tmp_path, backbone), "--out", tmp_path / "model"]
    with monkeypatch.context() as patch:
        patch.setattr(Tokenizer, "save", lambda *_: tmp_path.write_text("a folder"))
        with pytest.raises(InputError, match="cannot write"):
            model(*arguments)
    with pytest.raises(InputError, match="saving it was interrupted"):
        run("explain", tmp_path / "items.csv", "--model", tmp_path / "model", "--method", "pe")
    assert model(*arguments)["accuracy"] == 0.75


def test_a_rival_needs_its_backbone_only_until_it_is_trained(tmp_path):
    source = Path(tiny.save_model(tmp_path / "source"))
    study = tiny.write_study(tmp_path, str(source), model=tiny.OFFLINE_MRD | {"epochs": 1})
    for name in ("with", "without"):
        model("train", study, "--out", tmp_path / name)
    first = model("report", tmp_path / "with")
    source.rename(tmp_path / "moved")
    assert model("report", tmp_path / "with") == first
    with pytest.raises(InputError, match=r"there is no folder .*add --no-rival"):
        model("report", tmp_path / "without")
