"""The plot of observed ÷ expected events, group by group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from poisscal_engine.analyses.calibration.grouping import Grouping
from poisscal_engine.core.arrays import Array
from poisscal_engine.document.formatting import significant
from poisscal_engine.document.frames import with_interval
from poisscal_engine.document.plot import Axis, Guide, Layer, Plot, Points

RATIO = "Observed ÷ expected"
MOST_NAMED = 30  # groups on a plot's axis
WIDE = 15  # the ratio of largest to smallest from which an axis is logarithmic
_TOUCHING = 0.015  # the width of a marker, as a share of the axis
_APART = 0.3  # the share of the distance between groups over which the series are spread


def group_names(grouping: Grouping) -> list[str]:
    """Ranges have as many digits as it takes to tell the groups apart."""
    names = list(grouping.labels)
    for digits in range(3, 11):
        if len(set(names)) == len(grouping):
            break
        ends = [
            (significant(a, digits), significant(b, digits)) for a, b in zip(grouping.low, grouping.high, strict=True)
        ]
        names = [low if low == high else f"{low} to {high}" for low, high in ends]
    return names


def _crowded(places: Array) -> bool:
    """Whether groups that are few enough to be named stand, for the most part, almost on top of each other."""
    return 2 < len(places) <= MOST_NAMED and bool(np.median(np.abs(np.diff(places))) < _TOUCHING * np.ptp(places))


def ratio_plot(
    by: str, grouping: Grouping, groups: pd.DataFrame, series: Sequence[str] = (), per: float | None = None
) -> Plot:
    """Numbers and dates run along the bottom, and names down the side, as do groups whose points would hide each other.

    `groups` has a row for each group. With `series` it has any rows, each with its group in `band` and its series in
    `level`. Groups of predicted rates, shown `per` so much exposure, stand at their own rate; others, mid-range.
    """
    middle = grouping.on_axis((grouping.low + grouping.high) / 2)
    names, place = group_names(grouping), middle if per is None else groups["predicted_rate"].to_numpy() * per
    wide = not grouping.labels and bool(place[-1] > WIDE * place[0])
    down = bool(np.isnan(place).any()) or _crowded(np.log(place) if wide and place.min() > 0 else place)
    if down:
        place = np.arange(len(names), dtype=float)
        axis = Axis(by, categories=tuple(names)) if len(names) <= MOST_NAMED else Axis(f"Levels of {by}, in order")
    else:
        axis = Axis(by, wide, dates=grouping.dates)
    step = _APART * np.diff(place).min() if series and len(place) > 1 else 0.0
    layers: list[Layer] = [Guide("vertical" if down else "horizontal", 1.0)]
    for number, label in enumerate(series or [""]):
        own = groups[groups["level"] == number] if series else groups
        band = own["band"].to_numpy() if series else np.arange(len(own))
        ratio, low, high = (own[name].to_numpy() for name in ("ratio", "ratio_low", "ratio_high"))
        hover = [f"{names[at]}: {with_interval(*values)}" for at, *values in zip(band, ratio, low, high, strict=True)]
        at = place[band] + step * (number / max(len(series) - 1, 1) - 0.5)
        x, y = (ratio, at) if down else (at, ratio)
        layers.append(Points(x, y, label, number, low, high, "x" if down else "y", hover))
    log = bool(groups["ratio"].min() > 0)
    ratios = Axis(RATIO + (" (log scale)" if log else ""), log, includes=(0.9, 1.1))
    return Plot(ratios, axis, tuple(layers)) if down else Plot(axis, ratios, tuple(layers))
