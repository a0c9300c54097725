"""Summaries that mean something only for rows that did not give the predictions."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from poisscal_engine.analyses.calibration.grouping import TIE
from poisscal_engine.analyses.calibration.sample import Sample
from poisscal_engine.core.arrays import Array
from poisscal_engine.core.progress import Progress
from poisscal_engine.model import FEWEST_CLUSTERS


@dataclass(frozen=True)
class Interval:
    """An estimate and its confidence limits. NaN is undefined."""

    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class Performance:
    """Right predictions have intercept 0 and slope 1. `gain` is the constant rate's mean deviance less their own."""

    intercept: Interval
    slope: Interval
    deviance: float
    constant_deviance: float
    gain: Interval


def intercept(overall: dict[str, float]) -> Interval:
    """The intercept with the slope held at 1: log(O/M), which no unit of exposure alters."""
    with np.errstate(divide="ignore"):
        return Interval(*np.log([overall["ratio"], overall["ratio_low"], overall["ratio_high"]]).tolist())


def slope(sample: Sample, added_variance: float, level: float, progress: Progress) -> Interval:
    """The slope of the Poisson regression on the log predicted rate, with clustered errors."""
    if sample.rate.max() <= sample.rate.min() * (1 + TIE):
        return Interval()
    if not (found := sample.residuals.regression(level, lambda _: progress("Calibration slope"))):
        return Interval()
    estimate = float(1 + found.estimate[1])
    reach = float((found.ci_high[1] - found.estimate[1]) * np.sqrt(1 + added_variance / found.se[1] ** 2))
    return Interval(estimate, estimate - reach, estimate + reach)


def deviances(sample: Sample, constant_rate: Array | float, level: float) -> tuple[float, float, Interval]:
    """The weighted mean Poisson deviance of the predictions, that of a constant rate, and the second less the first."""
    rows, clusters = sample.rows, sample.clusters
    constant = constant_rate * (1.0 if rows.exposure is None else rows.exposure)
    own, rival = (
        np.bincount(rows.cluster, sample.rows.weighted(2 * special.kl_div(rows.count, m)))
        for m in (sample.mean, constant)
    )
    sizes = np.bincount(rows.cluster, rows.weights)
    total = sizes.sum()
    gain, reach = float((rival - own).sum() / total), np.nan
    if clusters >= FEWEST_CLUSTERS and np.isfinite(gain):
        spread = np.sqrt(np.sum((rival - own - gain * sizes) ** 2) * clusters / (clusters - 1)) / total
        reach = float(special.stdtrit(clusters - 1, (1 + level) / 2) * spread)
    return float(own.sum() / total), float(rival.sum() / total), Interval(gain, gain - reach, gain + reach)
