"""The report on a trained model: the sections common to all kinds, around the kind's own."""

import json
from collections import Counter
from collections.abc import Sequence
from statistics import stdev

from ..runs import Run, mean_figures, run_warnings
from .elements import ModelReport, ReportColumn, ReportSection, ReportTable, figure_column

_HEADLINES = 5


def model_report(runs: Sequence[Run]) -> ModelReport:
    task, means = runs[0].task, mean_figures(runs)
    seeds = ", ".join(str(run.task.seed) for run in runs)
    summary = f"The {task.kind.title} model, evaluated on {len(task.items):,} rows"
    if len(runs) > 1:
        summary += f". These figures are means over the seeds {seeds}. Texts, plots and the "
        summary += f"training history are those of seed {task.seed}"
    sections = [_figures(runs), *task.kind.sections(runs), _classes(runs), _training(runs[0])]
    facts = [(figure_column(name).title, f"{mean:.1%}") for name, mean in means.items()]
    return ModelReport(task.name, f"{summary}.", sections, facts[:_HEADLINES], run_warnings(runs))


def _figures(runs: Sequence[Run]) -> ReportSection:
    means = mean_figures(runs)
    columns = [ReportColumn("figure", "Metric")]
    columns += [
        ReportColumn(f"seed_{run.task.seed}", f"Seed {run.task.seed}", ".1%") for run in runs
    ]
    values = {name: [run.evaluation.figures[name] for run in runs] for name in means}
    if len(runs) > 1:
        columns += [ReportColumn("mean", "Mean", ".1%"), ReportColumn("sd", "SD", ".1%")]
        values = {name: [*each, means[name], stdev(each)] for name, each in values.items()}
    titled = [[figure_column(name).title, *each] for name, each in values.items()]
    plain = [[run.task.seed, *run.evaluation.figures.values()] for run in runs]
    return ReportSection(
        "Metrics",
        [
            ReportTable(None, columns, titled),
            ReportTable(
                "figures", [ReportColumn("seed"), *map(figure_column, means)], plain, shown=False
            ),
            *runs[0].evaluation.notes,
        ],
    )


def _classes(runs: Sequence[Run]) -> ReportSection:
    task, names = runs[0].task, runs[0].task.labels.names
    golds = [item.label for item in task.items]
    counts = Counter(zip(golds, runs[0].evaluation.outputs, strict=True))
    confusion = ReportTable(
        "confusion",
        [ReportColumn("gold", "Gold label"), *(ReportColumn(name, name, ",") for name in names)],
        [[name, *(counts[g, o] for o in range(len(names)))] for g, name in enumerate(names)],
    )
    predictions = ReportTable(
        "predictions",
        [ReportColumn(key) for key in ("seed", "item", "gold", "model_output")],
        [
            [run.task.seed, item.row, names[item.label], None if output is None else names[output]]
            for run in runs
            for item, output in zip(run.task.items, run.evaluation.outputs, strict=True)
        ],
        shown=False,
    )
    return ReportSection(
        "Classes",
        [
            "Each column counts the items for which the model's output was that class.",
            confusion,
            predictions,
        ],
    )


def _training(run: Run) -> ReportSection:
    settings = {"seed": run.task.seed} | run.task.kind.model_dump(exclude_none=True)
    rows = [[key, json.dumps(value, ensure_ascii=False)] for key, value in settings.items()]
    listing = ReportTable(
        "settings", [ReportColumn("key", "Setting"), ReportColumn("value", "Value")], rows
    )
    if not run.history:
        return ReportSection("Settings", [listing])
    if "loss" not in run.history[0]:
        return ReportSection(
            "Training", [f"{len(run.history)} epochs, with no rows held out.", listing]
        )
    styles = {"epoch": "", "loss": ".4f", "discrepancy": ".3f", "kept": ""}
    columns = [
        ReportColumn(key, key.capitalize(), styles.get(key, ".1%")) for key in run.history[0]
    ]
    history = ReportTable("history", columns, [list(epoch.values()) for epoch in run.history])
    about = (
        "These figures were measured after each epoch, on validation rows held out of the "
        "training data. The epoch with the lowest loss is kept."
    )
    return ReportSection("Training", [about, history, listing])
