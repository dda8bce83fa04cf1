import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.data.entries import read_entries
from ml.data.reading import read_table
from ml.errors import InputError

ROWS = [
    ('She said "no", twice; café’s shut', "bad"),
    ("Two\nlines", "good"),
    ("Fine, I suppose", "good"),
    ("Dull", "bad"),
]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def delimited(rows=ROWS, header=("text", "label"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows] if header else rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(name, content, notes=None, **columns):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        notes = [] if notes is None else notes
        entries = read_entries(folder / name, find_label=True, notes=notes, **columns)
        return [(*entry.texts, entry.label) for entry in entries]

    return read


FORMS = {
    "plain.csv": delimited(),
    "tabs.tsv": delimited(delimiter="\t"),
    "tabs.csv": delimited(delimiter="\t"),
    "semicolons.csv": delimited(delimiter=";"),
    "declared.csv": "sep=;\r\n" + delimited(delimiter=";"),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "mac.csv": delimited(lineterminator="\n").replace("\n", "\r"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "unmarked.txt": delimited(delimiter="\t").encode("utf-16-be"),
    "windows.csv": delimited().encode("cp1252"),
    "title.csv": "Reviews of 2024\n\n" + delimited(),
    "padded-title.csv": "Reviews,\n,\n" + delimited() + ",\n\n",
    "shouting.csv": delimited(header=(" TEXT ", "Label")),
    "joined.csv": delimited(ROWS[:2]) + "\ufeff" + delimited(ROWS[2:]),
    "list.json": json.dumps(RECORDS, indent=2),
    "keyed.json": json.dumps(dict(enumerate(RECORDS))),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": json.dumps({key: [r[key] for r in RECORDS] for key in RECORDS[0]}),
    "pandas.json": json.dumps({k: dict(enumerate(r[k] for r in RECORDS)) for k in RECORDS[0]}),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("columns", [{}, {"text": ["text"], "label": "label"}, {"text": [1]}])
@pytest.mark.parametrize("name", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name, columns):
    assert read(name, FORMS[name], **columns) == ROWS


@pytest.mark.parametrize("first", [("Dull", "bad"), ("Great", "7"), ("A fine film.", "typo")])
def test_a_file_without_a_header_keeps_its_first_row(read, first):
    assert read("bare.csv", delimited([first, *ROWS], header=None), text=[1], label=2)[0] == first


def test_a_header_in_another_language_is_no_row(read):
    assert read("x.csv", delimited(header=("Рецензия", "Оценка"))) == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [('"Go" he said', "a"), ("plain", "b")],
        [('"An open quote', "a"), ("between", "b"), ('and its end"', "a")],
    ],
)
def test_literal_quotes_in_a_tsv_swallow_no_row(read, rows):
    assert read("x.tsv", "text\tlabel\n" + "".join(f"{t}\t{y}\n" for t, y in rows)) == rows


def test_a_lone_record_with_annotations_is_one_row(read):
    record = {"text": "a film", "label": "good", "spans": [{"text": "film", "label": "noun"}]}
    for name in ("x.json", "x.jsonl"):
        assert read(name, json.dumps(record)) == [("a film", "good")]


@pytest.mark.parametrize("top", ["Details,,Values\nid,text,label", ",text,label"])
def test_a_header_may_have_groups_above_it_or_an_unnamed_index(read, top):
    assert read("x.csv", top + "\n1,Dull,bad\n2,Fine,good\n") == [("Dull", "bad"), ("Fine", "good")]


def test_pairs_are_found_by_their_names(read):
    content = "id,premise,hypothesis,label\n1,It rains,It is wet,yes\n"
    assert read("x.csv", content) == [("It rains", "It is wet", "yes")]


def test_bare_sentences_are_not_cut_at_their_commas(read):
    lines = ["Slow, but good.", "Loud, and bad.", "Fine."]
    assert read("x.txt", "\n".join(lines)) == [(line, None) for line in lines]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", "", "x.csv: has no rows"),
        ("x.csv", "text,label\n", "x.csv: has no rows"),
        ("x.csv", "words,label\na,1\n", "no column 'text'. Its columns are 'words', 'label'"),
        ("x.csv", "text,text,label\na,b,1\n", "columns 1 and 2 are both called 'text'"),
        ("x.csv", "text,label\na,1\n\nb,\n", "line 4: column 'label' is empty"),
        ("x.csv", "text,label\na,1\nb, c,1\nd,0\n", "line 3: has 3 cells where 2"),
        ("x.csv", 'text,label\n"a, b",1\n"c, d,0\ne,1\n', "line 3: a quoted cell is not closed"),
        ("x.tsv", 'text\tlabel\n"a ""b"""\t1\n"c "d"""\t0\n', "line 3: a quoted cell is not"),
        ("x.csv", "text,label\na\0b,1\n", "line 2: holds a NUL"),
        ("x.csv", b"\x89PNG\r\n\x1a\n" + bytes(20), "line 1: not valid UTF-8"),
        ("x.csv", b"PK\x03\x04rest", "Excel workbook"),
        ("x.jsonl", '{"text": "a", "label": 1}\n{"text": }', "line 2: not valid JSON"),
        ("x.jsonl", '{"text": "a", "label": 1}\n{"text": "b"}', "line 2: column 'label' is empty"),
        ("x.json", '[{"text": ["a"], "label": 1}]', "record 1: column 'text' holds a list"),
        ("x.json", '[{"text": "\\u0000", "label": 1}]', "record 1: holds a NUL"),
        ("x.json", '{"0": {"text": "a"}, "0": {"text": "b"}}', "key '0' appears twice"),
        pytest.param("x.json", "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content, text=["text"], label="label")


_TEXT = st.text('ab é,;|"\n', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(_TEXT, st.sampled_from("01")), min_size=1), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_reads_back(read, rows, delimiter):
    content = delimited(rows, delimiter=delimiter)
    assert read("x.csv", content, text=["text"], label="label") == rows


@given(st.binary() | st.text('ab,;\t"\n{}[]:1'), st.sampled_from(["x.csv", "x.tsv", "x.json"]))
def test_any_bytes_give_rows_or_a_clear_error(read, content, name):
    try:
        outcome = all(row[0] for row in read(name, content))
    except InputError as error:
        outcome = name in str(error)
    assert outcome


@pytest.mark.parametrize(
    ("name", "rows", "texts", "classes"),
    [
        ("sst2/glue_train.tsv", 67349, 1, 2),
        ("sst2/glue_dev.tsv", 872, 1, 2),
        ("sst2/sentences_train.tsv", 6920, 1, 2),
        ("sst5/train.txt", 8544, 1, 5),
        ("qnli/glue_dev.tsv", 5463, 2, 2),
        ("qnli/train.json", 8999, 2, 2),
        ("mnli/dev.json", 1000, 2, 3),
        ("sst5/dev.txt", 1101, 1, 5),
        ("mnli/train.json", 8999, 2, 3),
        ("imdb/train.tsv", 1707, 1, 2),
        ("imdb/dev.tsv", 245, 1, 2),
        ("imdb/dev_paired.tsv", 490, 1, 2),
        ("yelp_hat/part1.csv", 900, 1, 2),
        ("tweets/train.csv", 10815, 1, 2),
        ("tweets/dev.csv", 1000, 1, 2),
    ],
)
def test_the_reference_data_reads_whole(shared, name, rows, texts, classes):
    entries = read_entries(shared / "data" / name, find_label=True, notes=[])
    assert len(entries) == rows
    assert {len(entry.texts) for entry in entries} == {texts}
    assert len({entry.label for entry in entries}) == classes


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        ("bansal2021/task-lsat.json", 20),
        ("bansal2021/task-sentiment-beer.json", 50),
        ("hase2020/learning-*.xlsx", 16),
        ("hase2020/[!l]*.xlsx", 32),
        ("joshi2023/rationale_utility.json", 1374),
        ("lajewska2026/input_responses_w_explanations.csv", 30),
        ("responses/lajewska2026.csv", 600),
        ("responses/feldhus2023_imdb.csv", 1920),
    ],
)
def test_the_other_reference_tables_read_whole(shared, pattern, rows):
    paths = (shared / "data").glob(pattern)
    assert {len(read_table(path, names=[], notes=[]).rows) for path in paths} == {rows}


def test_csv_quoting_in_a_real_tsv_is_undone(shared):
    text = read_entries(shared / "data/imdb/dev.tsv", notes=[])[1].texts[0]
    assert not text.startswith('"')
    assert '""' not in text
