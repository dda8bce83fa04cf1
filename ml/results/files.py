"""The exported files, each made only when it is asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import tomli_w

from ..data.responses import Response
from ..data.writing import csv_bytes
from ..folders import writing_to
from ..stats.analysis import Analysis
from ..stats.cautions import Caution
from .annotations import json_lines
from .departures import stated_departures
from .language_models import reply_rows
from .latex import latex, latex_text
from .mixed_model import r_script
from .notices import flag_notice, leak_notice
from .paragraph import methods_paragraph
from .plain import markdown, markdown_text
from .record import Record, Setup
from .series import difference_series, score_series, shows_rates
from .sheet_sets import Sheets, answer_sheets, record_sheets, result_sheets
from .sheets import (
    Rows,
)
from .tables import tables_of
from .values import SIMULATED, ResultTable

MAX_WORKBOOK_ANSWERS = 50_000
"""The most answers that a workbook holds.

More take minutes to write, and responses.csv has them.
"""
REPLIES = "model_replies"

Files = dict[str, Callable[[], bytes]]


def answer_files(responses: Sequence[Response], analysis: Analysis, name: str = "") -> Files:
    """Return the exports of answers that were gathered elsewhere. `name` goes in LaTeX's labels."""
    sheets = answer_sheets(responses, analysis)
    files = _files(name, sheets, lambda: analysis, lambda: tables_of(analysis), len(responses))
    ratings = sorted({rating for response in responses for rating in response.ratings})
    primary = [(row.question, row.metric, row.a, row.b) for row in analysis.primary_tests]
    return files | {"analysis.R": lambda: r_script(primary, analysis.simulated, ratings=ratings)}


def record_files(record: Record) -> Files:
    setup, sheets = record.setup, record_sheets(record, lambda: record.analysis)
    has_figures = bool(setup.metrics) or "preferences" in sheets or "ratings" in sheets
    files = _files(
        *(setup.file.slug, sheets, lambda: record.analysis),
        *(lambda: study_tables(record, record.analysis), len(record.responses), has_figures),
    )
    if "annotations" in sheets:
        files["annotations.jsonl"] = lambda: json_lines(sheets["annotations"]())
    if setup.prompting:
        files |= csv_files({REPLIES: lambda: reply_rows(record.exchanges)})
    if setup.file.has_outcome:
        files |= _unflagged_files(record) | {"analysis.R": partial(_r_script, setup)}
    return files | {
        "methods.md": lambda: f"{markdown_text(methods_paragraph(record))}\n".encode(),
        "methods.tex": lambda: f"{latex_text(methods_paragraph(record))}\n".encode(),
        "study.toml": lambda: tomli_w.dumps(setup.repeatable_document).encode(),
    }


def _unflagged_files(record: Record) -> Files:
    def analysis() -> Analysis:
        return record.analysis.unflagged or record.analysis

    def tables() -> list[ResultTable]:
        own = study_tables(without, analysis())
        return [replace(table, title=f"{table.title}, without flagged annotators") for table in own]

    without = replace(record.without_flagged, looks=[])
    sheets = result_sheets(without, analysis)
    main = {f"{name}_unflagged": sheets[name] for name in ("scores", "comparisons")}
    label = f"{record.setup.file.slug}-unflagged"
    return csv_files(main) | table_files("results_unflagged", sheets, tables, label)


def table_files(
    stem: str, sheets: Sheets, tables: Callable[[], list[ResultTable]], study: str = ""
) -> Files:
    def workbook() -> bytes:
        from .workbook import workbook_bytes

        return workbook_bytes({name: rows() for name, rows in sheets.items()})

    return {
        f"{stem}.xlsx": workbook,
        f"{stem}.tex": lambda: latex(tables(), study).encode(),
        f"{stem}.md": lambda: markdown(tables()).encode(),
    }


def csv_files(sheets: Sheets) -> Files:
    return {f"{name}.csv": partial(_csv, rows) for name, rows in sheets.items()}


def study_tables(record: Record, analysis: Analysis) -> list[ResultTable]:
    """Return a study's tables, with the notices that must go wherever they do."""
    notices = [Caution("simulatability", text) for text in leak_notice(record.setup)]
    notices += [Caution("", text) for text in (*flag_notice(record), *stated_departures(record))]
    faithfulness, agreement = record.setup.faithfulness, record.setup.rationale_agreement
    return tables_of(analysis, faithfulness, record.looks, notices, agreement)


def write_files(files: Mapping[str, Callable[[], bytes]], folder: Path) -> list[Path]:
    with writing_to(folder):
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content())
    return [folder / name for name in files]


def _r_script(setup: Setup) -> bytes:
    return r_script(
        setup.analysis_settings.primary_tests(setup.file, setup.protocol),
        setup.file.simulated,
        ratings=[extra.name for extra in setup.shared_extras("item") if extra.is_rating],
        has_looks=bool(setup.file.analysis.looks),
    )


def _csv(rows: Callable[[], Rows]) -> bytes:
    return csv_bytes(*rows())


def _files(
    study: str,
    sheets: Sheets,
    analysis: Callable[[], Analysis],
    tables: Callable[[], list[ResultTable]],
    answers: int,
    has_figures: bool = True,
) -> Files:
    def figure(name: str, suffix: str) -> bytes:
        from ..plots.results import difference_plot, score_plot
        from ..plots.style import figure_bytes

        title = SIMULATED if analysis().simulated else ""
        plot, series = (score_plot, score_series)
        if name == "differences":
            plot, series = (difference_plot, difference_series)
        return figure_bytes(plot(series(analysis()), title, shows_rates(analysis())), suffix)

    in_workbook = dict(sheets)
    if answers > MAX_WORKBOOK_ANSWERS:
        in_workbook["responses"] = lambda: (["note"], [["The answers are in responses.csv."]])
    figures: Files = {
        f"{name}.{suffix}": partial(figure, name, suffix)
        for name in ("scores", "differences")
        for suffix in ("pdf", "png")
        if has_figures
    }
    return csv_files(sheets) | table_files("results", in_workbook, tables, study) | figures
