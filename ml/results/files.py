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
from ..stats.complementarity import Complementarity
from ..stats.faithfulness import Faithfulness
from ..stats.preferences import Preference
from ..stats.ratings import QuestionSummary, Rating
from ..stats.reliance import Reliance
from ..stats.scores import Score
from ..study.factors import Cells
from .annotations import annotation_rows, has_annotations, json_lines
from .audits import Audit, audits_of
from .language_models import reply_rows
from .latex import latex, latex_text
from .paragraph import methods_paragraph
from .plain import markdown, markdown_text
from .record import Check, DecisionRecord, Record, Setup
from .series import difference_series, score_series, shows_rates
from .sheets import (
    Rows,
    gathered_response_rows,
    item_rows,
    learning_rows,
    person_rows,
    response_rows,
    with_factors,
)
from .tables import tables_of
from .values import SIMULATED, ResultTable

MAX_WORKBOOK_ANSWERS = 50_000
"""The most answers that a workbook holds.

More take minutes to write, and responses.csv has them.
"""
REPLIES = "model_replies"

_LISTS: dict[str, type] = {
    "reliance": Reliance,
    "complementarity": Complementarity,
    "preferences": Preference,
    "rating_comparisons": Comparison,
    "rating_changes": Change,
    "edit_comparisons": Comparison,
}
"""The lists of an analysis that only some designs have. Each is exported under its own name."""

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
    sheets |= {name: _listed(name, lambda: analysis) for name in _LISTS if getattr(analysis, name)}
    sheets = mark_simulated(sheets, analysis.simulated)
    return _files(sheets, lambda: analysis, lambda: tables_of(analysis), len(responses))


def record_files(record: Record) -> Files:
    setup, extras = record.setup, record.setup.shared_extras(*MOMENTS)
    sheets = _analysis_sheets(
        lambda: record.analysis,
        record.responses,
        lambda: response_rows(record),
        has_ratings=any(extra.is_rating for extra in extras),
        has_changes=setup.protocol.effect == "change" and bool(setup.metrics),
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
    sheets |= {name: _listed(name, lambda: record.analysis) for name in _planned_lists(setup)}
    if has_annotations(setup):
        sheets["annotations"] = lambda: annotation_rows(record)
        sheets["annotations_tied"] = lambda: annotation_rows(record, tied=True)
    if factors := setup.file.factors:
        sheets = {name: partial(_with_factors, sheet, factors) for name, sheet in sheets.items()}
    sheets, tables = mark_simulated(sheets, setup.file.simulated), partial(_tables, record)
    has_figures = bool(setup.metrics) or "preferences" in sheets or "ratings" in sheets
    files = _files(sheets, lambda: record.analysis, tables, len(record.responses), has_figures)
    if "annotations" in sheets:
        files["annotations.jsonl"] = lambda: json_lines(sheets["annotations"]())
    if setup.prompting:
        files |= csv_files({REPLIES: lambda: reply_rows(record.exchanges)})
    return files | {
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


def _planned_lists(setup: Setup) -> list[str]:
    """Return which of `_LISTS` a study exports, whether or not it has answers yet."""
    protocol, unanswered = setup.protocol, Record(setup).analysis
    item_ratings = any(extra.is_rating for extra in setup.shared_extras("item"))
    is_exported = {
        "rating_comparisons": any(extra.is_rating for extra in setup.shared_extras(*MOMENTS)),
        "rating_changes": item_ratings and protocol.effect == "change",
        "edit_comparisons": protocol.shows_edits and bool(setup.metrics),
    }
    return [name for name in _LISTS if is_exported.get(name) or getattr(unanswered, name)]


def _listed(name: str, analysis: Callable[[], Analysis]) -> Callable[[], Rows]:
    return lambda: rows_of(_LISTS[name], getattr(analysis(), name))


def _with_factors(sheet: Callable[[], Rows], factors: Cells) -> Rows:
    return with_factors(sheet(), factors)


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
    return csv_files(sheets) | table_files("results", in_workbook, tables) | figures
