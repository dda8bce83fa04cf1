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
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from .labels import columns_of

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
# These are the usual fonts of Linux, macOS and Windows. Each character takes the first that has it.
_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "WenQuanYi Zen Hei"),
    *("Arial Unicode MS", "Hiragino Sans", "Hiragino Sans GB", "Apple SD Gothic Neo"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# matplotlib's settings are global, and the server has threads.
_LOCK = threading.RLock()


def fallback_fonts() -> list[str]:
    """Return the installed fonts for Chinese, Japanese and Korean, which the default lacks."""
    installed = set(fontManager.get_font_names())
    return [family for family in _CJK_FONTS if family in installed]


@contextmanager
def drawing(height: float = 3.3, width: float = 4.2) -> Iterator[tuple[Figure, Axes]]:
    """Yield a figure with one panel, by default about as wide as a paper's column."""
    with _styled():
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, figure.add_subplot()


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    """Return the figure as an `svg`, `png` or `pdf` file."""
    file = io.BytesIO()
    with _styled():
        if any(columns_of(t.get_text()) > len(t.get_text()) for t in figure.findobj(Text)):
            # matplotlib would embed an OpenType CJK font as TrueType, which makes an invalid PDF.
            matplotlib.rcParams["pdf.fonttype"] = 3
        figure.savefig(file, format=suffix, dpi=200, metadata=_UNDATED.get(suffix))
    return file.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    style: dict[Any, Any] = _STYLE | {"font.family": ["sans-serif", *fallback_fonts()]}
    with _LOCK, matplotlib.rc_context(style), warnings.catch_warnings():
        # A character that no font has is drawn as a box, and in an SVG by the browser.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
