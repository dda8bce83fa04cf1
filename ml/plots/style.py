"""The style shared by all figures, and saving them as files."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# These are Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
MARKERS = ("o", "s", "^", "D")
HATCHES = ("", "///", "...", "xx")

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
# matplotlib's settings are global, and the server has threads.
_LOCK = threading.RLock()


def shortened(name: str, max_length: int = 24) -> str:
    name = " ".join(name.split())
    return name if len(name) <= max_length else name[: max_length - 1] + "…"


@contextmanager
def drawing(height: float = 3.3, width: float = 4.2) -> Iterator[tuple[Figure, Axes]]:
    """Yield a figure with one panel, by default about as wide as a paper's column."""
    with _LOCK, matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, figure.add_subplot()


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    """Return the figure as an `svg`, `png` or `pdf` file."""
    file = io.BytesIO()
    with _LOCK, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The page shows the SVG, whose text the browser draws in any script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=suffix, dpi=200, metadata=_UNDATED.get(suffix))
    return file.getvalue()
