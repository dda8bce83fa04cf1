"""A column that is not named is chosen only if nothing else could be meant."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.labels import Labels, missing_label_markers
from ml.errors import InputError
from tests.support.reading import FILMS, as_csv, as_lines, read

TEXTS, LABELS = map(list, zip(*FILMS, strict=True))
OTHER = ["Opened in May to full houses", "Shot in two weeks", "Her first film", "Based on a play"]
IDS_AND_TIMES = {
    "id": [7, 7, 8, 8],
    "pairID": ["a", "b", "a", "b"],
    "": [0, 1, 2, 3],
    "code": [f"3f2b8c1e-9d4a-4e7b-8a6f-5c1d2e3f4a5{n}" for n in range(4)],
    "number": [101, 102, 103, 104],
    "seen": ["2025-03-01T10:00:00.000000Z", "2025-03-02T10:00:00.000000Z"] * 2,
    "posted": ["Mon Apr 06 22:19:45 PDT 2009", "Tue Apr 07 09:01:00 PDT 2009"] * 2,
    "day": ["1 March 2025", "2nd March 2025"] * 2,
    "on": ["01/02/2024", "02/02/2024"] * 2,
}


def table(**columns):
    return as_csv(list(columns), *zip(*columns.values(), strict=True))


@given(st.lists(st.sampled_from(list(IDS_AND_TIMES)), unique=True), st.booleans(), st.randoms())
def test_ids_and_timestamps_are_never_texts_or_labels(extra, has_labels, rng):
    columns = [("message", TEXTS), *((name, IDS_AND_TIMES[name]) for name in extra)]
    columns += [("mood", LABELS)] * has_labels
    rng.shuffle(columns)
    records = [{name: cells[row] for name, cells in columns} for row in range(4)]
    assert read("x.json", json.dumps(records)) == [(t, y if has_labels else None) for t, y in FILMS]


@pytest.mark.parametrize(
    "columns",
    [
        {"text": TEXTS, "notes": OTHER, "label": LABELS, "category": ["a", "b"] * 2},
        {"title": OTHER, "content": TEXTS, "Class Index": LABELS},
        {"comment": [""] * 4, "message": TEXTS, "mood": LABELS, "pred": LABELS[::-1]},
        {"text": TEXTS, "split": ["train", "test"] * 2, "mood": LABELS, "p": [0.1, 0.5, 0.2, 0.7]},
    ],
)
def test_a_name_or_the_lack_of_any_other_candidate_settles_a_column(columns):
    assert read("x.csv", table(**columns)) == FILMS


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"Sentiment": [0, 1, 2, 3]}, "0"),
        ({"sentiment_id": [0, 1, 0, 1], "topic": ["a", "a", "b", "b"]}, "0"),
        ({"Remarks": ["checked"] * 4}, None),
        ({"reviewerName": ["Ann", "Bo", "Cy", "Di"]}, None),
        ({"by": ["ann", "bo", "cy", "di"], "query": ["none"] * 4}, None),
        ({"size": ["1e+99", "2", "2", "2"]}, "1e+99"),
    ],
)
def test_the_label_of_a_small_file(columns, label):
    assert read("x.csv", table(text=TEXTS, **columns))[0] == (TEXTS[0], label)


def test_a_text_that_is_not_used_is_named():
    read("x.csv", table(title=OTHER, text=TEXTS), notes := [])
    assert "x.csv: the text is column 'text', and not column 'title'." in notes


def test_a_lone_nested_text_is_found():
    records = [{"id": n, "doc": {"words": t}, "mood": y} for n, (t, y) in enumerate(FILMS)]
    assert read("x.jsonl", as_lines(records)) == FILMS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", table(a=TEXTS, b=OTHER, label=LABELS), "column 'a' or column 'b'.*--text"),
        ("x.csv", table(question=OTHER, context=OTHER, text=TEXTS), "'text' or .* as a pair"),
        ("x.csv", table(review=TEXTS, body=OTHER), "column 'review' or column 'body'.*--text"),
        (
            "x.csv",
            table(text=TEXTS, label=LABELS, gold=LABELS),
            "'label' or column 'gold'.*--label",
        ),
        ("x.csv", table(text=TEXTS, a=LABELS, b=LABELS), "'a' or column 'b'.*--label"),
        ("x.csv", table(id=[1, 2, 3, 4], seen=IDS_AND_TIMES["seen"]), "no text was found"),
        ("x.jsonl", as_lines([{"by": "ann", "turns": [{"say": "Hi there"}]}]), "'turns'.*dotted"),
        ("x.txt", "\n".join(f"{y} {t}" for t, y in FILMS), "begins with one of 'bad', 'good'"),
        ("x.txt", "\n".join(f"{t} {n % 2}" for n, t in enumerate(TEXTS)), "ends with one of '0'"),
    ],
)
def test_an_unclear_column_is_refused_with_the_candidates_and_the_option(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
    assert read(name, content, text=[1], **{"label": 2} if name == "x.csv" else {})


def test_a_row_that_changes_how_anothers_quotes_are_read_is_noted():
    top = 'text\tlabel\n"Brilliant"\tgood\n'
    assert read("x.tsv", top, notes := [])[0] == ("Brilliant", "good")
    assert """as in '"Brilliant"' on line 2, are taken for CSV quoting""" in notes[0]
    assert read("x.tsv", top + '"Wow" he said\tbad', notes := [])[0] == ('"Brilliant"', "good")
    assert "every quote is kept as text, as line 3 is not CSV quoting" in notes[0]


def test_a_delimiter_that_the_files_name_does_not_give_is_noted():
    read("x.csv", as_csv(["text", "label"], *FILMS, delimiter=";"), notes := [])
    assert notes[0] == "x.csv: its columns are separated by semicolons."


def test_bad_rows_of_every_kind_are_reported_together():
    content = "text,label\n,good\nFine,\nSlow, dull,bad\nOdd,god\nGood,good\n" + "Odd,x\n" * 9
    with pytest.raises(InputError) as error:
        read("x.csv", content, labels=Labels.found_in(LABELS))
    lines = str(error.value).splitlines()
    starts = ["2: column 'text' is", "3: column 'label' is", "4: has 3 cells", "5: unknown label"]
    assert all(said.startswith(f"x.csv, line {s}") for said, s in zip(lines, starts, strict=False))
    assert (len(lines), lines[-1]) == (11, "There are 3 more bad row(s).")


def test_each_bad_line_of_json_lines_is_reported():
    content = '{"text": "a"\n{"text": "b"}\n{"text": }\n{"text": "c"}\n{"text": \'d\'}'
    with pytest.raises(InputError, match=r"line 1: not valid.*\n.*line 3: not.*\n.*line 5: not.*$"):
        read("x.jsonl", content)


@pytest.mark.parametrize(
    ("values", "markers"),
    [
        ("entailment neutral -", "-"),
        ("0 1 2 -1", "-1"),
        ("0 1 -100", "-100"),
        ("0 1 2 -1 -100", "-1 -100"),
        ("good bad NA", "NA"),
        ("-1 1", ""),
        ("-1 0 1", ""),
        ("-2 -1 0 1 2", ""),
        ("+ -", ""),
        ("hate none unknown", ""),
    ],
)
def test_the_values_that_mean_no_gold_label(values, markers):
    assert missing_label_markers(values.split()) == markers.split()
