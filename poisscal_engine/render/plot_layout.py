"""Where everything in a plot goes, in points from the top left corner.

Text is measured and wrapped here, so nothing overlaps or is cut off and a figure is drawn only once.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from poisscal_engine.core.arrays import Array, Mask
from poisscal_engine.document.plot import Axis, Band, Beside, Guide, Layer, Line, Plot, Points, Values
from poisscal_engine.render.fonts import text_width
from poisscal_engine.render.grid import wrapped
from poisscal_engine.render.plot_scale import Scale, spanning, within_reach

SIZE = 8.5  # of all text
LEADING = 11.0
SWATCH = 24.0  # the room for a legend entry's sample
EDGE = 4.0
GAP = 6.0
DEEPEST = 220.0  # the frame of a plot with numbers down its side
_INDENT = 9.0
_MOST_NAME_LINES = 3  # under a horizontal axis

Align = Literal["left", "center", "right"]


@dataclass(frozen=True)
class Label:
    """One line of text, centred vertically on `y`; or, if it runs `upwards`, centred on both `x` and `y`."""

    x: float
    y: float
    text: str
    align: Align = "center"
    muted: bool = False
    upwards: bool = False


@dataclass
class Layout:
    """`across` and `down` are the scales of the page. They are the plot's x and y, unless it is `turned`."""

    width: float
    height: float
    left: float
    top: float
    right: float
    bottom: float
    across: Scale
    down: Scale
    turned: bool
    labels: list[Label] = field(default_factory=list)
    grid_x: list[float] = field(default_factory=list)
    grid_y: list[float] = field(default_factory=list)
    legend: list[tuple[float, float, list[Layer]]] = field(default_factory=list)
    panels: list[tuple["Layout", tuple[Layer, ...]]] = field(default_factory=list)

    def frames(self, plot: Plot) -> list[tuple["Layout", tuple[Layer, ...]]]:
        """Each frame of this sheet, with what is drawn in it."""
        return self.panels or [(self, plot.layers)]

    def place(self, x: Values, y: Values) -> tuple[Array, Array]:
        """The positions of the plot's values. An infinite value lands just outside the frame."""
        across, down = (y, x) if self.turned else (x, y)
        return self.page_x(across), self.page_y(down)

    def page_x(self, values: Values) -> Array:
        return self.left + _bounded(self.across.fraction(values)) * (self.right - self.left)

    def page_y(self, values: Values) -> Array:
        return self.bottom - _bounded(self.down.fraction(values)) * (self.bottom - self.top)

    def confined(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Positions beyond the frame are brought to just outside it, like those of infinite values."""
        return x.clip(self.left - 0.5, self.right + 0.5), y.clip(self.top - 0.5, self.bottom + 0.5)

    def holds(self, x: Array, y: Array, margin: float = 0) -> Mask:
        """Which positions are inside the frame. A `margin` of 1 takes in the infinite values too."""
        across = (x >= self.left - margin) & (x <= self.right + margin)
        return across & (y >= self.top - margin) & (y <= self.bottom + margin)


def lay_out(plot: Plot, width: float, tallest: float, deepest: float = DEEPEST) -> list[Layout]:
    """One layout; or several on one scale, if the categories listed down the side need more than `tallest`.

    Categories whose names do not fit along the bottom are moved to the side.
    """
    turned = bool(plot.x.categories) and not plot.y.categories and not _fits_below(plot.x, width - 70)
    across_axis, down_axis = (plot.y, plot.x) if turned else (plot.x, plot.y)
    across, down = scales_of(plot)[:: -1 if turned else 1]
    if not down_axis.categories:
        return [_frame(plot, width, (across_axis, down_axis), (across, down), turned, [], deepest)]
    room = 0.38 * (width - sum(map(_column_width, plot.beside)))
    names = [wrapped(name, room, label_width) for name in down_axis.categories]
    most = int(np.clip((tallest - 90) / _row_height(plot, names), 1, len(names)))
    sheets = np.array_split(np.arange(len(names)), -(-len(names) // most))
    return [
        _frame(plot, width, (across_axis, down_axis), (across, Scale(rows[-1] + 0.5, rows[0] - 0.5)), turned, names)
        for rows in sheets
    ]


def _frame(
    plot: Plot,
    width: float,
    axes: tuple[Axis, Axis],
    scales: tuple[Scale, Scale],
    turned: bool,
    names: list[list[str]],
    deepest: float = DEEPEST,
) -> Layout:
    (across_axis, down_axis), (across, down) = axes, scales
    if names:
        side = [(float(row), names[row]) for row in range(round(down.end + 0.5), round(down.start + 0.5))]
        depth = max(len(side) * _row_height(plot, names), 48)
    else:
        depth = min(max(0.44 * width, 150), deepest)
        side = [(value, [text]) for value, text in down.ticks(depth, lambda _: (1.4 if down.log else 2.3) * LEADING)]
    side_title = lines_of(axis_title(down_axis), depth + 2 * LEADING) if not names else []
    side_width = max(
        (label_width(line) for lines in names or [lines for _, lines in side] for line in lines), default=0
    )
    left = EDGE + LEADING * len(side_title) + GAP * bool(side_title) + side_width + GAP
    left += _INDENT * bool(down_axis.headings)
    heading = lines_of(down_axis.label, width - 2 * EDGE) if names else []  # a list of names has its title above it
    top = EDGE + LEADING * (len(heading) + max((len(_column_title(one)) for one in plot.beside), default=0) + 0.5)
    right = width - (sum(map(_column_width, plot.beside)) + EDGE if plot.beside else 4 * EDGE)
    layout = Layout(width, 0, left, top, right, top + depth, across, down, turned)

    layout.labels += [Label(EDGE, y, line, "left") for y, line in stacked(heading, EDGE)]
    layout.labels += [Label(x, top + depth / 2, line, upwards=True) for x, line in stacked(side_title, EDGE)]
    for y, (value, lines) in zip(layout.page_y([value for value, _ in side]), side, strict=True):
        layout.grid_y.append(y)
        stack = stacked(lines, y - LEADING * len(lines) / 2)
        if down_axis.headings:
            start = EDGE + _INDENT * (value not in down_axis.headings)
            layout.labels += [Label(start, line_y, line, "left") for line_y, line in stack]
        else:
            layout.labels += [Label(left - GAP, line_y, line, "right", muted=not names) for line_y, line in stack]
    _add_columns(layout, plot, [round(value) for value, _ in side] if names else [])
    layout.height = add_legend(layout, plot, _add_bottom_axis(layout, across_axis)) + EDGE
    return layout


def _add_columns(layout: Layout, plot: Plot, rows: list[int]) -> None:
    """The text beside these rows of the plot, under its titles."""
    x = layout.right
    for column in plot.beside:
        x, title = x + _column_width(column), _column_title(column)
        above = stacked(title, layout.top - LEADING * len(title) - 2)
        layout.labels += [Label(x, y, line, "right", muted=True) for y, line in above]
        entries = zip(layout.page_y(rows), (column.texts[row] for row in rows), strict=True)
        layout.labels += [Label(x, y, text, "right") for y, text in entries if text]


def _column_width(column: Beside) -> float:
    """With the gap before it."""
    return max(map(label_width, (*column.texts, *_column_title(column))), default=0) + 2 * GAP


def _column_title(column: Beside) -> list[str]:
    return lines_of(column.title, max(48.0, *map(label_width, column.texts)))


def _add_bottom_axis(layout: Layout, axis: Axis) -> float:
    """Returns how far down the page it reaches."""
    length = layout.right - layout.left
    if axis.categories:
        room = length / len(axis.categories)
        stride = math.ceil((max(map(label_width, axis.categories)) + 2 * GAP) / room) if _numbered(axis) else 1
        named = list(enumerate(axis.categories))[::stride]
        ticks = [(float(place), wrapped(name, stride * room - GAP, label_width)) for place, name in named]
    else:
        ticks = [(value, [text]) for value, text in layout.across.ticks(length, lambda text: label_width(text) + 16)]
    reached = layout.bottom + GAP - 2
    for x, (_, lines) in zip(layout.page_x([value for value, _ in ticks]), ticks, strict=True):
        if not axis.categories:
            layout.grid_x.append(x)
        x = min(x, layout.width - max(map(label_width, lines)) / 2)
        layout.labels += [Label(x, y, line, muted=not axis.categories) for y, line in stacked(lines, reached)]
    reached += LEADING * max((len(lines) for _, lines in ticks), default=0) + 3
    title = lines_of(axis_title(axis), length)
    layout.labels += [Label(layout.left + length / 2, y, line) for y, line in stacked(title, reached)]
    return reached + LEADING * len(title)


def add_legend(layout: Layout, plot: Plot, reached: float) -> float:
    """Entries flow like words under the plot. Layers with the same label share one."""
    entries: dict[str, list[Layer]] = {}
    for layer in plot.layers:
        if layer.label:
            entries.setdefault(layer.label, []).append(layer)
    start, end = min(layout.left, 0.15 * layout.width), layout.width if plot.beside else layout.right
    x, y = start, reached + GAP
    for text, layers in entries.items():
        lines = lines_of(text, end - start - SWATCH)
        need = SWATCH + max(map(label_width, lines))
        if x > start and x + need > end:
            x, y = start, reached + 2
        layout.legend.append((x, y + LEADING / 2, layers))
        layout.labels += [Label(x + SWATCH, line_y, line, "left") for line_y, line in stacked(lines, y)]
        x, reached = x + need + 14, max(reached, y + LEADING * len(lines))
    return reached


def tags(layout: Layout, plot: Plot) -> Iterator[Label]:
    """The text beside points, each on whichever side covers least of the other tags and the points."""
    layers = [(layer, *layout.place(layer.x, layer.y)) for layer in plot.layers if isinstance(layer, Points)]
    taken = np.concatenate([np.empty((0, 4)), *(np.column_stack([x - 3, y - 3, x + 3, y + 3]) for _, x, y in layers)])
    taken = taken[np.isfinite(taken).all(axis=1)]
    for layer, xs, ys in layers:
        for text, x, y, shown in zip(layer.tags, xs, ys, layout.holds(xs, ys, 1), strict=False):
            if not (text and shown):
                continue
            text = " ".join(text.split())
            wide = label_width(text)
            places = [(start, y + rise) for rise in (0, -9, 9, -18, 18) for start in (x + 6, x - 6 - wide)]
            boxes = np.array([(start, mid - 4.5, start + wide, mid + 4.5) for start, mid in places])
            shared = np.minimum(boxes[:, None, 2:], taken[:, 2:]) - np.maximum(boxes[:, None, :2], taken[:, :2])
            outside = (boxes[:, 0] < layout.left) | (boxes[:, 2] > layout.width) | (boxes[:, 1] < 0)
            best = int(np.argmin(shared.clip(0).prod(axis=2).sum(axis=1) + 1e6 * outside + 2 * np.arange(len(boxes))))
            taken = np.vstack([taken, boxes[best]])
            yield Label(*places[best], text, "left")


def scales_of(plot: Plot) -> tuple[Scale, Scale]:
    values: dict[str, list[Values | None]] = {"x": [plot.x.includes], "y": [plot.y.includes]}
    limits: dict[str, list[Values | None]] = {"x": [], "y": []}
    diagonal = False
    for layer in plot.layers:
        if isinstance(layer, Guide):
            diagonal |= layer.kind == "diagonal"
            if layer.kind != "diagonal":
                values["x" if layer.kind == "vertical" else "y"].append([layer.at])
            continue
        values["x"].append(layer.x)
        if isinstance(layer, Points | Line):
            values["y"].append(layer.y)
        if isinstance(layer, Points | Band):
            limits[layer.along if isinstance(layer, Points) else "y"] += [layer.low, layer.high]
    across, down = _joined(values["x"] + limits["x"]), _joined(values["y"] + limits["y"])
    if diagonal:  # the whole line is shown, and one vast interval does not squeeze the points together
        down = within_reach(np.r_[across, down], np.r_[across, _joined(values["y"])], plot.y.log)
    return _scale(plot.x, across), _scale(plot.y, down)


def _joined(parts: list[Values | None]) -> Array:
    return np.concatenate([part for part in parts if part is not None], dtype=float)


def _scale(axis: Axis, values: Array) -> Scale:
    return Scale(-0.5, len(axis.categories) - 0.5) if axis.categories else spanning(values, axis.log, axis.dates)


def _numbered(axis: Axis) -> bool:
    """Whether the categories count 1, 2, 3…, so that a reader can tell those whose names are left out."""
    first = axis.categories[0]
    return first in ("0", "1") and all(name == str(n) for n, name in enumerate(axis.categories, int(first)))


def _fits_below(axis: Axis, length: float) -> bool:
    room = length / len(axis.categories) - GAP
    return _numbered(axis) or all(
        max(map(label_width, name.split()), default=0) <= room
        and len(wrapped(name, room, label_width)) <= _MOST_NAME_LINES
        for name in axis.categories
    )


def _row_height(plot: Plot, names: list[list[str]]) -> float:
    series = {layer.series for layer in plot.layers if isinstance(layer, Points)}
    lines = max(len(above) + len(below) for above, below in pairwise([names[0], *names, names[-1]])) / 2
    return max(LEADING * lines, 8 * min(len(series), 6)) + (9 if len(names) <= 20 else 3)


def axis_title(axis: Axis) -> str:
    return f"{axis.label} (log scale)" if axis.log and "log" not in axis.label.lower().split("(")[-1] else axis.label


def lines_of(text: str, room: float) -> list[str]:
    return wrapped(text, room, label_width) if text else []


def stacked(lines: list[str], start: float) -> list[tuple[float, str]]:
    return [(start + LEADING * (index + 0.5), line) for index, line in enumerate(lines)]


def label_width(text: str) -> float:
    return text_width(text, SIZE)


def _bounded(fractions: Array) -> Array:
    return np.nan_to_num(fractions, nan=np.nan, posinf=1.001, neginf=-0.001)
