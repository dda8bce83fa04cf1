"""Grouped bar charts of proportions."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .style import COLOURS, HATCHES, drawing


def bar_plot(groups: Sequence[str], series: Mapping[str, Sequence[Sequence[float]]]) -> Figure:
    """Draw each seed's value as a dot, and their mean as a bar.

    Each series has, for each group, a value for every seed.
    """
    width = 0.8 / len(series)
    with drawing() as (figure, axes):
        for number, (name, figures) in enumerate(series.items()):
            seeds = np.array(figures)
            places = np.arange(len(groups)) + (number + 0.5) * width - 0.4
            colour, hatch = COLOURS[number], HATCHES[number]
            axes.bar(places, seeds.mean(1), width, label=name, fc=colour, ec="white", hatch=hatch)
            axes.plot(places, seeds, "k.", markersize=4, clip_on=False)
        axes.set_xticks(range(len(groups)), [name.replace(" ", "\n") for name in groups])
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside upper center", ncols=len(series))
    return figure
