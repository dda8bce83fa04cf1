"""A sweep's results as tables and plots."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from itertools import groupby
from statistics import fmean, stdev
from typing import Any

from ...plots.lines import line_plot
from ..reports.elements import (
    ModelReport,
    ReportColumn,
    ReportElement,
    ReportFigure,
    ReportSection,
    ReportTable,
    figure_column,
)
from ..runs import Task
from .sweep import Result

_EXPERIMENTS = {
    "lambda0": ("λ0", "The weight of cross-entropy", "Cohesion and separation share the rest."),
    "prototypes": ("N", "The number of prototypes", "Each class has an equal share."),
    "k": ("K", "The prototypes that each text moves", "K of its own class, and K of the others."),
}
_FIGURES = ("accuracy", "unique_prototypes", "vote_agreement", "validation_accuracy")


def summarised(results: Sequence[Result]) -> list[dict[str, Any]]:
    """Return each metric's mean and standard deviation over seeds, by experiment and value."""
    rows = []
    for (experiment, value), group in groupby(results, lambda r: (r.experiment, r.value)):
        seeds = [asdict(result) for result in group]
        row: dict[str, Any] = {"experiment": experiment, "value": value, "seeds": len(seeds)}
        for name in _FIGURES:
            known = [seed[name] for seed in seeds if seed[name] is not None]
            row[name] = fmean(known) if known else None
            row[f"{name}_sd"] = stdev(known) if len(known) > 1 else None
        rows.append(row)
    return rows


def sweep_report(task: Task, results: Sequence[Result]) -> ModelReport:
    sections = [_section(list(own)) for _, own in groupby(results, lambda r: r.experiment)]
    columns = [ReportColumn(field.name) for field in fields(Result)]
    advice = (
        "To choose settings, use the validation accuracy, which is on rows held out of the "
        "training data. Choosing by the accuracy on the evaluation data would overestimate the "
        "chosen model's accuracy."
    )
    runs = ReportTable("runs", columns, [astuple(result) for result in results], shown=False)
    summary = (
        f"Proto-lm with one setting varied at a time, trained on {len(task.train):,} rows and "
        f"evaluated on {len(task.items):,}. Figures are means over seeds, with their "
        "standard deviations. A band spans the lowest and the highest seed."
    )
    closing = ReportSection("Choosing settings", [advice, runs])
    return ModelReport(f"A sweep of {task.name}", summary, [*sections, closing])


def _section(results: Sequence[Result]) -> ReportSection:
    experiment = results[0].experiment
    symbol, title, about = _EXPERIMENTS[experiment]
    by_value = {value: list(group) for value, group in groupby(results, lambda r: r.value)}
    elements: list[ReportElement] = [about]
    for name in _FIGURES[:2]:
        y_label = figure_column(name).title
        series = {y_label: [[getattr(seed, name) for seed in seeds] for seeds in by_value.values()]}
        drawn = line_plot(
            list(by_value),
            series,
            x_label=symbol,
            y_label=y_label,
            logarithmic=experiment != "lambda0",
        )
        elements.append(ReportFigure(f"{experiment}-{name}", f"{y_label} against {symbol}.", drawn))
    columns = [ReportColumn("value", symbol, "g"), ReportColumn("seeds", "Seeds", "d")]
    for name in _FIGURES:
        columns += [figure_column(name), ReportColumn(f"{name}_sd", "SD", ".1%")]
    rows = [[row[column.key] for column in columns] for row in summarised(results)]
    return ReportSection(f"{title}, {symbol}", [*elements, ReportTable(experiment, columns, rows)])
