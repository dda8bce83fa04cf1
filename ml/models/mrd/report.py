"""MRD's report sections: its selections, compared with those of the other objective."""

import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from ...data.marking import spanned
from ...plots.bars import bar_plot
from ..reports.elements import (
    Passage,
    Passages,
    ReportColumn,
    ReportFigure,
    ReportSection,
    ReportTable,
    figure_column,
    text_columns,
)
from ..runs import Run, mean_figures

if TYPE_CHECKING:
    from . import MRD

_EXAMPLES = 12
_PLOTTED = ("selected", "precision", "recall", "f1")


def sections(runs: Sequence[Run]) -> list[ReportSection]:
    by_objective = {_objective(runs[0]): list(runs)}
    if rivals := [run.rival for run in runs if run.rival]:
        by_objective[_objective(rivals[0])] = rivals
    examples = _examples(by_objective)
    return [_comparison(by_objective), examples] if rivals else [examples]


def _objective(run: Run) -> str:
    return cast("MRD", run.task.kind).objective


def _comparison(by_objective: dict[str, list[Run]]) -> ReportSection:
    means = {objective: mean_figures(runs) for objective, runs in by_objective.items()}
    names = list(means["mrd"])
    about = (
        "This section compares two training objectives with the same selector, data and seeds. "
        "MRD (maximizing the remaining discrepancy) picks the words whose removal changes the "
        "prediction most. Maximum mutual information (MMI) picks those from which the label is "
        "best predicted. MRD's predictor learns from the full text and the complement, and MMI's "
        "from the highlight alone, so each is weaker on what it never saw."
    )
    if "f1" in names:
        overlap = (
            "Precision, recall and F1 count words, against the rationales in the evaluation data."
        )
    else:
        overlap = "For precision, recall and F1, the evaluation data needs a column of rationales."
    plotted = [name for name in _PLOTTED if name in names]
    series = {
        objective.upper(): [[run.evaluation.figures[name] for run in runs] for name in plotted]
        for objective, runs in by_objective.items()
    }
    drawn = bar_plot([figure_column(name).title for name in plotted], series)
    side_by_side = ReportTable(
        None,
        [
            ReportColumn("figure", "Metric"),
            *(ReportColumn(each, each.upper(), ".1%") for each in means),
        ],
        [[figure_column(name).title, *(m[name] for m in means.values())] for name in names],
    )
    rows = [
        [objective, run.task.seed, *run.evaluation.figures.values()]
        for objective, runs in by_objective.items()
        for run in runs
    ]
    columns = [ReportColumn("objective"), ReportColumn("seed"), *map(ReportColumn, names)]
    figure = ReportFigure(
        "objectives", "A bar is the mean over seeds, and a dot is one seed.", drawn
    )
    every_run = ReportTable("objectives", columns, rows, shown=False)
    return ReportSection("MRD compared with MMI", [about, side_by_side, overlap, figure, every_run])


def _examples(by_objective: dict[str, list[Run]]) -> ReportSection:
    firsts = {objective: runs[0] for objective, runs in by_objective.items()}
    run = next(iter(firsts.values()))
    items, names = run.task.items, run.task.labels.names
    marks = {name: first.evaluation.details["selections"] for name, first in firsts.items()}
    passages = []
    for p in sorted(random.Random(0).sample(range(len(items)), min(_EXAMPLES, len(items)))):
        item = items[p]
        versions = [(name.upper(), spanned(item.texts, each[p])) for name, each in marks.items()]
        if item.rationale is not None:
            versions.append(("Rationale", spanned(item.texts, item.rationale)))
        heading = f"Item {item.row}, predicted as {names[run.evaluation.outputs[p] or 0]}"
        passages.append(Passage(heading, versions, names[item.label]))
    columns = [ReportColumn("item"), *text_columns(len(items[0].texts)), *map(ReportColumn, marks)]
    rows = [
        [item.row, *item.texts, *(_flags(each[p]) for each in marks.values())]
        for p, item in enumerate(items)
    ]
    about = (
        "These items were drawn at random, and each is shown with its gold label. The selected "
        "words are highlighted."
    )
    every_item = ReportTable("selections", columns, rows, shown=False)
    return ReportSection("Examples", [about, Passages(passages), every_item])


def _flags(selection: Sequence[bool | None]) -> str:
    return " ".join("1" if chosen else "0" for chosen in selection)
