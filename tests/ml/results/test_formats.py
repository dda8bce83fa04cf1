"""Whatever users wrote stays text in every format."""

import io
import re
import shutil
import subprocess
from html import escape

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from openpyxl.utils.escape import unescape

from ml.data.responses import Response
from ml.results.files import answer_files
from ml.results.latex import latex, latex_text
from ml.results.plain import markdown_text
from ml.results.tables import tables_of
from ml.results.values import ResultTable, Value
from ml.results.workbook import workbook_bytes
from ml.stats.analysis import analyse
from tests.support.awkward_results import DEMO_NAMES, label_answers

NAMES = ["(a) 50% & \\input{x}", "=SUM(1)", "[b] #N/A|*c*", "$x_1^2$ <i>~", "é--ß 雪😀\x07"]


@pytest.fixture(scope="module")
def files():
    responses = [
        Response(f"{name}{who}", item, "simulatability", name, "ab"[who * item % 2], "a", "#N/A")
        for name in NAMES
        for who in range(3)
        for item in range(4)
    ]
    responses.append(responses[0]._replace(excluded=True, exclusion="a\n\n" + " ".join(NAMES)))
    return answer_files(responses, analyse(responses))


def test_latex_compiles_and_prints_the_names(files, tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not both on the PATH")
    (tmp_path / "results.tex").write_bytes(files["results.tex"]())
    everything = latex_text("".join(map(chr, range(0x250))) + "–—‘’“”…†ακ−")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        rf"{everything} \input{{results}}\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert made.returncode == 0, made.stdout[-1500:]
    text = subprocess.check_output(
        ["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path
    ).decode()
    for printed in [
        "(a) 50% & \\input{x}",
        "=SUM(1)",
        "[b] #N/A|*c*",
        "<i>",
        "--ß [U+96EA]",
        "83.3%",
    ]:
        assert printed in text


def test_no_two_tables_or_studies_share_a_label():
    tables = [
        ResultTable(kind, question, "Title", ["Heading"], "l", [[Value("cell")]])
        for kind, question in [("scores", "accuracy")] * 2 + [("scores", "accuracy 2"), ("雪", "")]
    ]
    studies = ["sst2", "SST2", "a b", "a-b", "a_b", "雪", "雨", "50%}", ""]
    labels = re.findall(r"\\label\{([\w:.+-]+)\}", "".join(latex(tables, s) for s in studies))
    assert labels[:2] == ["tab:sst2:scores-accuracy", "tab:sst2:scores-accuracy-2"]
    assert len(set(labels)) == len(tables) * len(studies)


def test_a_table_spans_both_columns_only_if_it_needs_them_and_21_pairs_stay_together():
    tables = {table.kind: table for table in tables_of(analyse(label_answers(DEMO_NAMES)))}
    floats = {kind: re.findall(r"\\begin\{(table\*?)\}", latex([t])) for kind, t in tables.items()}
    assert floats["agreement"] == ["table"]
    assert len(tables["differences"].rows) == 21
    assert floats["differences"] == ["table*"]


@pytest.mark.parametrize(
    ("unit", "most"), [("a", 32_767), ("😀", 16_383), ("\x07", 4_681), ("_x0041_", 2_520)]
)
def test_a_workbook_says_where_it_cut_a_text(unit, most):
    longest, too_long = unit * most, unit * (most + 1)
    made = workbook_bytes({"items": (["text"], [[longest], [too_long]])})
    _, (whole,), (cut,) = openpyxl.load_workbook(io.BytesIO(made))["items"].values
    assert unescape(whole) == longest
    kept, note = unescape(cut).split("… ")
    assert note == f"[Cut to fit a cell. items.csv has all {len(too_long):,} characters.]"
    assert too_long.startswith(kept)
    assert 32_750 < len(cut.encode("utf-16-le")) // 2 <= 32_767


def test_a_workbook_has_numbers_and_texts_but_no_formula(files):
    book = openpyxl.load_workbook(io.BytesIO(files["results.xlsx"]()))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} & {"f", "e"} == set()
    rows = {row[1]: row for row in book["scores"].values}
    assert set(NAMES[:4]) < set(rows)
    assert rows["=SUM(1)"][2:5] == (3, 12, pytest.approx(5 / 6))


def test_markdown_shows_each_name_in_its_cell(files):
    page = MarkdownIt("commonmark").enable("table").render(files["results.md"]().decode())
    for name in NAMES[:4]:
        assert f"<td>{escape(name)}</td>" in page


@given(st.text("\\`*_[]()<>|&~!#;a/ ", min_size=1).filter(str.strip))
def test_no_text_becomes_markup_in_markdown(text):
    shown = MarkdownIt("commonmark").enable("strikethrough").renderInline(markdown_text(text))
    assert shown == escape(" ".join(text.split()))


def test_figures_are_drawn_whatever_the_names(files):
    assert files["scores.pdf"]().startswith(b"%PDF")
    assert files["differences.png"]().startswith(b"\x89PNG")
