"""Texts placed by their similarity to two prototypes, as in Figure 3 of the Proto-lm paper."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .labels import shortened
from .style import COLOURS, MARKERS, drawing

_MAX_NAME_LENGTH = 24


def plane_plot(
    points: np.ndarray,
    sides: np.ndarray,
    wrong: np.ndarray,
    *,
    classes: Sequence[str],
    prototypes: Sequence[int],
    tags: Mapping[int, str],
) -> Figure:
    """Draw a scatter plot of texts by their similarity to two prototypes.

    `sides` says which of the two `classes` is each point's gold label. `tags` label a few points.
    """
    names = [shortened(name, _MAX_NAME_LENGTH) for name in classes]
    with drawing(height=4.5) as (figure, axes):
        marks, labels = [], []
        for side, name in enumerate(names):
            right, missed = points[(sides == side) & ~wrong], points[(sides == side) & wrong]
            hit: dict[str, Any] = {"s": 9, "c": COLOURS[side], "alpha": 0.4, "lw": 0}
            miss: dict[str, Any] = {"s": 26, "c": COLOURS[side], "ec": "black", "lw": 0.6}
            marks += [
                axes.scatter(right[:, 0], right[:, 1], marker=MARKERS[side], **hit),
                axes.scatter(missed[:, 0], missed[:, 1], marker="XP"[side], zorder=3, **miss),
            ]
            labels += [f"{name}, right ({len(right)})", f"{name}, mistaken ({len(missed)})"]
        for position, tag in tags.items():
            axes.annotate(
                tag,
                tuple(points[position]),
                xytext=(14, 14),
                textcoords="offset points",
                fontweight="bold",
                arrowprops={"arrowstyle": "-", "lw": 0.7, "shrinkA": 0},
            )
        # A text near one prototype is far from the other, so linear axes would hide most points.
        roots = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
        axes.set_xscale("function", functions=roots)
        axes.set_yscale("function", functions=roots)
        ticks = [0, 0.05, 0.2, 0.5, 1]
        axes.set(xticks=ticks, yticks=ticks, xlim=(-0.002, 1.2), ylim=(-0.002, 1.2))
        axes.set_xlabel(f"Similarity to prototype {prototypes[0]} ({names[0]})")
        axes.set_ylabel(f"Similarity to prototype {prototypes[1]} ({names[1]})")
        columns = 2 if max(map(len, names)) <= _MAX_NAME_LENGTH // 2 else 1
        figure.legend(marks, labels, loc="outside upper center", ncols=columns, fontsize=8)
    return figure
