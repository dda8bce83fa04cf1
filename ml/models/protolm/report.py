"""Proto-lm's report sections: its prototypes, their space, and their faithfulness."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ...data.marking import attended, plain
from ...data.words import split_words, text_key
from ...plots.lines import line_plot
from ...plots.plane import plane_plot
from ..reports.elements import (
    Passage,
    Passages,
    ReportColumn,
    ReportElement,
    ReportFigure,
    ReportSection,
    ReportTable,
    text_columns,
)
from ..runs import Run
from .measures import PERCENTAGES

_TAGS = "ABCD"
_MEASURES = {
    "comprehensiveness": "Comp.",
    "sufficiency": "Suff.",
    "comprehensiveness_probability": "Comp., probability",
    "sufficiency_probability": "Suff., probability",
}


def sections(runs: Sequence[Run]) -> list[ReportSection]:
    return [_prototypes(runs[0]), _space(runs[0]), _faithfulness(runs)]


def _prototypes(run: Run) -> ReportSection:
    prototypes, names = run.evaluation.details["prototypes"], run.task.labels.names
    uses = Counter(text_key(prototype["texts"]) for prototype in prototypes)
    passages, rows, weights = [], [], []
    for index, (p, nearest_to) in enumerate(
        zip(prototypes, run.evaluation.details["nearest_to"], strict=True)
    ):
        others = uses[text_key(p["texts"])] - 1
        about = f", nearest to {nearest_to:,} of the items" if nearest_to else ""
        about += f", shared with {others} more" if others else ""
        passages.append(_prototype(run, index, about))
        rows.append([index + 1, names[p["label"]], p["row"], not others, nearest_to, *p["texts"]])
        words = zip(split_words(p["texts"]), p["attention"], strict=True)
        weights += [[index + 1, n, word.text, share] for n, (word, share) in enumerate(words, 1)]
    keys = ("prototype", "label", "train_row", "unique", "nearest_to")
    columns = [*map(ReportColumn, keys), *text_columns(len(prototypes[0]["texts"]))]
    unique = sum(count == 1 for count in uses.values())
    return ReportSection(
        "Prototypes",
        [
            f"Each prototype is named by the nearest training text of its class. {unique:,} of "
            f"the {len(prototypes):,} ({unique / len(prototypes):.1%}) are unique: no other has "
            "their text. The most attended words are highlighted.",
            Passages(passages, searchable=True),
            ReportTable("prototypes", columns, rows, shown=False),
            ReportTable(
                "attention",
                [ReportColumn(key) for key in ("prototype", "position", "word", "attention")],
                weights,
                shown=False,
            ),
        ],
    )


def _prototype(run: Run, index: int, about: str = "") -> Passage:
    p = run.evaluation.details["prototypes"][index]
    heading = f"Prototype {index + 1}: training row {p['row']}{about}"
    versions = [("", attended(p["texts"], p["attention"]))]
    return Passage(heading, versions, run.task.labels.names[p["label"]])


def _space(run: Run) -> ReportSection:
    elements: list[ReportElement] = [
        "Each item is placed by its similarity to one prototype of each of two classes, scaled to "
        "run from 0 to 1, on square-root axes. Colour is its gold label, and a cross is a mistake. "
        "An axis is the prototype most similar to its class's items; the decision uses all of them."
    ]
    for number, plane in enumerate(run.evaluation.details["planes"], 1):
        elements += _plane(run, plane, "space" if number == 1 else f"space-{number}")
    return ReportSection("Prototype space", elements)


def _plane(run: Run, plane: dict[str, Any], name: str) -> Iterator[ReportElement]:
    names, points = run.task.labels.names, np.array(plane["points"])
    items = [run.task.items[position] for position in plane["positions"]]
    outputs = [run.evaluation.outputs[position] for position in plane["positions"]]
    gold = np.array([item.label for item in items])
    wrong, classes = gold != outputs, [names[label] for label in plane["classes"]]
    # Tag a few mistakes, evenly spread from one axis to the other.
    mistakes = sorted(np.flatnonzero(wrong), key=lambda i: points[i, 0] - points[i, 1])
    places = np.linspace(0, len(mistakes) - 1, min(len(_TAGS), len(mistakes))).round()
    tags = {int(mistakes[int(place)]): tag for place, tag in zip(places, _TAGS, strict=False)}
    numbers = [index + 1 for index in plane["prototypes"]]
    sides = (gold == plane["classes"][1]).astype(int)
    yield ReportFigure(
        name,
        f"{len(items):,} items of {classes[0]} and {classes[1]}, with {wrong.sum():,} mistakes.",
        plane_plot(points, sides, wrong, classes=classes, prototypes=numbers, tags=tags),
    )
    passages = [
        _prototype(run, index, f", the {axis} axis")
        for index, axis in zip(plane["prototypes"], ("horizontal", "vertical"), strict=True)
    ]
    for i, tag in tags.items():
        heading = f"Mistake {tag}: item {items[i].row}, predicted as {names[outputs[i]]}"
        passages.append(Passage(heading, [("", plain(items[i].texts))], names[items[i].label]))
    yield Passages(passages)
    keys = ("item", "gold", "model_output", "mistake", *(f"prototype_{n}" for n in numbers))
    rows = [
        [item.row, names[item.label], names[output], output != item.label, *point]
        for item, output, point in zip(items, outputs, plane["points"], strict=True)
    ]
    yield ReportTable(name, [ReportColumn(key) for key in keys], rows, shown=False)


def _faithfulness(runs: Sequence[Run]) -> ReportSection:
    # Each case holds every seed's metrics for one end and percentage.
    cases = list(zip(*(run.evaluation.details["faithfulness"] for run in runs), strict=True))
    columns = [ReportColumn("end", "End"), ReportColumn("percent", "%", "d")]
    columns += [ReportColumn("prototypes", "Prototypes", ",")]
    rows = [
        [
            *(seeds[0][column.key] for column in columns),
            *(fmean(seed[key] for seed in seeds) for key in _MEASURES),
        ]
        for seeds in cases
    ]

    def plot(key: str, how: str, description: str) -> ReportFigure:
        series = {
            title: [[seed[key] for seed in seeds] for seeds in cases if seeds[0]["end"] == end]
            for end, title in [("top", "Most similar (top)"), ("bottom", "Least (bottom)")]
        }
        x_label, y_label = f"Prototypes {how}, %", f"{key.capitalize()}: fall in the logit"
        drawn = line_plot(PERCENTAGES, series, x_label=x_label, y_label=y_label, logarithmic=True)
        return ReportFigure(key, description, drawn)

    return ReportSection(
        "Faithfulness",
        [
            "Comprehensiveness is the relative fall in the predicted class's logit when an item's "
            "most similar (top) or least similar (bottom) prototypes are removed. Sufficiency is "
            "the fall when only those are kept. A logit is a sum over prototypes, so the two add "
            "up to 100%. The last two columns use the probability instead.",
            plot("comprehensiveness", "removed", "For the top prototypes, higher is better."),
            plot("sufficiency", "kept", "For the top prototypes, lower is better."),
            ReportTable(
                "faithfulness",
                columns + [ReportColumn(key, title, ".1%") for key, title in _MEASURES.items()],
                rows,
            ),
        ],
    )
