"""A report as plain data. A model kind fills it in, and templates know only these shapes."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ...data.marking import Pieces

_FIGURE_TITLES = {
    "complement_accuracy": "Accuracy on the complement",
    "f1": "Token F1",
    "highlight_accuracy": "Accuracy on the highlight",
    "order_changes": "Changed by reversing the choices",
    "precision": "Token precision",
    "recall": "Token recall",
    "selected": "Words selected",
}


@dataclass(frozen=True)
class ReportColumn:
    key: str
    """The column's name in the CSV file."""
    title: str = ""
    style: str = ""
    """The format of the column's numbers on the page, such as `.1%`. It is empty for text."""

    def show(self, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else ""
        return (
            "–"
            if value is None
            else format(value, self.style).replace("-", "−" if self.style else "-")
        )


def figure_column(name: str) -> ReportColumn:
    """Return the report column for one of an evaluation's metrics."""
    return ReportColumn(name, _FIGURE_TITLES.get(name, name.replace("_", " ").capitalize()), ".1%")


def text_columns(count: int) -> list[ReportColumn]:
    return (
        [ReportColumn("text")] if count == 1 else [ReportColumn("text_a"), ReportColumn("text_b")]
    )


@dataclass(frozen=True)
class ReportTable:
    name: str | None
    """The name of the table's CSV file, if it has one."""
    columns: Sequence[ReportColumn]
    rows: Sequence[Sequence[Any]]
    shown: bool = True
    """Whether the table is also shown on the page."""

    shape: ClassVar = "table"

    def cells(self) -> list[list[tuple[ReportColumn, str]]]:
        return [
            [(c, c.show(v)) for c, v in zip(self.columns, row, strict=True)] for row in self.rows
        ]


@dataclass(frozen=True)
class ReportFigure:
    name: str
    """The base name of the figure's files."""
    description: str
    drawing: Any
    """A matplotlib figure."""

    shape: ClassVar = "figure"

    def render(self, suffix: str) -> bytes:
        from ...plots.style import figure_bytes

        return figure_bytes(self.drawing, suffix)

    def data_uri(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.render("svg")).decode()


@dataclass(frozen=True)
class Passage:
    heading: str
    versions: Sequence[tuple[str, list[Pieces]]]
    """The same input highlighted in one or more ways, each paired with its caption."""
    tag: str = ""


@dataclass(frozen=True)
class Passages:
    passages: Sequence[Passage]
    searchable: bool = False

    shape: ClassVar = "passages"

    def tags(self) -> list[str]:
        return list(dict.fromkeys(passage.tag for passage in self.passages))


ReportElement = str | ReportTable | ReportFigure | Passages
"""One element of a report section. A string is a paragraph."""


@dataclass(frozen=True)
class ReportSection:
    title: str
    elements: Sequence[ReportElement]


@dataclass(frozen=True)
class ModelReport:
    title: str
    summary: str
    sections: Sequence[ReportSection]
    facts: Sequence[tuple[str, str]] = ()
    """The headline metrics, as pairs of a name and a value."""
    warnings: Sequence[str] = ()

    def elements(self) -> list[ReportElement]:
        return [element for section in self.sections for element in section.elements]
