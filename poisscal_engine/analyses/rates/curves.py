"""The adjusted rate along a predictor that has a spline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from poisscal_engine.analyses.common.margins import Margins, Setting
from poisscal_engine.analyses.common.unit import Unit
from poisscal_engine.analyses.rates.compute import rates_at
from poisscal_engine.core.progress import Progress
from poisscal_engine.design.variables import Spline
from poisscal_engine.model import Fit

_POINTS = 48
_MOST_LINES = 6


@dataclass(frozen=True, eq=False)
class Curve:
    """`table` has level (of `by`, a factor that the spline interacts with), value, rate, ci_low, ci_high, se and df."""

    predictor: str
    knots: tuple[float, ...]
    by: str | None
    table: pd.DataFrame
    averaged: tuple[str, ...]
    held: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "table"}
        return {**fields, "points": self.table.to_dict("records")}


def spline_curve(fit: Fit, margins: Margins, spline: Spline, unit: Unit, progress: Progress) -> Curve:
    """The adjusted rate over the range of the data, with the same number of points between each pair of knots."""
    partners = (name for term in fit.design.coding.terms if spline.name in term for name in term)
    by = next((name for name in partners if 0 < len(margins.factors.get(name, ())) <= _MOST_LINES), None)
    steps = spline.degrees * max(4, _POINTS // spline.degrees)
    values = np.interp(np.linspace(0, spline.degrees, steps + 1), range(len(spline.knots)), spline.knots)
    settings = ({by: Setting.each(margins.factors[by])} if by else {}) | {spline.name: Setting.each(values)}
    levels = [*margins.levels(by)] if by else [""]
    table = pd.DataFrame(
        {
            "level": np.repeat(levels, len(values)),
            "value": np.tile(values, len(levels)),
            **rates_at(fit, margins.combinations(settings), unit, progress),
        }
    )
    return Curve(spline.name, spline.knots, by, table, *margins.besides(tuple(settings)))
