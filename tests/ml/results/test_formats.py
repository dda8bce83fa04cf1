"""Whatever users wrote stays text in every format."""

import io
import shutil
import subprocess
from html import escape

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ml.data.responses import Response
from ml.results.files import answer_files
from ml.results.latex import latex_text
from ml.results.plain import markdown_text
from ml.stats.analysis import analyse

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
