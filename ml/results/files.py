"""The exported files, each made only when it is asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import tomli_w

from ..data.responses import COLUMNS, Response
from ..data.writing import csv_bytes
from ..folders import writing_to
from ..stats.analysis import Analysis, Exclusion
from ..stats.associations import Association
from ..stats.cells import cells_of
from ..stats.changes import Change, OwnChange, own_changes
from ..stats.comparisons import Comparison
from ..stats.faithfulness import Faithfulness
from ..stats.scores import Rating, Score
from .audits import Audit, audits_of
from .breakdown import item_tallies
from .latex import latex, latex_text
from .paragraph import methods_paragraph
from .plain import markdown, markdown_text
from .record import Check, Decision, Person, Record
from .series import difference_series, score_series
from .tables import tables_of
from .values import SIMULATED, Table

MOST_IN_A_WORKBOOK = 50_000
"""Answers. More would take minutes to write, and responses.csv has them."""

Rows = tuple[Sequence[str], Iterable[Iterable[Any]]]
"""Columns, and rows under them."""
Sheets = dict[str, Callable[[], Rows]]
Files = dict[str, Callable[[], bytes]]


def answer_files(responses: Sequence[Response], analysis: Analysis) -> Files:
    """For answers that were gathered elsewhere."""
    sheets = _analysis_sheets(
        lambda: analysis,
        responses,
        scales=sorted({name for response in responses for name in response.ratings}),
        has_changes=bool(analysis.changes),
    )
    sheets = marked(sheets, analysis.simulated)
    return _files(sheets, lambda: analysis, lambda: tables_of(analysis), len(responses))


def record_files(record: Record) -> Files:
    setup = record.setup
    sheets = _analysis_sheets(
        lambda: record.analysis,
        record.responses,
        scales=[extra.name for extra in setup.file.design.extras if extra.kind == "scale"],
        has_changes=setup.protocol.effect == "change",
    ) | {
        "items": lambda: _items(record),
        "faithfulness": lambda: rows_of(Faithfulness, setup.faithfulness),
        "audits": lambda: rows_of(Audit, audits_of(setup)),
        "annotators": lambda: (Person._fields, record.people),
        "checks": lambda: (Check._fields, record.checks),
        "exclusions": lambda: (Decision._fields, record.decisions),
    }
    sheets, tables = marked(sheets, setup.file.simulated), partial(_tables, record)
    return _files(sheets, lambda: record.analysis, tables, len(record.responses)) | {
        "methods.md": lambda: f"{markdown_text(methods_paragraph(record))}\n".encode(),
        "methods.tex": lambda: f"{latex_text(methods_paragraph(record))}\n".encode(),
        "study.toml": lambda: tomli_w.dumps(setup.document).encode(),
    }


def table_files(stem: str, sheets: Sheets, tables: Callable[[], list[Table]]) -> Files:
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


def marked(sheets: Sheets, is_simulated: bool) -> Sheets:
    """If the answers are scripts', every row says so, wherever it is pasted."""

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


def _tables(record: Record) -> list[Table]:
    return tables_of(record.analysis, record.setup.faithfulness)


def _csv(rows: Callable[[], Rows]) -> bytes:
    return csv_bytes(*rows())


def _analysis_sheets(
    analysis: Callable[[], Analysis],
    responses: Sequence[Response],
    *,
    scales: Sequence[str],
    has_changes: bool,
) -> Sheets:
    def answers() -> Rows:
        columns = attrgetter(*COLUMNS)
        return [*COLUMNS, *scales], ([*columns(r), *map(r.ratings.get, scales)] for r in responses)

    sheets: Sheets = {
        "scores": lambda: rows_of(Score, analysis().scores),
        "comparisons": lambda: rows_of(Comparison, analysis().comparisons),
        "excluded": lambda: rows_of(Exclusion, analysis().excluded),
        "responses": answers,
    }
    if has_changes:
        sheets["changes"] = lambda: rows_of(Change, analysis().changes)
        sheets["annotator_changes"] = lambda: rows_of(OwnChange, own_changes(cells_of(responses)))
    if scales:
        sheets["ratings"] = lambda: rows_of(Rating, analysis().ratings)
        sheets["associations"] = lambda: rows_of(Association, analysis().associations)
    return sheets


def _files(
    sheets: Sheets,
    analysis: Callable[[], Analysis],
    tables: Callable[[], list[Table]],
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
    if answers > MOST_IN_A_WORKBOOK:
        in_workbook["responses"] = lambda: (["note"], [["The answers are in responses.csv."]])
    figures: Files = {
        f"{name}.{suffix}": partial(figure, name, suffix)
        for name in ("scores", "differences")
        for suffix in ("pdf", "png")
    }
    return csv_files(sheets) | table_files("results", in_workbook, tables) | figures


def _items(record: Record) -> Rows:
    columns = ["item", "question", "condition", "model_output", "gold"]
    counted, rows = item_tallies(record.responses), []
    for item in record.setup.scored_items:
        for each in record.setup.questionnaires:
            tally = counted[key := (item.row, each.question, each.condition)]
            labels = (item.cards[each.condition].model_output, item.gold)
            figures = (tally.answers, tally.replication, tally.accuracy)
            was = item.original
            original = [was.model_output, *[*was.texts, ""][:2]] if was else [""] * 3
            rows.append([*key, *labels, *figures, *[*item.texts, ""][:2], *original])
    columns += ["answers", "replication", "accuracy", "text", "second_text"]
    return [*columns, "original_output", "original_text", "original_second_text"], rows
