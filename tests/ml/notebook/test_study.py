import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import ClassLabel, Dataset, DatasetDict

from ml import notebook as sg
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support.commands import run

COLUMNS = {"text": "text", "label": "label", "output": "pred"}


@pytest.fixture
def study(frame):
    study = sg.Study("reviews", items=frame, **COLUMNS)
    study.add_condition("Why", [f"Because of row {row}." for row in range(1, 9)])
    study.design(conditions=["ne", "Why"], items=4, annotators=30)
    return study


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("text"),
        lambda frame: frame.astype("category"),
        lambda frame: frame.to_dict("records"),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy().cast({"label": pl.Categorical}),
        lambda frame: Dataset.from_dict(frame[::-1].to_dict("list")).select(range(7, -1, -1)),
    ],
    ids=range(7),
)
def test_every_kind_of_table_gives_its_rows_in_order_and_only_the_used_columns(
    frame, saved, convert
):
    study = sg.Study("reviews", items=convert(frame.assign(email="a@example.org")), **COLUMNS)
    assert saved(study, "items.jsonl") == frame.to_dict("records")


def test_the_saved_file_is_a_study_with_each_rows_explanation(study, frame, tmp_path):
    frame["text"] = "changed afterwards"
    plan = make_plan(load_study(study.save(tmp_path / "folder")))
    (file,) = plan.study.supplied["Why"].files
    assert file.explanations[4].explanation == "Because of row 4."
    assert plan.study.items[0].texts != ("changed afterwards",)
    assert (list(plan.conditions), len(plan.seats)) == (["ne", "Why"], 120)


@pytest.mark.parametrize(
    ("label", "pred", "labels"),
    [
        ([0, 1], [1.0, 0.0], ["0", "1"]),
        ([False, True], [1, 0], ["false", "true"]),
        (
            pd.Categorical(["low", "high"], ["low", "gone", "high"]),
            ["high", "low"],
            ["low", "high"],
        ),
    ],
)
def test_labels_of_any_type_match_the_outputs(tmp_path, label, pred, labels):
    frame = pd.DataFrame({"text": ["a b", "c d"], "label": label, "pred": pred})
    (study := sg.Study("s", items=frame, **COLUMNS)).design(items=2)
    loaded = load_study(study.save(tmp_path))
    assert list(loaded.labels.values) == labels
    assert [(item.label, item.output) for item in loaded.items] == [(0, 1), (1, 0)]


def test_a_class_label_gives_its_names_and_unlabelled_rows_are_skipped(saved, caplog):
    columns = {"text": ["a", "b", "c"], "label": [1, -1, 0], "pred": ["bad", None, "good"]}
    dataset = Dataset.from_dict(columns).cast_column("label", ClassLabel(names=["bad", "good"]))
    with pytest.raises(sg.InputError, match="has several splits"):
        sg.Study("s", items=DatasetDict(test=dataset), **COLUMNS)
    study = sg.Study("s", items=dataset, **COLUMNS)
    assert "skipped 1 of 3 rows" in caplog.text
    study.add_condition("Why", ["First.", None, "Third."])
    assert saved(study)["labels"] == {"0": "bad", "1": "good"}
    assert [line["row"] for line in saved(study, "Why.explanations.jsonl")] == [1, 3]


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (lambda f: f, {"text": "txt"}, "no column 'txt'. Did you mean 'text'"),
        (lambda f: f, {"output": np.zeros(8)}, "output: should be the name of a column"),
        (lambda f: f.assign(text=[*"abcdefg", np.nan]), {}, "line 8: column 'text' is empty"),
        (lambda f: f.assign(pred=pd.NA), {}, "line 1: column 'pred' is empty"),
        (lambda f: f.assign(pred=0), {}, "unknown output '0'"),
        (lambda f: pd.concat([f, f.text], axis=1), {}, "2 columns are called 'text'"),
        (lambda f: f[:0], {}, "has no rows"),
        (lambda f: "reviews.csv", {}, "should be a pandas or polars DataFrame"),
    ],
    ids=range(8),
)
def test_bad_items_are_refused_at_once(frame, change, arguments, message):
    with pytest.raises(sg.InputError, match=message):
        sg.Study("s", items=change(frame), **COLUMNS | arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.design(annotator=3), "'design.annotator'. Did you mean 'annotators'"),
        (lambda s: s.configure(check={}), "Did you mean 'checks'"),
        (lambda s: s.configure(checks={"attention": "two"}), "checks.attention"),
        (lambda s: s.add_condition("Why", ["Too few."]), "there are 1, but the items have 8"),
        (lambda s: s.add_condition("Why", pd.Series([*"abcdefgh"])), "its index differs"),
        (lambda s: s.add_condition("Why", [*"abcdefgh"], show=["output"]), "add 'explanation'"),
        (lambda s: s.add_condition("Why", [{"output": "hot", "spans": [[0, 1]]}] * 8), "explains"),
        (lambda s: s.add_condition("Why", [*"abcdefg", np.nan]), r"row 8 \(index 2\): it is miss"),
        (lambda s: s.add_condition("Why", [{"row": 1, "scores": np.full(5, np.nan)}]), "it is nan"),
        (lambda s: s.add_condition("why", show=["output"]), "could not be told apart"),
        (lambda s: s.add_condition("../x", show=["output"]), "cannot name a condition"),
        (lambda s: s.add_condition("Other", output="prd"), "Did you mean 'pred'"),
        (lambda s: s.power(10), "gain: should be above 0 and below 1"),
    ],
    ids=range(13),
)
def test_a_refused_call_changes_nothing(study, saved, call, message):
    before = saved(study), saved(study, "Why.explanations.jsonl")
    with pytest.raises(sg.InputError, match=message):
        call(study)
    assert (saved(study), saved(study, "Why.explanations.jsonl")) == before


def test_the_rest_of_the_study_file_can_be_set_and_unset(frame, saved):
    study = sg.Study("s", items=frame.assign(conf=0.7), confidence="conf", **COLUMNS)
    lines = [{"scores": np.ones(len(text.split()), np.float32)} for text in frame.text]
    study.add_condition("Advice", lines, show=["output", "confidence", "explanation"])
    study.design(protocol="advice", abstain="Unsure", extras=["demographics"])
    study.design(abstain=None)
    study.configure(pages={"consent": "May we?"}, checks={"attention": 1}, seed=np.int64(3))
    study.configure(pages={"debrief": "Thanks."})
    document = saved(study)
    assert document["design"] == {"protocol": "advice", "extras": ["demographics"], "items": 2}
    assert document["pages"] == {"consent": "May we?", "debrief": "Thanks."}
    assert document["conditions"]["Advice"]["show"][2] == "Advice.explanations.jsonl"
    assert (document["seed"], document["checks"]) == (3, {"attention": 1})


def test_a_dict_keeps_its_other_keys_when_its_class_is_chosen(study, frame, saved):
    def add(**keys):
        lines = [{"words": t.split(), "scores": [1] * len(t.split())} | keys for t in frame.text]
        study.add_condition("Why", lines, target="hot", show=["confidence", "explanation"])

    add(confidence=0.8)
    lines = saved(study, "Why.explanations.jsonl")
    assert [line["scores"][0] for line in lines] == list(np.where(frame.pred == "hot", 1, -1))
    assert {line["confidence"] for line in lines} == {0.8}
    for keys, message in [
        ({"signed": False}, "unsigned scores"),
        ({"shape": "spans"}, "and spans have no class"),
        ({"output": "hot"}, "explains the output 'hot'"),
        ({"text": "Another text"}, "its text is 'Another text'"),
    ]:
        with pytest.raises(sg.InputError, match=message):
            add(**keys)


def test_a_conditions_name_in_the_wrong_case_is_named(study):
    study.add_condition("SHAP", ["A reason."] * 8)
    study.design(conditions=["ne", "shap"])
    with pytest.raises(sg.InputError, match="Did you mean 'SHAP'"):
        study.power()


def test_a_study_without_outputs_has_no_model(frame, saved):
    assert saved(sg.Study("s", items=frame, text="text", label="label"))["model"]["kind"] == "none"


def test_saving_replaces_only_what_the_study_wrote(study, frame, tmp_path):
    path = study.save(tmp_path)
    (tmp_path / "mine.txt").write_text("Mine")
    study.remove_condition("Why")
    study.save(tmp_path)
    assert {p.name for p in tmp_path.glob("[!.]*")} == {"study.toml", "items.jsonl", "mine.txt"}

    (other := sg.Study("other", items=frame, **COLUMNS)).design(items=2)
    with pytest.raises(sg.InputError, match=r"would overwrite 'study\.toml'"):
        other.save(tmp_path)
    path.write_text(edited := path.read_text() + "# My remark\n")
    with pytest.raises(sg.InputError, match=r"would overwrite 'study\.toml'"):
        study.save(tmp_path)
    assert path.read_text() == edited
    assert "My remark" not in study.save(tmp_path, overwrite=True).read_text()


def test_power_is_that_of_the_command(study, tmp_path):
    (expected,) = run("power", study.save(tmp_path), "--gain", "0.2", "--rate", "15", "--json")
    report = study.power(0.2, rate=15)
    assert (report.seats, report.cost) == (120, expected["cost"])
    assert report.power == expected["corrected"]["power"]


@pytest.fixture
def answers():
    rng = np.random.default_rng(0)
    rows = [
        (f"{name}{person}", item, name, bool(item % 2) == (rng.random() < rate), item % 2)
        for name, rate in [("ne", 0.6), ("SHAP", 0.9)]
        for person in range(6)
        for item in range(8)
    ]
    return pd.DataFrame(rows, columns=["worker", "item", "condition", "answer", "model_output"])


def test_scores_are_those_of_the_command(answers, tmp_path):
    answers.astype({"answer": int}).to_csv(path := tmp_path / "answers.csv", index=False)
    options = ["--annotator", "worker", "--primary", "SHAP - ne", "--json"]
    (expected,) = run("score", path, *options)
    for given in (answers, pl.from_pandas(answers), path):
        results = sg.score(given, annotator="worker", primary="SHAP - ne")
        for name in ("scores", "comparisons"):
            frame = results[name].astype(object)
            assert frame.where(frame.notna(), None).to_dict("records") == expected[name]
    assert sg.score(results.responses).scores.equals(results.scores)
    heights = [bar.get_height() for bar in results.score_figure().axes[0].patches]
    assert heights == pytest.approx(list(results.scores.replication))


def test_several_files_are_one_study_in_their_own_encoding(answers, tmp_path):
    for name, rows in answers.astype({"answer": int}).groupby("condition"):
        rows.replace({"ne": "né"}).to_csv(tmp_path / f"{name}.csv", encoding="mac_roman")
    paths = [tmp_path / "ne.csv", str(tmp_path / "SHAP.csv")]
    results = sg.score(paths, annotator="worker", encoding="mac_roman")
    assert results.scores.set_index("condition").answers.to_dict() == {"né": 48, "SHAP": 48}
    assert ("scores" in results, "reliance" in results) == (True, False)


@pytest.mark.parametrize("header", [[], [["Start", "Type", "Response ID", "Good?", "Good?"]]])
def test_the_previews_in_a_frame_from_qualtrics_are_not_scored(header):
    statuses = ["Survey Preview", "IP Address", "IP Address"]
    rows = [["2026-01-01", status, f"R_{n}", 0, 1] for n, status in enumerate(statuses)]
    frame = pd.DataFrame(header + rows, columns=["StartDate", "Status", "ResponseId", "Q1", "Q2"])
    key = pd.DataFrame({"item": [1, 2], "model_output": [0, 1]})
    results = sg.score(frame, answer="Q", item_table=key, constants={"condition": "ne"})
    assert set(results.responses.annotator) == {"R_1", "R_2"}


def test_results_show_names_as_text_and_errors_name_arguments(answers):
    with pytest.raises(sg.InputError, match="with annotator='COLUMN'"):
        sg.score(answers)
    name = "<img src=x> ![a](b)"
    results = sg.score(answers.replace({"SHAP": name}), annotator="worker")
    assert "<table>" in (html := results._repr_html_())
    assert "&lt;img src=x&gt;" in html
    assert "<img" not in html
