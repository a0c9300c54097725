"""The ways in which predictions miss: in their total, in their slope, or group by group."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from poisscal_engine.analyses.calibration.performance import Interval, Performance
from poisscal_engine.analyses.calibration.table import Comparison

FAILING_P = {"groups": 0.01, "total": 0.001, "slope": 0.001}
"""Stricter than the page's own tests, so that a sound model's finding is seldom doubted. Widened intervals err more
often than they say, so they get less."""
MATERIAL = 0.05  # the least error that matters, in log(observed ÷ expected) or in the slope


@dataclass(frozen=True)
class Departure:
    """`size` is the error in the log ratio or the slope. For those with an interval, `p` is only good for ranking."""

    check: Literal["total", "slope", "groups"]
    p: float
    size: float

    @property
    def fails(self) -> bool:
        """Whether it is both clear and large enough to matter."""
        return self.p <= FAILING_P[self.check] and self.size >= MATERIAL


def departures(comparison: Comparison, performance: Performance | None, level: float) -> tuple[Departure, ...]:
    """The departures that chance does not explain at this confidence level, the clearest first."""
    with np.errstate(divide="ignore"):
        found = [Departure("groups", comparison.test.p, float(np.abs(np.log(comparison.groups["ratio"])).max()))]
    if performance:
        found += [_from_interval("total", performance.intercept, 0, level)]
        found += [_from_interval("slope", performance.slope, 1, level)]
    return tuple(sorted((one for one in found if one.p <= 1 - level), key=lambda one: one.p))


def _from_interval(check: Literal["total", "slope"], found: Interval, aim: float, level: float) -> Departure:
    """p is that of a normal estimate with this interval, so it is below 1 − level just when the aim lies outside."""
    size = abs(found.estimate - aim)
    if np.isinf(size):  # no events at all, which has an upper limit alone
        return Departure(check, 0.0 if found.high < aim else np.nan, size)
    if not found.high > found.estimate:
        return Departure(check, np.nan, size)
    z = size / (found.high - found.estimate) * special.ndtri((1 + level) / 2)
    return Departure(check, float(2 * special.ndtr(-z)), size)
