"""Rows without a gold label, and the encoding of a study's data."""

import pytest
import tomli_w

from ml.errors import InputError
from ml.study.loading import load_study
from tests.support.reading import as_csv, as_lines

ROWS = [("A café", "0"), ("", "-1"), ("A fine film", "1"), ("An odd film", "2"), ("Unsure", "-1.0")]
LINES = [{"output": label, "explanation": f"Row {n}"} for n, (_, label) in enumerate(ROWS, 1)]


@pytest.fixture
def load(tmp_path):
    def load(rows=ROWS, lines=LINES, saved_as="utf-8", tables=None, **items):
        (tmp_path / "x.csv").write_text(as_csv(["text", "label", "pair"], *rows), saved_as)
        (tmp_path / "x.jsonl").write_text(as_lines(lines))
        document = {
            "slug": "s",
            "items": {"file": "x.csv", "text": "text", "label": "label", **items},
            "model": {"kind": "external"},
            "conditions": {"mine": {"file": "x.jsonl"}},
            **(tables or {}),
        }
        (tmp_path / "s.toml").write_text(tomli_w.dumps(document))
        return load_study(tmp_path / "s.toml")

    return load


@pytest.mark.parametrize(
    "lines",
    [LINES, [LINES[n] for n in (0, 2, 3)], [e | {"row": n} for n, e in enumerate(LINES, 1)][::-1]],
    ids=["every row", "the rows that are kept", "numbered"],
)
def test_skipped_rows_are_counted_and_the_others_keep_their_numbers_and_explanations(load, lines):
    study = load(lines=lines, skip_labels=[-1])
    assert study.labels.values == ("0", "1", "2")
    (given,) = study.supplied["mine"].files
    assert [given.explanations[i.row].explanation for i in study.items] == [
        "Row 1",
        "Row 3",
        "Row 4",
    ]
    assert any("skipped 2 of 5 rows, with the label '-1', '-1.0'" in note for note in study.notes)


def test_lines_that_end_early_after_a_skipped_row_must_be_numbered(load):
    rows = [(*row, role) for row, role in zip(ROWS, ["learn"] * 3 + ["judge"] * 2, strict=True)]
    options = {
        "skip_labels": [-1],
        "role": "pair",
        "tables": {"design": {"protocol": "learn_test"}},
    }
    (given,) = load(rows, [LINES[n] for n in (0, 2, 3)], **options).supplied["mine"].files
    assert given.explanations[3].explanation == "Row 3"
    with pytest.raises(InputError, match='number each line with "row"'):
        load(rows, [LINES[0], LINES[2]], **options)


def test_a_value_for_no_label_must_be_skipped_or_listed(load):
    rows = [(text or "Blank", label) for text, label in ROWS]
    with pytest.raises(InputError, match=r"'-1' usually means.*line 3.*skip_labels = \['-1'\]"):
        load(rows)
    labels = {value: f"Class {value}" for value in ("0", "1", "2")}
    with pytest.raises(InputError, match=r"line 3: unknown label '-1'.*skip_labels.\n.*line 6"):
        load(rows, tables={"labels": labels})
    assert len(load(rows, tables={"labels": labels | {"-1": "Unsure"}}).items) == 5
    with pytest.raises(InputError, match=r"skip_labels: '2' is a class in \[labels\] too"):
        load(tables={"labels": labels}, skip_labels=["2"])


def test_a_skipped_originals_edits_are_left_out_with_it(load):
    rows = [(f"Text {n}", label, n // 2) for n, label in enumerate("-10110")]
    lines = [{"output": "1", "explanation": "So."}] * 6
    tables = {"edits": {"pair": "pair"}, "design": {"protocol": "counterfactual"}}
    study = load(rows, lines, tables=tables, skip_labels="-")
    assert [(edit.of, edit.row) for edit in study.edits] == [(3, 4), (5, 6)]


def test_the_encoding_can_be_stated(load):
    study = load(saved_as="mac-roman", encoding="mac-roman", skip_labels=["-1"])
    assert study.items[0].texts == ("A café",)
    with pytest.raises(InputError, match=r"items.encoding: 'ansi' is not a known encoding"):
        load(encoding="ansi")


def test_every_bad_line_of_explanations_is_reported(load):
    lines = [line | {"output": "x"} if n % 2 == 0 else line for n, line in enumerate(LINES)]
    with pytest.raises(InputError, match=r"line 1, .* unknown.*\n.*line 3, .* unknown.*$"):
        load(lines=lines, skip_labels=["-1"])


def test_a_score_that_belongs_to_no_word_is_noted(load):
    line = {"output": "0", "words": ["[CLS]", "a", "cafe", "[SEP]"], "scores": [0.5, 0, 1, 0]}
    study = load(lines=[line | {"row": 1}], skip_labels=["-1"])
    assert any("line 1: the scores of '[CLS]' belong to no word" in note for note in study.notes)
