"""The figures of results show whole names, in any script that an installed font has."""

from itertools import combinations, pairwise

import pytest
from matplotlib.font_manager import fontManager

from ml.plots import style
from ml.plots.results import difference_plot, score_plot
from ml.stats.intervals import Estimate
from tests.support.awkward_results import CJK_NAMES, LONG_NAMES

PAIRS = [f"{b} − {a}" for a, b in combinations(LONG_NAMES[1:5], 2)]


def series_of(names):
    return {"Replication": dict.fromkeys(names, Estimate(0.5, 0.4, 0.6))}


@pytest.mark.parametrize(
    ("plot", "names"), [(score_plot, LONG_NAMES), (score_plot, PAIRS), (difference_plot, PAIRS)]
)
def test_long_names_are_whole_and_apart_and_leave_room_for_the_plot(plot, names):
    figure = plot(series_of(names), "")
    figure.draw_without_rendering()
    (axes,) = figure.axes
    labels = axes.get_yticklabels()
    assert [label.get_text().replace("\n", " ") for label in labels] == names
    boxes = [label.get_window_extent() for label in labels]
    assert min(box.x0 for box in boxes) >= 0
    assert all(above.y0 > below.y1 for above, below in pairwise(boxes))
    assert axes.get_window_extent().width / figure.dpi > 2.5


def test_cjk_names_are_drawn_with_an_installed_font():
    if "Noto Sans CJK JP" not in fontManager.get_font_names():
        pytest.skip("matplotlib has not found fonts-noto-cjk: see .ci/run")
    pdf = style.figure_bytes(score_plot(series_of(CJK_NAMES), ""), "pdf")
    assert b"NotoSansCJK" in pdf
    assert b"/CIDFontType2" not in pdf, "an OpenType font is embedded as TrueType"
    # Without the font, any two of these characters are the same box.
    snow, rain = (style.figure_bytes(score_plot(series_of([c]), ""), "png") for c in "雪雨")
    assert snow != rain


@pytest.mark.filterwarnings("error")
def test_without_such_a_font_the_figure_is_still_made(monkeypatch):
    monkeypatch.setattr(style, "fallback_fonts", list)
    assert style.figure_bytes(difference_plot(series_of(CJK_NAMES), ""), "png")[:4] == b"\x89PNG"
