from pathlib import Path

import pytest

from ml.errors import InputError
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny


def plan(folder, **changes):
    return make_plan(load_study(tiny.write_study(folder, "some/model", **changes)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"slug": None, "slgu": "x"}, "unknown key 'slgu'. Did you mean 'slug'"),
        ({"design": {"anotators": 2}}, "'design.anotators'. Did you mean 'annotators'"),
        ({"train": {"lable": 2}}, "'train.lable'. Did you mean 'label'"),
        ({"model": {"fine_tune": True}}, "'model.fine_tune'. Did you mean 'finetune'"),
        ({"explain.lime": {"sample": 9}}, "'explain.lime.sample'. Did you mean 'samples'"),
        ({"explain.lim": {}}, "unknown method 'lim'. Did you mean 'lime'"),
        ({"items": None}, "the key 'items' is missing"),
        ({"design": "forward"}, "design: should be a table"),
        ({"slug": "../up"}, "slug: use up to 80 letters"),
        ({"title": "a\0b"}, "'title' holds a NUL"),
        ({"seed": "0"}, r"seed: should be a valid integer \(it is '0'\)"),
        ({"labels": {"1": "Cold"}}, "labels: 'cold' is listed twice"),
        ({"items": {"text": 0}}, "items.text: a column is a name, or a number from 1"),
        ({"items": {"text": ["text", "predicted"]}}, "both name one column, or both two"),
        ({"items": {"output": "predicted"}}, "set model.kind to 'external'"),
        ({"train": None}, r"needs a \[train\] table"),
        ({"train": {"rows": 61}}, "train.rows: 61 asked for, but the file has 60"),
        ({"model": {"kind": "proto"}}, "unknown kind 'proto'. Did you mean 'protolm'"),
        ({"model": {"backbone": "./nowhere"}}, "model.backbone: there is no folder"),
        ({"model": {"backbone": "~nobody-at-all/x"}}, "model.backbone: there is no folder"),
        ({"model": {"lambdas": [0.5, 0.5, 0.5]}}, "must sum to 1, not 1.5"),
        ({"model": {"prototypes": 5}}, "Use a multiple of 2"),
        ({"model": {"prototypes": 100}}, "30 distinct examples of '0', too few for 50"),
        ({"model": {"k": 16}}, "model.k: 16 is more than the 15"),
        ({"model": {"validation": 0.9}}, "model.validation: should be less than or equal to 0.5"),
        ({"model": {"classes": ["0", "2"]}}, "model.classes: should list each of '0', '1' once"),
        ({"mrd": {"sparsty": 0.2}}, "'mrd.sparsty'. Did you mean 'sparsity'"),
        ({"mrd": {"sparsity": 15}}, "mrd.sparsity: should be less than 1"),
        ({"mrd": {"backbone": "./nowhere"}}, "mrd.backbone: there is no folder"),
        ({"model": {"kind": "mrd"}, "mrd": {"epochs": 1}}, r"Move its keys to \[model\]"),
        (
            {"model": {"kind": "huggingface"}, "train": None, "design": {"conditions": ["mrd"]}},
            r"'mrd' trains a model of its own, and needs a \[train\] table",
        ),
        (
            {"model": {"kind": "mrd", "backbone": "gru"}, "design": {"conditions": ["gb"]}},
            "'gb' needs a model with gradients through.* can supply 'ne', 'lime', 'ig', 'mrd'",
        ),
        ({"pages": {"consent": " "}}, "pages.consent: should not be blank"),
        ({"pages": {"language": "German!"}}, "pages.language: should be a tag"),
        ({"phrases": {"nxt": "Weiter"}}, "unknown key 'nxt'. Did you mean 'next'"),
        ({"phrases": {"count": "Text {n}"}}, "'count' should have {count} and {number}"),
        ({"practice": {"items": 5}}, "practice.items: 5 asked for, but only 4 rows"),
        ({"practice": {"items": [9]}}, "has no row 9"),
        ({"practice": {"items": [1], "feedback": {"2": "No"}}}, "feedback is for row '2'"),
        ({"checks": {"tries": 1}}, "checks.tries: should be greater than or equal to 2"),
        ({"checks": {"exclude": ["speed"]}}, "'speed' is unknown. Did you mean 'speeding'"),
        ({"checks": {"exclude": ["attention"]}}, "asks for no such checks"),
        (
            {"checks": {"comprehension": [tiny.COMPREHENSION | {"answer": "It"}]}},
            "the answer 'It' is not among its choices",
        ),
        ({"recruiting": {"completion_url": "javascript:x"}}, "should look like https://"),
        ({"recruiting": {"lease_minutes": 0}}, "lease_minutes: should be greater than 0"),
        ({"design": {"annotators": 0}}, "design.annotators: should be greater than or equal to 1"),
        ({"design": {"items": 9}}, r"design.items: 9 asked for, but \[items\] has 8"),
        ({"design": {"conditions": ["ne", "ne"]}}, "'ne' is listed twice"),
        ({"design": {"conditions": ["LIME"]}}, "'LIME' is unknown. Did you mean 'lime'"),
        (
            {"model": {"kind": "huggingface"}, "design": {"conditions": ["pe"]}},
            "'pe' needs a model with prototypes.* can supply 'ne', 'lime', 'ig', 'gb'",
        ),
    ],
)
def test_a_bad_study_file_is_refused_by_file_key_and_cause(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        plan(tmp_path, **changes)


def test_broken_toml_names_its_line(tmp_path):
    (path := tmp_path / "study.toml").write_text('slug = "x"\ntitle = oops\n')
    with pytest.raises(InputError, match=r"study\.toml: not valid TOML.*line 2"):
        load_study(path)


def test_an_unknown_label_names_its_file_and_line(tmp_path):
    with pytest.raises(InputError, match=r"train\.csv, line 3: unknown label '1'"):
        plan(tmp_path, labels={"1": None, "2": "Hot"})


def test_an_unrecognised_header_does_not_become_a_class(tmp_path):
    path = tiny.write_study(tmp_path, labels=None, items={"text": 1, "label": 2, "output": 2})
    rows = "".join(f"Text {number},{number % 2}\n" for number in range(20))
    (tmp_path / "items.csv").write_text("What did you think of the film?,Rating\n" + rows)
    with pytest.raises(InputError, match=r"'Rating' is only in .*items\.csv, line 1"):
        load_study(path)


def test_a_study_file_saved_on_windows_reads_the_same(tmp_path):
    clean = plan(tmp_path)
    path = clean.study.path
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert make_plan(load_study(path)).fingerprint() == clean.fingerprint()


def test_labels_keep_the_files_order_and_default_to_the_sorted_values(tmp_path):
    assert plan(tmp_path, labels=None).study.labels.names == ("0", "1")
    path = tiny.write_study(tmp_path, labels=None)
    path.write_text(path.read_text() + '[labels]\n1 = "Hot"\n0 = "Cold"\n')
    study = load_study(path)
    assert study.labels.names == ("Hot", "Cold")
    assert (study.items[0].label, study.items[0].output) == (0, 1)


@pytest.mark.parametrize("count", [8, 10])
def test_a_text_is_drawn_twice_only_if_there_are_too_few(tmp_path, count):
    path = tiny.write_study(tmp_path, design={"items": count})
    header, *rows = (tmp_path / "items.csv").read_text().splitlines(keepends=True)
    (tmp_path / "items.csv").write_text(header + "".join(rows * 3))
    items = make_plan(load_study(path)).provisional.items
    assert (len({item.row for item in items}), len({item.texts for item in items})) == (count, 8)


def test_unused_settings_for_mrd_are_noted(tmp_path):
    (note,) = plan(tmp_path, mrd={"epochs": 1}, design={"conditions": ["ne"]}).study.notes
    assert "[mrd] is not used" in note


def test_the_fingerprint_follows_the_contents_not_the_folder(tmp_path):
    first = plan(tmp_path / "here").fingerprint()
    assert first == plan(tmp_path / "there").fingerprint() != plan(tmp_path, seed=1).fingerprint()


def test_the_demo_covers_every_condition_of_the_proto_lm_paper():
    demo = make_plan(load_study(Path(__file__).parents[3] / "demo/study.toml"))
    assert (list(demo.conditions), demo.study.notes) == (
        ["ne", "random", "pe", "pe_output", "lime", "ig", "gb"],
        [],
    )


@pytest.mark.parametrize(("name", "train", "items"), [("sst2", 6920, 872), ("qnli", 4000, 5463)])
def test_the_papers_studies_have_42_seats_of_50_items(shared, name, train, items):
    paper = make_plan(load_study(shared / "studies" / f"{name}.toml"))
    assert (len(paper.study.train), len(paper.study.items)) == (train, items)
    assert [len(seat.trials) for seat in paper.seats] == [50] * 42


@pytest.mark.parametrize(
    ("name", "train", "items", "classes", "texts"),
    [
        ("sst2", 6920, 872, 2, 1),
        ("qnli", 4000, 5463, 2, 2),
        ("mnli", 8999, 1000, 3, 2),
        ("sst5", 8544, 1101, 5, 1),
        ("imdb", 1707, 245, 2, 1),
    ],
)
def test_each_benchmarks_study_reads_all_its_data(shared, name, train, items, classes, texts):
    path = Path(__file__).parents[3] / f"benchmarks/studies/{name}.toml"
    study = make_plan(load_study(path)).study
    assert (len(study.train), len(study.items)) == (train, items)
    assert (len(study.labels), len(study.items[0].texts)) == (classes, texts)
