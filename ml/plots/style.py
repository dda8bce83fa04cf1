"""What every figure shares, and the files that it is saved as."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
MARKERS = ("o", "s", "^", "D")

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "secondguess",
    # A class may be named "$5 or $10".
    "text.parse_math": False,
    "text.usetex": False,
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def drawing(height: float = 3.3) -> Iterator[tuple[Figure, Axes]]:
    """A figure of one panel, about as wide as a paper's column."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(4.2, height), layout="constrained")
        yield figure, figure.add_subplot()


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    """As `svg`, `png` or `pdf`."""
    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The page shows the SVG, whose text the browser draws in any script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=suffix, dpi=200, metadata=_UNDATED.get(suffix))
    return file.getvalue()
