import io
import itertools
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import lxml.etree
import matplotlib
import numpy as np
import pypdf
import pytest
from PIL import Image

from poisscal_engine.core.errors import OutputError
from poisscal_engine.document.blocks import Figure
from poisscal_engine.document.plot import Axis, Band, Beside, Guide, Line, Plot, Points
from poisscal_engine.render import drawing
from poisscal_engine.render.colours import DARK, LIGHT
from poisscal_engine.render.fonts import text_width
from poisscal_engine.render.plot_layout import SIZE, lay_out
from poisscal_engine.report.export import save_figure

pytestmark = pytest.mark.filterwarnings("error")  # matplotlib warns of a missing glyph

NAMES = ("=1+1", "<b>", "#x $a$", '"); stop("', "קבוצה", "治疗组", r"$\frac$")


def forest(names=NAMES, low=0.4, high=3.0):
    ratios = np.geomspace(low, high, len(names))
    points = Points(ratios, range(len(names)), "$legend$", low=ratios * 0.99, high=ratios * 1.01, along="x")
    return Plot(Axis("Rate ratio", log=True), Axis("", categories=tuple(names)), (points,))


def colour_at(picture, x, y):
    return "#" + bytes(picture.pixels[round(y * picture.dpi / 72), round(x * picture.dpi / 72), :3]).hex()


def ticks(layout):
    labels = [label for label in layout.labels if label.muted and label.y > layout.bottom]
    return {float(label.text.replace(",", "").replace("−", "-")): label.x for label in labels}


@pytest.mark.parametrize("colours", [LIGHT, DARK])
@pytest.mark.parametrize("log", [False, True])
def test_a_point_is_drawn_over_the_tick_of_its_value_and_answers_there(colours, log):
    plot = Plot(
        Axis("x", log=log), Axis("y"), (Points([1, 2, 10], [3, 1, 2], hover=list("abc"), clusters=list("789")),)
    )
    picture = drawing.picture(plot, 450, 200, colours)
    spot = picture.spots[1]
    assert (spot.text, spot.cluster) == ("b", "8")
    assert spot.x == pytest.approx(ticks(lay_out(plot, 450, math.inf)[0])[2])
    assert spot.y > picture.spots[2].y > picture.spots[0].y
    assert (colour_at(picture, spot.x, spot.y), colour_at(picture, 1, 1)) == (colours.series[0], colours.paper)


def test_lines_and_bands_hold_each_step_until_the_next():
    layers = (Band([0, 4, 8], [0, 0, 0], [1, 3, 3], steps=True), Line([0, 4, 8], [4, 2, 2], steps=True))
    plot = Plot(Axis("x"), Axis("y"), layers)
    picture, (layout,) = drawing.picture(plot, 450, 200, LIGHT), lay_out(plot, 450, math.inf)
    on_line, above_band, in_band = (
        colour_at(picture, x, y) for x, y in zip(*layout.place([3.5, 3.5, 4.5], [4, 1.7, 2.7]), strict=True)
    )
    assert (on_line, above_band) == (LIGHT.series[0], LIGHT.paper)
    assert in_band not in (LIGHT.series[0], LIGHT.paper)


@pytest.mark.parametrize(("low", "high"), [(0.98, 1.03), (0.6, 1.4), (0.4, 3), (0.02, 40), (1e-4, 1e5), (1e-40, 1e60)])
def test_a_ratio_axis_has_a_few_round_ticks_that_include_one(low, high):
    found = ticks(lay_out(forest(["a level of a predictor", "another"], low, high), 450, math.inf)[0])
    assert 1 in found
    assert 3 <= len(found) <= 11
    assert all(float(f"{value:.3g}") == value for value in found)
    assert np.corrcoef(np.log(list(found)), list(found.values()))[0, 1] == pytest.approx(1)


def test_every_tick_says_the_value_that_it_stands_at():
    rng = np.random.default_rng(5)
    for _ in range(200):
        centre = rng.normal() * 10.0 ** rng.integers(-8, 12)
        values = centre + rng.normal(size=3) * abs(centre) * 10.0 ** rng.integers(-6, 2)
        (layout,) = lay_out(Plot(Axis("x"), Axis("y"), (Points(values, [1, 2, 3]),)), 450, math.inf)
        assert len(ticks(layout)) >= 2
        assert layout.page_x(list(ticks(layout))) == pytest.approx(layout.grid_x, abs=0.01)


@pytest.mark.parametrize("along_the_bottom", [False, True])
def test_long_names_are_whole_inside_the_figure_and_apart(along_the_bottom):
    names = [f"hospital {number} of the northern region, " * (number % 3) + "w" * 5 * number for number in range(1, 13)]
    plot = forest(names)
    if along_the_bottom:
        plot = Plot(plot.y, plot.x, (Points(range(12), np.arange(12) + 1),))
    (layout,) = lay_out(plot, 450, math.inf)
    lines = [label for label in layout.labels if label.align == "right"]
    assert "".join(label.text for label in lines).replace(" ", "") == "".join(names).replace(" ", "")
    assert min(label.x - text_width(label.text, SIZE) for label in lines) >= 0
    assert min(below.y - above.y for above, below in itertools.pairwise(lines)) >= SIZE


def test_numbered_groups_stay_along_the_bottom_with_fewer_names():
    plot = Plot(Axis("Group", categories=tuple(map(str, range(1, 201)))), Axis("y"), (Points(range(200), range(200)),))
    (layout,) = lay_out(plot, 450, 600)
    names = [label for label in layout.labels if label.text.isdigit() and label.y > layout.bottom]
    assert 5 < len(names) < 25
    assert [label.x for label in names] == pytest.approx(layout.page_x([int(label.text) - 1 for label in names]))


@pytest.mark.parametrize(("visits", "ticks"), [([0, 1, 4], ["0", "1", "2", "3", "4"]), ([0, 1], ["0", "1"])])
def test_whole_numbers_get_whole_ticks(visits, ticks):
    (layout,) = lay_out(Plot(Axis(""), Axis(""), (Points(visits, visits),)), 450, 600)
    assert [label.text for label in layout.labels if label.y > layout.bottom] == ticks


def test_zero_on_a_log_scale_is_marked_at_the_edge():
    picture = drawing.picture(Plot(Axis("x"), Axis("y", log=True), (Points([1, 2, 3], [4, 0, 9]),)), 450, 200, LIGHT)
    assert picture.spots[1].text == "x: 2.000\ny: 0"
    assert colour_at(picture, picture.spots[1].x, picture.spots[1].y) == LIGHT.series[0]


def test_the_diagonal_is_where_y_equals_x_on_any_scales():
    plot = Plot(Axis("x", includes=(1, 50)), Axis("y", log=True, includes=(0.5,)), (Guide("diagonal"),))
    (layout,), picture = lay_out(plot, 450, math.inf), drawing.picture(plot, 450, 300, LIGHT)
    values = np.linspace(21, 29, 40)
    shades = [colour_at(picture, x, y) for x, y in zip(*layout.place(values, values), strict=True)]
    assert shades.count(LIGHT.muted) > 15  # it is dashed


def test_a_vast_interval_beside_a_diagonal_is_cut_at_the_edge_and_does_not_crowd_the_points():
    points = Points([1, 2, 4], [1.2, 1.5, 5], low=[1e-9, 1, 4], high=[1e9, 2, 6])
    plot = Plot(Axis("x", log=True), Axis("y", log=True), (Guide("diagonal"), points))
    (layout,), picture = lay_out(plot, 450, math.inf), drawing.picture(plot, 450, 300, LIGHT)
    x, y = layout.place(points.x, points.y)
    assert np.ptp(x) > 0.8 * (layout.right - layout.left)
    assert np.ptp(y) > 0.15 * (layout.bottom - layout.top)
    assert layout.holds(*layout.place([1, 4, 4], [1, 4, 6])).all()
    assert colour_at(picture, x[0] + 1.2, layout.top + 1) == LIGHT.series[0]  # an arrowhead, wider than the line
    assert colour_at(picture, x[0], layout.top - 6) == LIGHT.paper


def test_many_categories_are_spread_over_pages_on_one_scale():
    names = [f"site {number}" for number in range(150)]
    layouts = lay_out(forest(names), 450, 600)
    assert max(layout.height for layout in layouts) <= 600
    assert [label.text for layout in layouts for label in layout.labels if label.align == "right"] == names
    assert len({layout.across for layout in layouts}) == 1


@pytest.mark.parametrize("values", [[], [math.nan], [2, 2], [0, -1], [math.inf, 1], [1e-320, 1e308]])
@pytest.mark.parametrize("log", [False, True])
def test_degenerate_values_still_give_a_picture(values, log):
    layers = (Points(values, values, low=values, high=values), Line(values, values), Band(values, values, values))
    plot = Plot(Axis("x", log), Axis("y", log), (*layers, Guide("diagonal")))
    assert np.ptp(drawing.picture(plot, 450, 72, LIGHT).pixels) > 0


@pytest.mark.parametrize("extension", [".png", ".svg", ".pdf"])
def test_a_figure_is_saved_with_its_labels_as_text(extension, tmp_path, chinese_font):
    path = tmp_path / f"figure{extension}"
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight"}):  # a user's own settings
        save_figure(Figure("Title", forest(), "Caption"), path)
    if extension == ".png":
        assert Image.open(io.BytesIO(path.read_bytes())).width == 450 / 72 * 300
    elif extension == ".svg":
        assert {*NAMES, "$legend$"} <= {text.text for text in lxml.etree.parse(path).iter("{*}text")}
    else:
        page = pypdf.PdfReader(path).pages[0]
        assert not page.images
        assert set("".join(NAMES).replace(" ", "")) <= set(page.extract_text())


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(OutputError, match=r"End the name in \.png, \.svg or \.pdf"):
        save_figure(Figure("Title", forest(), "Caption"), tmp_path / "figure.gif")


def test_threads_draw_the_same_picture_and_pyplot_is_not_used(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: drawing.images(forest(), "png", dpi=72)[0], range(8)))) == 1


def test_text_beside_a_plot_stays_with_its_row_on_every_sheet():
    names = tuple(f"row {n}" for n in range(60))
    beside = (Beside("A long title over short entries", tuple(f"#{n}" for n in range(60))),)
    points = Points(range(1, 61), range(60), along="x")
    plot = Plot(Axis("Ratio"), Axis("", categories=names, headings=(0,)), (points,), beside=beside)
    sheets = lay_out(plot, 450, 500)
    assert len(sheets) > 1
    found = {label.text: (sheet, label) for sheet in sheets for label in sheet.labels}
    for n in range(60):
        (sheet, name), (same, entry) = found[f"row {n}"], found[f"#{n}"]
        assert same is sheet
        assert entry.y == pytest.approx(name.y)
        assert sheet.right + 20 < entry.x <= 450
    assert found["row 0"][1].x < found["row 1"][1].x
