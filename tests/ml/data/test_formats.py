"""Workbooks, Parquet, gzip and the Hub, and the limits on every format."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from pyarrow import parquet

from ml.data import hub
from ml.data.entries import read_entries
from ml.data.files import NamedFile
from ml.data.reading import read_table
from ml.errors import InputError
from ml.study.documents import parse_document
from ml.study.resolvers import FolderResolver
from tests.support.installation import ROOT

ROWS = [('She said "no"; café’s shut', "0"), ("Two\nlines", "1"), ("雪", "1"), ("12", "0")]
TEXTS, LABELS = map(list, zip(*ROWS, strict=True))
TYPED = [[int(text) if text.isdecimal() else text, float(label)] for text, label in ROWS]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def as_parquet(options=None, **columns):
    parquet.write_table(pyarrow.table(columns), packed := io.BytesIO(), **options or {})
    return packed.getvalue()


def read(name, content, notes=None, **columns):
    file, notes = NamedFile(name, lambda: content), [] if notes is None else notes
    return [
        (*e.texts, e.label) for e in read_entries(file, find_label=True, notes=notes, **columns)
    ]


FORMS = {
    "plain.xlsx": workbook(data=[["text", "label"], *TYPED]),
    "misnamed.csv": workbook(data=[["text", "label"], *TYPED]),
    "title.xlsx": workbook(data=[["Reviews"], [], [" TEXT", "Label"], *TYPED[:2], [], *TYPED[2:]]),
    "margin.xlsx": workbook(data=[[], [None, "text", "label"], *([None, *r] for r in TYPED)]),
    "sheets.xlsx": workbook(
        about=[["Who", "When"], ["Us", 2024]], data=[["text", "label"], *TYPED]
    ),
    "escaped.xlsx": workbook(
        d=[["text", "label"], *([t.replace("\n", "_x000D_\n"), y] for t, y in ROWS)]
    ),
    "plain.parquet": as_parquet(text=TEXTS, label=list(map(int, LABELS))),
    "floats.parquet": as_parquet(text=[f" {t}" for t in TEXTS], label=list(map(float, LABELS))),
    "groups.parquet": as_parquet({"row_group_size": 3}, text=TEXTS, label=LABELS),
    "bare.parquet": as_parquet({"use_dictionary": False}, text=TEXTS, label=LABELS),
    "nested.parquet": as_parquet(text=TEXTS, label=LABELS, about=[{"a": ["b"]}] * 4),
    "lines.jsonl.gz": gzip.compress(
        "\n".join(json.dumps({"text": t, "label": y}) for t, y in ROWS).encode()
    ),
}


@pytest.mark.parametrize("columns", [{}, {"text": ["text"], "label": "label"}])
@pytest.mark.parametrize("name", FORMS)
def test_each_format_reads_like_a_clean_file(name, columns):
    assert read(name, FORMS[name], **columns) == ROWS


def test_the_sheets_that_are_not_read_are_named():
    read("x.xlsx", FORMS["sheets.xlsx"], notes := [])
    assert "x.xlsx: read the sheet 'data', and not 'about'." in notes


def test_a_list_of_flags_in_parquet_is_a_rationale():
    content = as_parquet(text=["a b c"], label=[1], marks=[[0, 1, 1]])
    (entry,) = read_entries(NamedFile("x", lambda: content), text=[1], rationale="marks", notes=[])
    assert entry.rationale == (False, True, True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "x.xlsx",
            workbook(d=[["text", "label"], ["a", 1], [], ["b"]]),
            "row 4: column 'label' is e",
        ),
        ("x.xlsx", workbook(d=[["text", "label"], ["=A1", 1]]), "row 2: column 'text' is empty"),
        ("x.xlsx", workbook(d=[]), "has no rows"),
        ("x.xls", b"\xd0\xcf\x11\xe0", "old kind"),
        ("x.parquet", as_parquet(text=["a", None], label=[1, 0]), "row 2: column 'text' is empty"),
        ("x.parquet", as_parquet(text=["a\0"], label=[1]), "row 1: holds a NUL"),
        ("x.parquet", FORMS["plain.parquet"][:-20], "is no Parquet"),
        ("x.csv.gz", FORMS["lines.jsonl.gz"][:-9], "damaged"),
        ("x.csv", b"text,label\n" + b"a" * 100_001 + b",1", "line 2: .* limit of 100,000 char"),
        ("x.jsonl", b'{"a": ' + b"[" * 101 + b"]" * 101 + b"}", "limit is 100 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_place_and_cause(name, content, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        read(name, content, text=["text"], label="label")


@given(st.sampled_from(["title.xlsx", "groups.parquet", "lines.jsonl.gz"]), st.data())
def test_a_damaged_file_gives_rows_or_a_clear_error(name, data):
    content = bytearray(FORMS[name])
    for _ in range(3):
        content[data.draw(st.integers(4, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        outcome = read(name, bytes(content))
    except InputError as error:
        outcome = str(error).startswith(name)
    assert outcome


@pytest.mark.parametrize("text", ["a." * 50_000 + "b = 1", "a = " + "[" * 101 + "]" * 101])
def test_a_study_file_has_a_limit_on_nesting(text):
    with pytest.raises(InputError, match="limit is 100 levels"):
        parse_document(text)


_CAPPED = """
import resource, sys
from pathlib import Path
from ml.data.reading import read_table
from ml.errors import InputError
resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_table(Path(path), names=[], notes=[])
    except InputError as error:
        print(error)
"""


@pytest.mark.journey
def test_what_is_over_a_limit_is_refused_within_700_mb(tmp_path):
    with zipfile.ZipFile(bomb := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = 2**31 - 2
    files = {
        "endless.csv.gz": (gzip.compress(bytes(2**24), 1) * 200, "unpacks to more"),
        "bomb.xlsx": (bomb.getvalue(), "unpacks to more"),
        "blank.csv": (b"a,b\n" * 300 + b"\n" * 30_000_000, "2,000,000 rows"),
        "wide.csv": (b"a," * 6000, "5,000 columns"),
        "long.csv": (b"a," * 20_000_000, "line 1: is over the limit of 5,000,000 characters"),
        "sparse.csv": (b"text" + b",c" * 4000 + b"\n" + b"a\n" * 100_000, "30,000,000 cells"),
        "lists.json": (b"[" + b"[]," * 20_000_000 + b"[]]", "6,000,000 lists"),
        "keys.jsonl": (b"".join(b'{"%d": 1}\n' % n for n in range(100_000)), "5,000 columns"),
        "tall.parquet": (as_parquet(text=pyarrow.nulls(3_000_000, "int8")), "2,000,000 rows"),
        "huge.csv": (b"", "larger than the limit of 256 MB"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**32)
    command = [sys.executable, "-c", _CAPPED, *(tmp_path / name for name in files)]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    for line, (name, (_, message)) in zip(said.splitlines(), files.items(), strict=True):
        assert name in line
        assert message in line


def test_a_long_text_that_parquet_stores_once_is_held_once():
    once = pyarrow.DictionaryArray.from_arrays([0] * 1000, ["long " * 10_000])
    table = read_table(NamedFile("x", lambda: as_parquet(text=once)), names=[], notes=[])
    assert len({id(row.cells[0]) for row in table.rows}) == 1


def test_a_hub_data_set_is_read_from_a_local_copy(tmp_path):
    (copy := tmp_path / "lab/reviews").mkdir(parents=True)
    (copy / "train.parquet").write_bytes(as_parquet(text=["other"], label=[0]))
    (copy / "validation.parquet").write_bytes(FORMS["plain.parquet"])
    file = FolderResolver(tmp_path).file("hub:lab/reviews:validation")
    assert read(file.name, file.content()) == ROWS
    with pytest.raises(InputError, match="splits, which are 'train', 'validation'"):
        hub.as_parquet("hub:lab/reviews", tmp_path)
    with pytest.raises(InputError, match="neither a Hub name"):
        hub.as_parquet("hub:csv:train", tmp_path)


def test_a_copy_beside_the_study_file_is_preferred_to_the_librarys(tmp_path):
    resolver = FolderResolver(tmp_path / "study", tmp_path / "library")
    for folder in ("library", "study"):
        (copy := tmp_path / folder / "lab/reviews").mkdir(parents=True)
        (copy / "train.parquet").write_bytes(as_parquet(text=[folder]))
        table = read_table(resolver.file("hub:lab/reviews:train"), names=[], notes=[])
        assert [row.cells for row in table.rows] == [[folder]]
