"""The exposure-weighted Lorenz curve of predictions, and its Gini index (Frees, Meyers and Cummings, 2011).

Rows are ordered by predicted rate. The curve is their cumulative share of the events against that of the exposure,
straight across ties. The index is twice the area between it and the diagonal.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from poisscal_engine.analyses.calibration.grouping import TIE
from poisscal_engine.analyses.calibration.performance import Interval
from poisscal_engine.analyses.calibration.sample import Sample
from poisscal_engine.core.arrays import Array
from poisscal_engine.model import FEWEST_CLUSTERS

TOP = 0.2  # the share of the exposure whose events the reading gives
_CORNERS = 200


@dataclass(frozen=True, eq=False)
class Lorenz:
    """`exposure` and `events` are the curve at some hundreds of points from 0 to 1."""

    exposure: Array
    events: Array
    gini: Interval
    top_share: float  # of the events, in the `TOP` of the exposure that has the highest predictions


def lorenz(sample: Sample, level: float) -> Lorenz | None:
    """The curve and its Gini index; None if there are no events, or the predicted rates are all equal.

    The interval is from each cluster's influence on the index, over one less its share of the data, on Fisher's z
    scale. Student's t has Satterthwaite's degrees of freedom, which are few if a few clusters give the variance.
    """
    rows, order = sample.rows, np.argsort(sample.rate)
    rate, events, exposure = sample.rate[order], rows.weighted(rows.count)[order], rows.weighted(rows.exposure)[order]
    rank = np.append(0, np.cumsum(rate[1:] > rate[:-1] * (1 + TIE)))
    if not events.any() or not rank[-1]:
        return None
    events, exposure = events / events.sum(), exposure / exposure.sum()
    across, up = (np.append(0, np.bincount(rank, shares).cumsum()) for shares in (exposure, events))
    exposure_below, events_below = ((ends[:-1] + ends[1:])[rank] / 2 for ends in (across, up))
    gini = float(2 * events @ exposure_below - 1)

    cluster, interval = rows.cluster[order], Interval(gini)
    if sample.clusters >= FEWEST_CLUSTERS and np.count_nonzero(np.bincount(cluster, events)) >= FEWEST_CLUSTERS:
        influence = events * (2 * exposure_below - 1 - gini) + exposure * (1 - 2 * events_below - gini)
        steps = np.bincount(cluster, influence) / (1 - np.bincount(cluster, events + exposure) / 2)
        variance, noise = steps @ steps, np.var(steps**2) * len(steps)
        df = sample.clusters - 1 if noise * (sample.clusters - 1) <= 2 * variance**2 else 2 * variance**2 / noise
        reach = special.stdtrit(df, (1 + level) / 2) * np.sqrt(variance) / (1 - gini**2)
        interval = Interval(gini, *np.tanh(np.arctanh(gini) + np.array([-reach, reach])).tolist())
    drawn = across if len(across) <= _CORNERS else np.linspace(0, 1, _CORNERS + 1)
    return Lorenz(drawn, np.interp(drawn, across, up), interval, float(1 - np.interp(1 - TOP, across, up)))
