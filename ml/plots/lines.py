"""Line charts of proportions against one varied quantity."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .style import COLOURS, MARKERS, drawing

# A narrower axis would make a row or two look like a trend.
_MIN_SPAN = 0.05


def line_plot(
    values: Sequence[float],
    series: Mapping[str, Sequence[Sequence[float]]],
    *,
    x_label: str,
    y_label: str,
    logarithmic: bool = False,
) -> Figure:
    """Draw the mean over seeds as a line, in a band that spans the seeds.

    Each series has, at each of `values`, a number for every seed.
    """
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
        if top - bottom < _MIN_SPAN:
            top = min((bottom + top + _MIN_SPAN) / 2, max(top, 1.002))
            axes.set_ylim(top - _MIN_SPAN, top)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid(axis="y", alpha=0.3)
        if len(series) > 1:
            figure.legend(loc="outside upper center", ncols=2)
    return figure
