"""Plots of scores and their differences, with 95% intervals."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..stats.intervals import Estimate
from .style import COLOURS, HATCHES, MARKERS, drawing, shortened

Series = Mapping[str, Mapping[str, Estimate]]


def score_plot(series: Series, title: str, are_rates: bool = True) -> Figure:
    """Draw a group of bars for each condition."""
    groups, width = _groups(series), 0.8 / max(len(series), 1)
    with drawing(width=min(max(4.2, 0.85 * len(groups)), 12)) as (figure, axes):
        bars = []
        for (_, places, estimates), colour, hatch in zip(
            _placed(series), cycle(COLOURS), cycle(HATCHES)
        ):
            means = [mean or 0 for mean, _, _ in estimates]
            bars.append(axes.bar(places, means, width, fc=(colour, 0.55), ec="white", hatch=hatch))
            for place, (_, low, high) in zip(places, estimates, strict=True):
                if low is not None and high is not None:
                    axes.plot([place] * 2, [low, high], "k-_", lw=1, markersize=6, clip_on=False)
        is_long = max(map(len, groups), default=0) > 10
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_long else {}
        axes.set_xticks(range(len(groups)), list(map(shortened, groups)), **slant)
        axes.set(xlim=(-0.6, len(groups) - 0.4), ylabel="Mean rating")
        if are_rates:
            axes.set(ylim=(0, 1), ylabel="Share of answers")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        _finish(figure, axes, series, bars, title)
    return figure


def difference_plot(series: Series, title: str, are_rates: bool = True) -> Figure:
    """Draw a dot and its interval for each comparison."""
    groups = _groups(series)
    scale, unit = (100, "percentage points") if are_rates else (1, "mean rating")
    with drawing(height=1.4 + 0.4 * max(len(groups), 1)) as (figure, axes):
        dots = []
        for (_, places, estimates), colour, marker in zip(
            _placed(series), cycle(COLOURS), cycle(MARKERS)
        ):
            mean, low, high = ([scale * (e[part] or 0) for e in estimates] for part in range(3))
            axes.hlines(places, low, high, color=colour, lw=1.2)
            dots += axes.plot(mean, places, marker, color=colour, markersize=4)
        axes.axvline(0, color="grey", lw=0.8, zorder=0)
        axes.set_yticks(range(len(groups)), [shortened(group, 40) for group in groups])
        axes.set(ylim=(max(len(groups), 1) - 0.4, -0.6), xlabel=f"Difference in {unit}")
        _finish(figure, axes, series, dots, title)
    return figure


def _groups(series: Series) -> list[str]:
    return list(dict.fromkeys(group for estimates in series.values() for group in estimates))


def _placed(series: Series) -> Iterator[tuple[str, list[float], list[Estimate]]]:
    """Yield each series' name, the positions of its known estimates, and those estimates."""
    groups = _groups(series)
    for number, (name, estimates) in enumerate(series.items()):
        known = {group: each for group, each in estimates.items() if each.mean is not None}
        offset = (number + 0.5) * 0.8 / len(series) - 0.4
        yield name, [groups.index(group) + offset for group in known], list(known.values())


def _finish(figure: Figure, axes: Axes, series: Series, marks: list, title: str) -> None:
    axes.set_title(title, fontweight="bold")
    drawn = [
        (mark, shortened(name, 50))
        for mark, (name, places, _) in zip(marks, _placed(series), strict=True)
        if places
    ]
    if drawn:
        figure.legend([m for m, _ in drawn], [n for _, n in drawn], loc="outside upper center")
    else:
        axes.text(0.5, 0.5, "Too few answers to tell", ha="center", transform=axes.transAxes)
