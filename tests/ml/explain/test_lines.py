"""Explanations from files, and methods from other packages."""

import json
import re
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.examples import Example
from ml.data.files import NamedFile
from ml.data.labels import Labels
from ml.errors import InputError
from ml.explain import plugins
from ml.explain.given import read_explanation_file
from ml.explain.registry import parse_method
from ml.study.drawing import draw_items
from ml.study.loading import load_study
from ml.study.plan import make_plan
from tests.support import tiny
from tests.support.installation import ROOT

LABELS = Labels(("1", "2"), ("bad", "good"))
ITEMS = [Example(1, ("A fine film",), 1), Example(2, ("Café, isn't it",), 0)]
MANUAL = (ROOT / "docs/your-own.md").read_text()


def read(*lines, items=ITEMS, labels=LABELS):
    content = "\n".join(map(json.dumps, lines)).encode()
    return read_explanation_file(NamedFile("x.jsonl", lambda: content), items, labels, [])


@pytest.mark.parametrize(
    ("shape", "line"), re.findall(r"(?m)^\| `(\w+)` \| `(\{.*?\})` \|", MANUAL)
)
def test_the_manuals_lines_have_their_shapes(shape, line):
    found = read(json.loads(line), items=ITEMS[:1])
    assert (found.shape, found.outputs) == (shape, {1: 1})


@pytest.mark.parametrize(
    "tokens",
    [
        ["[CLS]", "ca", "##fe", ",", "isn", "'t", "it", "[SEP]"],
        ["<s>", "Ca", "fé", ",", "Ġisn", "'t", "Ġit", "</s>"],
        ["", "Ca", "fé", ",", "▁isn", "'t", "▁it", ""],
    ],
)
def test_a_tokenizers_pieces_are_summed_into_words(tokens):
    found = read({"row": 2, "tokens": tokens, "scores": [9, 1, 2, 4, -1, -2, None, 9]})
    assert found.explanations[2].scores == [7, -3, None]


WORDS = {"words": ["A", "fine", "film"], "scores": [0, 1, 0]}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            [WORDS, WORDS],
            "line 2, for row 2 of the items: its words have 'A' where the item has 'Café,'",
        ),
        ([WORDS], "has nothing for row 2 of the 2 items"),
        ([{"words": ["A", "fine"], "scores": [1, 1]}], "row 1 .* end before the item's 'film'"),
        ([{"scores": [1, 2]}], "row 1 .* 2 scores, but the item has 3 words"),
        ([{"scores": [1, float("nan"), 0]}], "line 1: scores: should be"),
        ([{"text": "A dull film", "output": 1}], "row 1 .* its text is 'A dull film'"),
        ([{"row": 3, "output": 1}], "line 1: is for row 3, but the items have 2"),
        ([{"row": 0, "output": 1}], "line 1: row: should be greater than or equal to 1"),
        ([{"row": 1, "output": 1}] * 2, "line 2: is for row 1, as line 1 is"),
        ([{"row": 1, "output": 1}, {"output": 1}], 'line 2: give "row" on every line'),
        ([{"output": 0}], "row 1 .* output '0' is unknown"),
        ([{"target": 2}], "row 1 .* index from 0 to 1"),
        ([{"output": "bad", "target": 1}], "output is class 0, but target is 1"),
        ([{"spans": [[2, 4]]}], r"\[2, 4\] is not within the 3 words"),
        ([WORDS, {"explanation": "Why"}], "line 2: its shape is text, but the first's is words"),
        ([{"explanation": " "}], "line 1: explanation: is empty"),
        ([{"explanation": "a\0"}], "line 1: explanation: holds a NUL"),
        ([{"examples": [{"text": "a", "label": 1}]}], "could be a value or a class's index"),
        ([{"weights": [1, 2, 3]}], 'line 1: has no "scores"'),
    ],
)
def test_a_mismatch_is_refused_with_its_line_and_row(lines, message):
    with pytest.raises(InputError, match=f"^x.jsonl.*{message}"):
        read(*lines)


_KEYS = st.sampled_from([*"row text target output shape words scores spans examples label".split()])  # noqa: SIM905
_VALUES = st.recursive(
    st.none() | st.integers(-1, 3) | st.sampled_from(["A", "fine", "spans", "text", "##", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=6,
)


@given(st.dictionaries(_KEYS, _VALUES, max_size=3))
def test_any_line_gives_an_explanation_or_a_clear_error(line):
    try:
        outcome = read(line, items=ITEMS[:1]).places
    except InputError as error:
        outcome = str(error).startswith("x.jsonl")
    assert outcome


@pytest.mark.parametrize("name", ["pe", "random", "gb", "ig", "lime"])
def test_what_explain_writes_reads_back(protolm, name):
    method = parse_method(name, {"samples": 50} if name == "lime" else {})
    lines = list(method.explain_all(protolm, [item.texts for item in tiny.items()]))
    found = read(*lines, items=tiny.items(), labels=tiny.LABELS)
    assert list(found.outputs.values()) == [line["target"] for line in lines]
    for line, back in zip(lines, found.plain_explanations().values(), strict=True):
        assert len(back) > 1
        assert back == {key: line[key] for key in back}


@pytest.mark.parametrize(
    ("second", "message"),
    [({"scores": [-1], "signed": False}, "-1 is below 0"), ({"scores": [1]}, "on every line")],
)
def test_unsigned_scores_are_never_negative_or_mixed_with_signed_ones(second, message):
    items = [Example(row, ("fire",), 0) for row in (1, 2)]
    with pytest.raises(InputError, match=message):
        read({"scores": [1], "signed": False}, second, items=items, labels=tiny.LABELS)


def test_predictions_that_disagree_are_refused_by_row(tmp_path):
    conditions = {"Mine": {"file": "mine.jsonl"}}
    path = tiny.write_study(tmp_path, conditions=conditions)
    (tmp_path / "mine.jsonl").write_text('{"row": 2, "output": 0, "explanation": "Cold"}')
    with pytest.raises(
        InputError, match=r"line 1: explains the output 'Cold', but for row 2 .* 'Hot'"
    ):
        load_study(path)
    path = tiny.write_study(
        tmp_path, "a/b", model={"kind": "huggingface"}, conditions=conditions, design={"items": 1}
    )
    plan = make_plan(load_study(path))
    with pytest.raises(InputError, match="for row 2 of the items the model says 'Hot'"):
        draw_items(plan.study, plan.protocol, {2: 1})


def test_one_file_can_serve_for_training_and_items(tmp_path):
    changes = {"items": {"file": "train.csv", "rows": 12}, "train": {"without_items": True}}
    study = load_study(tiny.write_study(tmp_path, "a/b", **changes))
    assert (len(study.items), study.notes) == (12, [])
    assert sorted(e.row for e in study.train + study.items) == list(range(1, 61))


@pytest.fixture
def occlusion(tmp_path, monkeypatch):
    """The manual's package, laid out as installing it would."""
    code, project = re.findall(r"```\w+\n(.*?)```", MANUAL.partition("in Python\n")[2], re.DOTALL)
    ((group, points),) = tomllib.loads(project)["project"]["entry-points"].items()
    (info := tmp_path / "site/occlusion-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: occlusion\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nocclusion = {points['occlusion']}\n")
    (module := tmp_path / "site/occlusion.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path / "site")

    def forget():
        plugins.installed.cache_clear()
        plugins.plugin.cache_clear()
        sys.modules.pop("occlusion", None)

    forget()
    yield module, forget
    forget()


@pytest.mark.django_db
def test_the_manuals_method_becomes_a_condition(occlusion, build_study, backbone):
    design = {"conditions": ["ne", "occlusion"], "questions": ["accuracy"]}
    study = build_study(backbone, model={"kind": "huggingface"}, design=design)
    contents = [
        item.cards.get(condition="occlusion").explanation.content for item in study.items.all()
    ]
    strongest = [max(zip(c["scores"], c["words"], strict=True))[1] for c in contents]
    assert "fire" in strongest or "snow" in strongest
    assert all(c["faithfulness"] and c["settings"]["window"] == 1 for c in contents)
    assert study.document["conditions"] == {"occlusion": {"method": "occlusion"}}


def test_a_methods_settings_code_and_results_are_checked(occlusion, protolm):
    module, forget = occlusion
    with pytest.raises(InputError, match=r"unknown key 'windw'. Did you mean 'window'"):
        parse_method("occlusion", {"windw": 2})
    before = parse_method("occlusion", {}).model_dump()
    module.write_text(
        "def occlusion(model, texts, target, *, window=1):\n    return {'scores': [1]}"
    )
    forget()
    method = parse_method("occlusion", before)
    assert method.model_dump() != before
    with pytest.raises(InputError, match="'occlusion' returned for 'a fire': there are 1 scores"):
        method.explain(protolm, ("a fire",))
