"""Plots of scores and their differences, with 95% intervals."""

from collections.abc import Iterator, Mapping
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..stats.intervals import Estimate
from .labels import columns_of, wrapped
from .style import COLOURS, HATCHES, MARKERS, drawing

Series = Mapping[str, Mapping[str, Estimate]]

_MAX_UPRIGHT_GROUPS = 14
_MAX_UPRIGHT_NAME = 10
"""The longest name that fits under a group of upright bars."""
_LEGEND_COLUMNS = 56
# These sizes are in inches.
_MIN_WIDTH = 4.2
_WIDTH_BESIDE_NAMES = 3.2
_LINE_HEIGHT = 0.16


def score_plot(series: Series, title: str, are_rates: bool = True) -> Figure:
    """Draw a group of bars for each condition. They lie flat if the names are long or many."""
    groups, thickness = _groups(series), 0.8 / max(len(series), 1)
    longest = max(map(columns_of, groups), default=0)
    is_upright = longest <= _MAX_UPRIGHT_NAME and len(groups) <= _MAX_UPRIGHT_GROUPS
    with drawing(width=max(_MIN_WIDTH, 0.85 * len(groups))) as (figure, axes):
        bars, draw_bars = [], axes.bar if is_upright else axes.barh
        for (_, places, estimates), colour, hatch in zip(
            _placed(series), cycle(COLOURS), cycle(HATCHES)
        ):
            means = [mean or 0 for mean, _, _ in estimates]
            bars.append(
                draw_bars(places, means, thickness, fc=(colour, 0.55), ec="white", hatch=hatch)
            )
            for place, (_, low, high) in zip(places, estimates, strict=True):
                if low is not None and high is not None:
                    at, ends = [place, place], [low, high]
                    x, y, style = (at, ends, "k-_") if is_upright else (ends, at, "k-|")
                    axes.plot(x, y, style, lw=1, markersize=6, clip_on=False)
        if is_upright:
            axes.set_xticks(range(len(groups)), groups)
            axes.set_xlim(-0.6, len(groups) - 0.4)
        else:
            _name_rows(figure, axes, series)
        scores, set_limits = (
            (axes.yaxis, axes.set_ylim) if is_upright else (axes.xaxis, axes.set_xlim)
        )
        scores.set_label_text("Share of answers" if are_rates else "Mean rating")
        if are_rates:
            set_limits(0, 1)
            scores.set_major_formatter(PercentFormatter(1))
        _finish(figure, axes, series, bars, title)
    return figure


def difference_plot(series: Series, title: str, are_rates: bool = True) -> Figure:
    """Draw a dot and its interval for each comparison."""
    scale, unit = (100, "percentage points") if are_rates else (1, "mean rating")
    with drawing() as (figure, axes):
        dots = []
        for (_, places, estimates), colour, marker in zip(
            _placed(series), cycle(COLOURS), cycle(MARKERS)
        ):
            mean, low, high = ([scale * (e[part] or 0) for e in estimates] for part in range(3))
            axes.hlines(places, low, high, color=colour, lw=1.2)
            dots += axes.plot(mean, places, marker, color=colour, markersize=4)
        axes.axvline(0, color="grey", lw=0.8, zorder=0)
        axes.set_xlabel(f"Difference in {unit}")
        _name_rows(figure, axes, series)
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


def _name_rows(figure: Figure, axes: Axes, series: Series) -> None:
    """Name each group on the vertical axis, and size the figure so that the names have room."""
    names = [wrapped(group) for group in _groups(series)]
    rows, lines = max(len(names), 1), max((name.count("\n") + 1 for name in names), default=1)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(rows - 0.4, -0.6)
    widest = max((label.get_window_extent().width for label in axes.get_yticklabels()), default=0)
    row_height = max(0.4, _LINE_HEIGHT * (lines + 1), _LINE_HEIGHT * len(series))
    figure.set_size_inches(
        max(_MIN_WIDTH, widest / figure.dpi + _WIDTH_BESIDE_NAMES),
        1.1 + _LINE_HEIGHT * len(series) + row_height * rows,
    )


def _finish(figure: Figure, axes: Axes, series: Series, marks: list, title: str) -> None:
    axes.set_title(title, fontweight="bold")
    drawn = [
        (mark, wrapped(name, _LEGEND_COLUMNS))
        for mark, (name, places, _) in zip(marks, _placed(series), strict=True)
        if places
    ]
    if drawn:
        figure.legend([m for m, _ in drawn], [n for _, n in drawn], loc="outside upper center")
    else:
        axes.text(0.5, 0.5, "Too few answers to tell", ha="center", transform=axes.transAxes)
