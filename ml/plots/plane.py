"""Texts placed by their similarity to two prototypes, as in Figure 3 of the Proto-lm paper."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from .style import COLOURS, MARKERS, drawing

_LONGEST_NAME = 24


def plane_plot(
    points: np.ndarray,
    sides: np.ndarray,
    wrong: np.ndarray,
    *,
    classes: Sequence[str],
    prototypes: Sequence[int],
    tags: Mapping[int, str],
) -> Figure:
    """`sides` says which of the two `classes` each point truly has. `tags` label a few points."""
    names = [n if len(n) <= _LONGEST_NAME else n[: _LONGEST_NAME - 1] + "…" for n in classes]
    with drawing(height=4.5) as (figure, axes):
        marks, labels = [], []
        for side, name in enumerate(names):
            right, missed = points[(sides == side) & ~wrong], points[(sides == side) & wrong]
            colour = COLOURS[side]
            marks += [
                axes.scatter(
                    right[:, 0], right[:, 1], s=9, c=colour, marker=MARKERS[side], alpha=0.3, lw=0
                ),
                axes.scatter(
                    missed[:, 0], missed[:, 1], s=22, c=colour, marker="x+"[side], lw=1.1, zorder=3
                ),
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
        axes.set(xlim=(-0.04, 1.08), ylim=(-0.04, 1.08))
        axes.set_xlabel(f"Similarity to prototype {prototypes[0]} ({names[0]})")
        axes.set_ylabel(f"Similarity to prototype {prototypes[1]} ({names[1]})")
        columns = 2 if max(map(len, names)) <= _LONGEST_NAME // 2 else 1
        figure.legend(marks, labels, loc="outside upper center", ncols=columns, fontsize=8)
    return figure
