"""Observed and fitted totals in each period, overall or by group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.errors import LimitError
from poisscal_engine.core.labels import label
from poisscal_engine.core.phrases import quoted
from poisscal_engine.data.factors import labelled
from poisscal_engine.design.calendar import days
from poisscal_engine.design.design import Design
from poisscal_engine.design.rows import levels_in
from poisscal_engine.model import Fit
from poisscal_engine.options.timeline import STEP

MOST_GROUPS = 200
_MOST_PERIODS, _POOLED = 260, 120  # more times than the first are pooled into about the second
TOTALS = ("exposure", "observed", "fitted", "without")


@dataclass(frozen=True, eq=False)
class Periods:
    """`table` has group, time (as a label), exposure, and the events observed, fitted and fitted `without` any
    intervention. `places` has each of its rows' position on the time axis, and `cells` each used row's row in it."""

    by: str
    table: pd.DataFrame
    places: Array
    cells: Codes
    pooled: bool  # whether a period holds several times, and is named by the first


@dataclass(frozen=True, eq=False)
class Times:
    """The distinct times in order: their positions, in days for dates and from 1 for text, and each used row's."""

    places: Array
    codes: Codes
    values: pd.Index

    @classmethod
    def of(cls, design: Design) -> "Times":
        assert design.visits
        ranks, values = design.visits.ranks, design.visits.ranks.values
        places = days(values.to_series()) if values.dtype.kind == "M" else design.visits.times
        return cls(np.arange(1.0, len(ranks) + 1) if places is None else places, ranks.codes, values)

    @property
    def dated(self) -> bool:
        return self.values.dtype.kind == "M"

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind not in "iufmM"


def groups_of(design: Design, name: str) -> tuple[tuple[str, ...], Codes]:
    """The levels of a column, with a blank as one more, and each used row's."""
    known = levels_in(labelled(design.table, name), design.rows).in_order()
    if len(known) > MOST_GROUPS:
        message = f"{quoted(name)} has {len(known):,} values, and at most {MOST_GROUPS} are drawn. Choose wider groups."
        raise LimitError(message, code="too_many_levels")
    return (*known.labels, "(blank)"), np.where(known.codes < 0, len(known), known.codes)


def periods_of(
    fit: Fit,
    times: Times,
    rate_without: Array | None,
    by: str = "",
    groups: tuple[tuple[str, ...], Codes] | None = None,
) -> Periods:
    """Totals are weighted as the fit is. Pooled periods have an edge where the intervention first starts."""
    design, pooled = fit.design, len(times.places) > _MOST_PERIODS
    period = np.arange(len(times.places))
    if pooled:
        edge = times.places[0 if rate_without is None else times.codes[design.values[STEP] == 1].min()]
        period = np.unique((times.places - edge) // (np.ptp(times.places) / _POOLED), return_inverse=True)[1]
    count = int(period[-1]) + 1
    cells = period.take(times.codes) if groups is None else groups[1] * count + period.take(times.codes)
    used = np.flatnonzero(np.bincount(cells))
    weights = 1.0 if design.weights is None else design.weights
    exposure = np.ones(len(cells)) if design.exposure is None else design.exposure
    fitted = np.bincount(cells, weights * fit.mean)[used]
    table = pd.DataFrame(
        {
            "group": np.array(groups[0] if groups else [""])[used // count],
            "time": [*map(label, times.values[np.searchsorted(period, used % count)].tolist())],
            "exposure": np.bincount(cells, weights * exposure)[used],
            "observed": np.bincount(cells, weights * design.count)[used],
            "fitted": fitted,
            "without": fitted if rate_without is None else np.bincount(cells, weights * exposure * rate_without)[used],
        }
    )
    places = np.bincount(period, times.places) / np.bincount(period)
    rows = np.zeros(used[-1] + 1, dtype=np.int32)
    rows[used] = np.arange(len(used))
    return Periods(by, table, places[used % count], rows.take(cells), pooled)
