"""A study's results as data frames and figures."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd
from markdown_it import MarkdownIt

from ..data.files import read_file_bytes
from ..errors import InputError, errors_about, suggestion
from ..results.bundle import bundle_checked
from ..results.files import study_tables
from ..results.latex import latex
from ..results.plain import markdown, terminal
from ..results.record import Record
from ..results.series import Series, difference_series, score_series, shows_rates
from ..results.sheet_sets import Sheets, record_sheets
from ..results.values import SIMULATED, ResultTable
from ..stats.analysis import Analysis
from .notes import log_notes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """The statistics of one study. `results[name]` is the frame of the export `NAME.csv`."""

    def __init__(
        self, name: str, analysis: Analysis, sheets: Sheets, tables: Sequence[ResultTable]
    ) -> None:
        self._name, self._analysis, self._sheets, self._tables = name, analysis, sheets, tables

    @classmethod
    def _from_record(cls, record: Record) -> Self:
        analysis = record.analysis
        sheets, tables = record_sheets(record, lambda: analysis), study_tables(record, analysis)
        return cls(record.setup.file.slug, analysis, sheets, tables)

    @property
    def simulated(self) -> bool:
        """Whether the answers came from scripts, and not from people."""
        return self._analysis.simulated

    @property
    def names(self) -> list[str]:
        """The names of the frames that this study has."""
        return sorted(self._sheets)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each question and condition, with 95% confidence intervals."""
        return self["scores"]

    @property
    def comparisons(self) -> pd.DataFrame:
        """A row for each pair of conditions, with their difference and its p-value."""
        return self["comparisons"]

    @property
    def responses(self) -> pd.DataFrame:
        """A row for each answer."""
        return self["responses"]

    def __contains__(self, name: object) -> bool:
        return name in self._sheets

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._sheets:
            raise InputError(f"The results have no {name!r}. {suggestion(str(name), self.names)}")
        columns, rows = self._sheets[name]()
        frame = pd.DataFrame(map(list, rows), columns=list(columns))
        # A statistic that could not be computed in any row is still a column of numbers.
        unknown = frame.columns[frame.isna().all()] if len(frame) else []
        return frame.astype(dict.fromkeys(unknown, float))

    def score_figure(self) -> "Figure":
        """Draw each condition's score, with its 95% confidence interval."""
        from ..plots.results import score_plot

        return self._figure(score_plot, score_series(self._analysis))

    def difference_figure(self) -> "Figure":
        """Draw each condition's difference from the first, with its 95% confidence interval."""
        from ..plots.results import difference_plot

        return self._figure(difference_plot, difference_series(self._analysis))

    def to_latex(self) -> str:
        """Return the result tables for a paper, as in the export `results.tex`."""
        return latex(list(self._tables), self._name)

    def __repr__(self) -> str:
        return terminal(self._tables)

    def _repr_html_(self) -> str:
        # This preset has tables, and treats HTML in the source as text.
        return MarkdownIt("js-default").render(markdown(self._tables))

    def _figure(self, plot: Callable[[Series, str, bool], "Figure"], series: Series) -> "Figure":
        from ..plots.style import figure_bytes

        figure = plot(series, SIMULATED * self.simulated, shows_rates(self._analysis))
        # Without this, a notebook shows the figure only after pyplot has been used.
        vars(figure)["_repr_png_"] = partial(figure_bytes, figure, "png")
        return figure


def read_bundle(path: str | os.PathLike[str]) -> Results:
    """Compute the results of a study from its `bundle.zip`. This needs no database."""
    name, content = read_file_bytes(Path(os.path.expanduser(path)))
    with errors_about(name):
        record, differing = bundle_checked(content)
    log_notes(f"{name}: {table} differs from the table computed now." for table in differing)
    return Results._from_record(record)
