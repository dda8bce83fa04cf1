"""The exported files, each made only when it is asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from ..data.responses import Response
from ..data.writing import csv_bytes
from ..folders import writing_to
from ..pages.questions.base import MOMENTS
from ..stats.analysis import Analysis, Exclusion
from ..stats.associations import Association
from ..stats.cells import cells_of
from ..stats.changes import AnnotatorChange, Change, annotator_changes
from ..stats.comparisons import Comparison
from ..stats.faithfulness import Faithfulness
from ..stats.ratings import QuestionSummary, Rating
from ..stats.scores import Score
from .audits import Audit, audits_of
from .latex import latex, latex_text
from .paragraph import methods_paragraph
from .plain import markdown, markdown_text
from .record import Check, DecisionRecord, Record
from .series import difference_series, score_series
from .sheets import (
    Rows,
    gathered_response_rows,
    item_rows,
    learning_rows,
    person_rows,
    response_rows,
)
from .tables import tables_of
from .values import SIMULATED, ResultTable

MAX_WORKBOOK_ANSWERS = 50_000
"""The most answers that a workbook holds.

More take minutes to write, and responses.csv has them.
"""

Sheets = dict[str, Callable[[], Rows]]
Files = dict[str, Callable[[], bytes]]


def answer_files(responses: Sequence[Response], analysis: Analysis) -> Files:
    """Return the exports of answers that were gathered elsewhere."""
    sheets = _analysis_sheets(
        lambda: analysis,
        responses,
        lambda: gathered_response_rows(responses),
        has_ratings=any(response.ratings for response in responses),
        has_changes=bool(analysis.changes),
    )
    sheets = mark_simulated(sheets, analysis.simulated)
    return _files(sheets, lambda: analysis, lambda: tables_of(analysis), len(responses))


def record_files(record: Record) -> Files:
    setup, extras = record.setup, record.setup.shared_extras(*MOMENTS)
    sheets = _analysis_sheets(
        lambda: record.analysis,
        record.responses,
        lambda: response_rows(record),
        has_ratings=any(extra.is_rating for extra in extras),
        has_changes=setup.protocol.effect == "change",
    ) | {
        "items": lambda: item_rows(record),
        "faithfulness": lambda: rows_of(Faithfulness, setup.faithfulness),
        "audits": lambda: rows_of(Audit, audits_of(setup)),
        "annotators": lambda: person_rows(record),
        "checks": lambda: (Check._fields, record.checks),
        "exclusions": lambda: (DecisionRecord._fields, record.decisions),
    }
    if extras:
        sheets["question_summaries"] = lambda: rows_of(QuestionSummary, record.analysis.summaries)
    if setup.shared_extras("learning"):
        sheets["learning"] = lambda: learning_rows(record)
    sheets, tables = mark_simulated(sheets, setup.file.simulated), partial(_tables, record)
    return _files(sheets, lambda: record.analysis, tables, len(record.responses)) | {
        "methods.md": lambda: f"{markdown_text(methods_paragraph(record))}\n".encode(),
        "methods.tex": lambda: f"{latex_text(methods_paragraph(record))}\n".encode(),
        "study.toml": lambda: tomli_w.dumps(setup.document).encode(),
    }


def table_files(stem: str, sheets: Sheets, tables: Callable[[], list[ResultTable]]) -> Files:
    def workbook() -> bytes:
        from .workbook import workbook_bytes

        return workbook_bytes({name: rows() for name, rows in sheets.items()})

    return {
        f"{stem}.xlsx": workbook,
        f"{stem}.tex": lambda: latex(tables()).encode(),
        f"{stem}.md": lambda: markdown(tables()).encode(),
    }


def csv_files(sheets: Sheets) -> Files:
    return {f"{name}.csv": partial(_csv, rows) for name, rows in sheets.items()}


def mark_simulated(sheets: Sheets, is_simulated: bool) -> Sheets:
    """Add the column `simulated` to simulated answers, so that a row says so wherever pasted."""

    def mark(sheet: Callable[[], Rows]) -> Rows:
        columns, rows = sheet()
        if "simulated" in columns:
            return columns, rows
        return [*columns, "simulated"], ([*row, True] for row in rows)

    return {name: partial(mark, each) for name, each in sheets.items()} if is_simulated else sheets


def rows_of(kind: type, rows: Iterable[Any]) -> Rows:
    columns = [field.name for field in fields(kind)]
    return columns, ([getattr(row, column) for column in columns] for row in rows)


def write_files(files: Mapping[str, Callable[[], bytes]], folder: Path) -> list[Path]:
    with writing_to(folder):
        for name, content in files.items():
            (folder / name).write_bytes(content())
    return [folder / name for name in files]


def _tables(record: Record) -> list[ResultTable]:
    return tables_of(record.analysis, record.setup.faithfulness)


def _csv(rows: Callable[[], Rows]) -> bytes:
    return csv_bytes(*rows())


def _analysis_sheets(
    analysis: Callable[[], Analysis],
    responses: Sequence[Response],
    answers: Callable[[], Rows],
    *,
    has_ratings: bool,
    has_changes: bool,
) -> Sheets:
    sheets: Sheets = {
        "scores": lambda: rows_of(Score, analysis().scores),
        "comparisons": lambda: rows_of(Comparison, analysis().comparisons),
        "excluded": lambda: rows_of(Exclusion, analysis().excluded),
        "responses": answers,
    }
    if has_changes:
        sheets["changes"] = lambda: rows_of(Change, analysis().changes)
        sheets["annotator_changes"] = lambda: rows_of(
            AnnotatorChange, annotator_changes(cells_of(responses))
        )
    if has_ratings:
        sheets["ratings"] = lambda: rows_of(Rating, analysis().ratings)
        sheets["associations"] = lambda: rows_of(Association, analysis().associations)
    return sheets


def _files(
    sheets: Sheets,
    analysis: Callable[[], Analysis],
    tables: Callable[[], list[ResultTable]],
    answers: int,
) -> Files:
    def figure(name: str, suffix: str) -> bytes:
        from ..plots.results import difference_plot, score_plot
        from ..plots.style import figure_bytes

        title = SIMULATED if analysis().simulated else ""
        if name == "scores":
            return figure_bytes(score_plot(score_series(analysis()), title), suffix)
        return figure_bytes(difference_plot(difference_series(analysis()), title), suffix)

    in_workbook = dict(sheets)
    if answers > MAX_WORKBOOK_ANSWERS:
        in_workbook["responses"] = lambda: (["note"], [["The answers are in responses.csv."]])
    figures: Files = {
        f"{name}.{suffix}": partial(figure, name, suffix)
        for name in ("scores", "differences")
        for suffix in ("pdf", "png")
    }
    return csv_files(sheets) | table_files("results", in_workbook, tables) | figures
