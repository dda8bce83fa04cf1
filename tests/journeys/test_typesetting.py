"""The exported tables fit the page of a paper, as pdfLaTeX sets them."""

import re
import subprocess

import pytest

from ml.results.latex import latex
from ml.results.tables import tables_of
from ml.results.values import ResultTable, Value, p_value, points, rate
from ml.stats.analysis import AnalysisPlan, analyse
from ml.stats.intervals import Estimate
from tests.support.awkward_results import (
    CJK_NAMES,
    DEMO_NAMES,
    LONG_NAMES,
    choices_between,
    label_answers,
)
from tests.support.servers import program

_A4 = r"\usepackage[a4paper,margin=2.5cm]{geometry}"
PREAMBLES = {
    "ACL": rf"\documentclass[11pt,twocolumn]{{article}}{_A4}\setlength{{\columnsep}}{{0.6cm}}",
    "ACM": r"\documentclass[twocolumn]{article}\usepackage[textwidth=506pt,textheight=626pt,"
    r"columnsep=24pt]{geometry}",
    "one column": r"\documentclass[11pt]{article}",
    "one column, 12 pt": r"\documentclass[12pt]{article}",
}
REASON = " ".join(f"reason{number}" for number in range(900))


def unusual_tables():
    difference, score = points(-0.105, -1, 1), rate(Estimate(1, 0.999, 1))
    seven = [
        [
            *(Value(f"{name} − {LONG_NAMES[3]}"), difference, difference, p_value(0), p_value(0)),
            *(Value("exploratory"), Value(f"{name} is higher")),
        ]
        for name in LONG_NAMES * 3
    ]
    header = [
        "Comparison",
        "Difference",
        "Without flagged annotators",
        "p",
        "Holm p",
        "Role",
        "Verdict",
    ]
    studies = [f"a-study-of-sentiment-number-{number}" for number in range(11)]
    combined = [[Value(name), *[score] * len(studies)] for name in LONG_NAMES]
    return [
        ResultTable("seven", "", "Seven", header, "lllrrll", seven, ["A long note. " * 500]),
        ResultTable("combined", "", "Combined", ["Condition", *studies], "l" * 12, combined),
        ResultTable("empty", "", "x" * 90, LONG_NAMES[:4], "prrr", [], is_simulated=True),
        ResultTable(
            "spaces", "", "Spaces", ["Text"], "p", [[Value("word\N{NO-BREAK SPACE} " * 40)]]
        ),
        ResultTable("caption", "", " ".join(["m" * 10] * 5), ["Text"], "l", []),
    ]


@pytest.fixture(scope="module")
def studies():
    long = label_answers(LONG_NAMES, questions=["simulatability"])
    for reason in ["Failed a check", REASON, "https://example.org/" + "x" * 300]:
        long.append(long[0]._replace(annotator="5f" * 12, excluded=True, exclusion=reason))
    advice = label_answers(LONG_NAMES, phases=["before", "after"], questions=["accuracy"])
    rated = [
        each._replace(answer="", ratings=dict.fromkeys(LONG_NAMES[:3], each.ratings["helpful"]))
        for each in label_answers(CJK_NAMES, questions=["ratings"])
    ]
    analyses = {
        "demo": analyse(label_answers(DEMO_NAMES)),
        "long names": analyse(long),
        "advice": analyse(advice),
        "rated_雪": analyse(rated, AnalysisPlan(metrics=())),
        "compare": analyse(
            choices_between(LONG_NAMES), AnalysisPlan(metrics=(), side_by_side=LONG_NAMES)
        ),
    }
    sources = [latex(tables_of(analysis), study) for study, analysis in analyses.items()]
    return "\n".join([*sources, latex(unusual_tables(), "unusual")])


@pytest.mark.parametrize("paper", PREAMBLES)
def test_the_tables_of_several_studies_fit_one_paper(studies, paper, tmp_path):
    (tmp_path / "results.tex").write_text(studies, encoding="utf-8")
    (tmp_path / "paper.tex").write_text(
        PREAMBLES[paper]
        + r"\usepackage{booktabs}\begin{document}Text.\input{results}\end{document}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "paper.tex"]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert made.returncode == 0, made.stdout[-1500:]
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert re.findall(r"Overfull.*|Float too large.*|.*multiply.defined.*", log) == []

    text = subprocess.check_output([program("pdftotext"), "paper.pdf", "-"], cwd=tmp_path).decode()
    assert set(re.findall(r"reason\d+", text)) == set(REASON.split())
    assert len(re.findall(r"Table \d+:", text)) == studies.count(r"\caption")
