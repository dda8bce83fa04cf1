"""Model-written files in each tool's layout, as its documentation or its source gives that."""

import csv
import json

import pandas
import pytest

from ml.errors import InputError
from tests.ml.data.test_formats import workbook
from tests.support.reading import FILMS, as_csv, as_lines, read

FRAME = pandas.DataFrame(FILMS, columns=["text", "label"], index=list("wxyz"))
NUMBERED = list(enumerate(FILMS, 1))
WHEN = "2025-03-01 10:00:00"

QUALTRICS = [
    ["StartDate", "Status", "ResponseId", "UserLanguage", "Q1", "Q2"],
    ["Anfangsdatum", "Antworttyp", "Beantwortungs-ID", "Sprache", "Your\nreview?", "Good?"],
    [json.dumps({"ImportId": name}) for name in "abcdef"],
    *([WHEN, "IP Address", f"R_{n}x", ["EN", "DE"][n % 2], *film] for n, film in NUMBERED),
]
LEGACY_QUALTRICS = [
    ["V1", "V2", "Q1", "Q2", ""],
    ["ResponseID", "ResponseSet", "Your review?", "Good?", ""],
    *([f"R_{n}x", "Default Response Set", *film, ""] for n, film in NUMBERED),
]


def annotation(choice, by=1, **more):
    result = {"from_name": "tone", "type": "choices", "value": {"choices": [choice]}}
    return {"completed_by": by, "lead_time": 4.5, "result": [result], **more}


def task(number, text, *annotations, key="annotations"):
    data, predictions = {"review": text, "source": "ab"[number % 2]}, [annotation("wrong")]
    return {"id": number, key: annotations, "data": data, "predictions": predictions, "at": WHEN}


def from_r(delimiter, quote=lambda text: '"' + text.replace('"', '\\"') + '"', names=True):
    rows = [["text", "label"], *([*[str(n)] * names, *film] for n, film in NUMBERED)]
    return "\n".join(delimiter.join(map(quote, row)) for row in rows)


FLAT_TASKS = [
    {"annotation_id": n, "annotator": n % 2, "id": n, "lead_time": 4, "review": t, "tone": y}
    for n, (t, y) in NUMBERED
]
FILES = {
    "Qualtrics": {
        "x.csv": as_csv(*QUALTRICS),
        "x.tsv": as_csv(*QUALTRICS, delimiter="\t").encode("utf-16"),
        "x.xlsx": workbook(data=QUALTRICS[:2] + QUALTRICS[3:]),
        "titled.csv": as_csv(["Pilot"], *QUALTRICS),
        "trimmed.csv": as_csv(QUALTRICS[0], *QUALTRICS[3:]),
        "joined.csv": as_csv(*QUALTRICS[:5], *QUALTRICS[:3], *QUALTRICS[5:]),
        "legacy.csv": as_csv(*LEGACY_QUALTRICS),
    },
    "Label Studio": {
        "x.json": json.dumps([task(n, t, annotation(y)) for n, (t, y) in NUMBERED]),
        "agreed.jsonl": as_lines(
            task(n, t, annotation("no", was_cancelled=True), annotation(y), annotation(y, 2))
            for n, (t, y) in NUMBERED
        ),
        "old.json": json.dumps(
            [task(n, t, annotation(y), key="completions") for n, (t, y) in NUMBERED]
        ),
        "min.json": json.dumps(FLAT_TASKS),
        "x.csv": as_csv(FLAT_TASKS[0], *(each.values() for each in FLAT_TASKS)),
    },
    "doccano": {
        "x.jsonl": as_lines(
            {"id": n, "text": t, "label": [y], "Comments": []} for n, (t, y) in NUMBERED
        ),
        "old.json": json.dumps([{"id": n, "data": t, "label": [y]} for n, (t, y) in NUMBERED]),
        "x.csv": as_csv(["id", "text", "label", "Comments"], *([n, *f, ""] for n, f in NUMBERED)),
    },
    "fastText": {
        "x.txt": "\n".join(f"__label__{y} {t}" for t, y in FILMS),
        "x.train": "\n".join(f"{t} __label__{y}" for t, y in FILMS),
        "comma.csv": "\n".join(f"__label__{y} , {t}" for t, y in FILMS),
        "doccano.txt": as_csv(*([f"__label__{y} {t} __comment__ok"] for t, y in FILMS)),
    },
    "pandas": {
        "x.json": FRAME.to_json(orient="split"),
        "bare.json": FRAME.to_json(orient="split", index=False),
    },
    "R": {
        "x.txt": from_r(" "),
        "x.tsv": from_r("\t"),
        "x.csv": from_r(","),
        "unquoted.tsv": from_r("\t", str),
        "saved-again.tsv": from_r("\t", str).replace("label", "label\t"),
        "nameless.txt": from_r(" ", names=False),
        "nameless.tsv": from_r("\t", names=False),
    },
    "JATOS": {
        "x.txt": "".join(json.dumps([{"text": t, "label": y}]) for t, y in FILMS),
        "osweb.txt": as_lines({"data": [{"text": t, "label": y}], "context": {}} for t, y in FILMS),
    },
    "MTurk": {
        "x.csv": as_csv(
            [
                "HITId",
                "Title",
                "WorkerId",
                "AssignmentStatus",
                "Input.post",
                "Answer.tone.label",
                "Approve",
            ],
            *([n, "Read a review and judge it", "AB"[n % 2], "Approved", *f] for n, f in NUMBERED),
            quoting=csv.QUOTE_ALL,
        )
    },
}


@pytest.mark.parametrize(("tool", "name"), [(t, name) for t in FILES for name in FILES[t]])
def test_a_tools_file_reads_like_a_clean_one(tool, name):
    assert read(name, FILES[tool][name], notes := []) == FILMS
    assert f"{name}: read in the layout of {tool}." in notes


@pytest.mark.parametrize(
    "content",
    [FRAME.to_json(orient="table"), FRAME.reset_index(drop=True).to_csv(quoting=csv.QUOTE_ALL)],
)
def test_an_index_is_never_a_text_or_a_label(content):
    assert read("x", content) == FILMS


def test_a_label_that_a_tab_sets_apart_keeps_its_prefix():
    assert read("x.txt", "__label__1\tA dull film\n__label__2\tA fine film")[0][1] == "__label__1"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.txt", "__label__a Fine\n__label__a __label__b Dull"),
        ("x.jsonl", as_lines({"id": 1, "text": "A", "label": y} for y in (["a"], ["a", "b"]))),
        ("x.csv", "id,text,label,Comments\n1,Dull,a#b,\n2,Fine,C#,\n3,Odd,a,"),
        (
            "x.jsonl",
            as_lines(
                [task(1, "A", annotation("a")), task(2, "B", annotation("a"), annotation("b"))]
            ),
        ),
    ],
)
def test_a_row_with_several_labels_is_refused(name, content):
    with pytest.raises(
        InputError, match=r"line 2: .* several values \('a', 'b'\), and needs one. To skip[^\n]*$"
    ):
        read(name, content)
    assert read(name, content, notes := [], skip_labels=[""])
    assert "or with several labels" in notes[-1]


def test_a_task_that_no_one_labelled_is_refused_or_skipped_and_never_given_its_prediction():
    content = json.dumps([task(1, "A fine film", annotation("good")), task(2, "A dull film")])
    with pytest.raises(InputError, match="record 2: column 'tone' is empty"):
        read("x.json", content)
    assert read("x.json", content, skip_labels=[""]) == [("A fine film", "good")]


def test_a_tools_own_columns_can_still_be_named():
    label = "annotations.0.result.0.value.choices.0"
    assert (
        read("x.json", FILES["Label Studio"]["x.json"], text=["data.review"], label=label) == FILMS
    )
    assert read("x.csv", FILES["MTurk"]["x.csv"], text=[5], label="Answer.tone.label") == FILMS


def test_texts_with_a_comma_in_each_are_not_taken_for_row_names():
    with pytest.raises(InputError, match="line 2: has 3 cells where 2"):
        read("x.csv", "text,label\nSlow, dull,bad\nWarm, funny,good\n", text=["text"])
    with pytest.raises(InputError, match="line 2: has 3 cells where 2"):
        read("x.csv", "id,text\n1,Slow, dull\n2,Warm, funny\n")


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("label,text,\n1,A fine film,\n0,Dull as mud,check", ("A fine film", "1")),
        ('"text","label",""\n"A fine film","1","seen"\n"Dull","0","new"', ("A fine film", "1")),
        ("HITId,WorkerId,text,label\nH1,W1,A fine film,1", ("A fine film", "1")),
        ('{"text": "A", "label": 1, "input": {"lang": "en"}, "answer": {"by": "x"}}', ("A", "1")),
        ("label,text\n1,On __label__x\n0,Dull", ("On __label__x", "1")),
        (
            "__label__very good\tA fine film\n__label__very bad\tA dull film",
            ("A fine film", "__label__very good"),
        ),
        ("ResponseId,text,label\n,A fine film,1\nR_2,Dull,0", ("A fine film", "1")),
        ("id,text,label,Comments\n1,Tasty,FOOD#QUALITY,", ("Tasty", "FOOD#QUALITY")),
        (",0,1\n0,A fine film,a\n1,A dull film,b\n2,An odd film,b", ("A fine film", "a")),
    ],
)
def test_a_file_that_only_resembles_a_layout_is_read_as_it_stands(content, first):
    assert read("x", content)[0] == first
