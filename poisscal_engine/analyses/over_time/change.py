"""What an intervention changed: its step and slope as ratios, and the events that it averted."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy import special

from poisscal_engine.core.arrays import Array, Mask
from poisscal_engine.core.errors import ModelError
from poisscal_engine.core.progress import Progress
from poisscal_engine.design.asking import unused_name
from poisscal_engine.design.calendar import usual_gap
from poisscal_engine.design.coding import Values
from poisscal_engine.design.timeline import periods_since
from poisscal_engine.model import Fit, refit_model
from poisscal_engine.model.predictors import design_totals, log_rates
from poisscal_engine.options.timeline import SLOPE, STEP

_MOST_STRETCHES = 6


class Interval(NamedTuple):
    """An estimate as it is printed, with its limits, and the p-value of no change."""

    value: float
    low: float
    high: float
    p: float

    def named(self, name: str, p: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high, p: self.p}


UNDEFINED = Interval(np.nan, np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Change:
    """`events` and `events_without` are the fitted totals of the rows that have the intervention."""

    step: Interval
    slope: Interval | None
    averted: Interval
    events: float
    events_without: float
    rate_without: Array  # each used row's


@dataclass(frozen=True, eq=False)
class SinceStart:
    """`table` has first and last (periods, the start's own being 1), ratio, ratio_low, ratio_high and p.

    `p` tests that the ratios are all the same.
    """

    table: pd.DataFrame
    p: float

    def to_json(self) -> dict[str, Any]:
        return {"stretches": self.table.to_dict("records"), "p": self.p}


def treated(fit: Fit) -> Mask:
    """Which used rows have the intervention."""
    return fit.design.values[STEP] == 1


def change_of(fit: Fit) -> Change:
    """Events averted are M₀ − M₁, the fitted totals without and with the intervention's terms.

    Their limits are M₁(M₀/M₁ − 1) at the limits of the ratio M₀/M₁, which takes the delta method on the log scale. With
    a step alone that is the step's own interval, so the two never disagree about whether there was a change.
    """
    design, without = fit.design, _with(fit, step=0, slope=0)
    rate_without = np.exp(log_rates(fit, without, len(design.rows))[0])
    counts = treated(fit) * fit.mean * (1 if design.weights is None else design.weights)
    counts_without = counts * rate_without / fit.rate
    events, events_without = counts.sum(), counts_without.sum()
    gradient = design_totals(fit, counts_without / events_without, values=without) - design_totals(fit, counts / events)
    found = fit.estimates(gradient[None])
    log_ratio, reach = np.log(events_without / events), (found.ci_high - found.estimate)[0]
    averted, low, high = (events * np.expm1(log_ratio + np.array([0, -reach, reach]))).tolist()
    p = float(2 * special.stdtr(found.df[0], -abs(log_ratio / found.se[0])))
    return Change(
        step=ratio_of(fit, _step(fit)),
        slope=ratio_of(fit, _average(fit, _with(fit, step=0, slope=1), without)) if SLOPE in design.values else None,
        averted=Interval(averted, low, high, p),
        events=float(events),
        events_without=float(events_without),
        rate_without=rate_without,
    )


def ratio_of(fit: Fit, weights: Array) -> Interval:
    found = fit.estimates(weights[None])
    ratio, low, high = np.exp([found.estimate[0], found.ci_low[0], found.ci_high[0]]).tolist()
    return Interval(ratio, low, high, float(found.p[0]))


def since_start(fit: Fit, progress: Progress) -> SinceStart:
    """Refit with a step for each of a few equal stretches of time since a unit's start, in place of any slope."""
    design, after = fit.design, treated(fit)
    assert design.timeline
    times, starts = design.timeline.times[design.rows], design.timeline.starts[design.rows]
    periods = periods_since(times[after], starts[after], usual_gap(times)).astype(int)
    first, last = periods.min(), periods.max()
    width = -(-(last - first + 1) // _MOST_STRETCHES)
    present, stretch = np.unique((periods - first) // width, return_inverse=True)
    if len(present) < 2 or not np.bincount(stretch, design.count[after]).all():
        raise ModelError("It needs two or more stretches of time after the start, each with events.", code="no_events")
    name, codes = unused_name(fit.table.columns, "time since the start"), np.zeros(len(fit.table), dtype=int)
    codes[design.rows[after]] = stretch
    spec = replace(fit.spec, slope=False, terms=(*fit.spec.terms, (name,)), categorical=(*fit.spec.categorical, name))
    other = refit_model(fit.table.assign(**{name: codes}), spec, progress)
    later = np.eye(len(other.beta))[other.design.coding.spans[name,]]
    ratios = [ratio_of(other, weights) for weights in _step(other) + np.vstack([0 * later[0], later])]
    begins = first + 1 + present * width
    table = pd.DataFrame({"first": begins, "last": np.minimum(begins + width - 1, last + 1)})
    table[["ratio", "ratio_low", "ratio_high", "p"]] = ratios
    return SinceStart(table, other.joint_test(later).p)


def _with(fit: Fit, step: float, slope: float) -> Values:
    """The used rows' values, with the intervention's step and any slope set to these in every row."""
    values, rows = dict(fit.design.values), len(fit.design.rows)
    values[STEP] = np.full(rows, step, float)
    if SLOPE in values:
        values[SLOPE] = np.full(rows, slope, float)
    return values


def _step(fit: Fit) -> Array:
    return _average(fit, _with(fit, step=1, slope=0), _with(fit, step=0, slope=0))


def _average(fit: Fit, values: Values, base: Values) -> Array:
    """The mean difference in the design over the rows with the intervention: one coefficient, unless it interacts."""
    shares = treated(fit) / treated(fit).sum()
    return design_totals(fit, shares, values=values) - design_totals(fit, shares, values=base)
