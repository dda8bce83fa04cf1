"""Shares against one varied quantity."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .style import COLOURS, MARKERS, drawing

# A narrower axis would make a row or two look like a trend.
_LEAST_SPAN = 0.05


def line_plot(
    values: Sequence[float],
    series: Mapping[str, Sequence[Sequence[float]]],
    *,
    across: str,
    up: str,
    logarithmic: bool = False,
) -> Figure:
    """A series has, at each value, a figure for every seed. A band spans them around their mean."""
    with drawing() as (figure, axes):
        for (name, figures), colour, marker in zip(series.items(), COLOURS, MARKERS, strict=False):
            low, mean, high = zip(*((min(s), fmean(s), max(s)) for s in figures), strict=True)
            axes.plot(values, mean, color=colour, marker=marker, markersize=4, label=name)
            axes.fill_between(values, low, high, color=colour, alpha=0.2, lw=0)
        if logarithmic:
            axes.set_xscale("log")
        axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.minorticks_off()
        bottom, top = axes.get_ylim()
        if top - bottom < _LEAST_SPAN:
            top = min((bottom + top + _LEAST_SPAN) / 2, max(top, 1.002))
            axes.set_ylim(top - _LEAST_SPAN, top)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel=across, ylabel=up)
        axes.grid(axis="y", alpha=0.3)
        if len(series) > 1:
            figure.legend(loc="outside upper center", ncols=2)
    return figure
