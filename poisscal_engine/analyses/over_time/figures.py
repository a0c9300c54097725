"""The plots: rates over time, the roll-out of a staggered start, and the residuals' autocorrelation."""

from collections.abc import Mapping

import numpy as np

from poisscal_engine.analyses.common.unit import Unit
from poisscal_engine.analyses.over_time.change import SinceStart, treated
from poisscal_engine.analyses.over_time.compute import OverTime
from poisscal_engine.analyses.over_time.periods import Periods, Times
from poisscal_engine.core.arrays import Array, Mask
from poisscal_engine.core.phrases import counted
from poisscal_engine.document.blocks import Figure
from poisscal_engine.document.formatting import count, significant
from poisscal_engine.document.plot import Axis, Guide, Layer, Line, Panel, Plot, Points
from poisscal_engine.model import Fit
from poisscal_engine.model.series import Autocorrelation

_MOST_LINES = 4
_MOST_MARKS = 8  # of starts; of more, the first and the last
_MOST_NAMED_TIMES = 8
_MOST_GRID_ROWS, _MOST_GRID_COLUMNS = 30, 60


def rates_figure(fit: Fit, found: OverTime, periods: Periods, unit: Unit) -> Figure:
    """One plot; or small panels, if there are many groups or each has a line without the intervention."""
    measure, groups = fit.design.measure, periods.table["group"].to_numpy()
    rows = {name: groups == name for name in dict.fromkeys(groups)}
    panels = len(rows) > (1 if found.change else _MOST_LINES)
    x, shift = _time_axis(fit, found.times, named=not panels)
    y = Axis(f"{measure.title} {unit.label}", includes=(0.0,))
    starts = _starts(fit, found, periods, rows)

    def layers(name: str, series: int = 0, label: str = "") -> tuple[Layer, ...]:
        marks = starts[name] if len(starts[name]) <= _MOST_MARKS else starts[name][[0, -1]]
        guides = (Guide("vertical", float(at) + shift, "Start of the intervention") for at in marks)
        return (*guides, *_layers(periods, rows[name], unit, shift, series, label, bool(found.change)))

    if panels:
        plot = Plot(x, y, (), tuple(Panel(name, layers(name)) for name in rows))
    else:
        plot = Plot(x, y, tuple(layer for place, name in enumerate(rows) for layer in layers(name, place, name)))
    caption = f"Points are the observed {measure.plural}, and the line is the model's fit to the same rows."
    if found.change:
        caption += " The dashed curve is what the model expects without the intervention; the gap is its effect."
        caption += " Only the first and last starts are marked." * any(len(s) > _MOST_MARKS for s in starts.values())
    caption += " Neighbouring times are pooled." * periods.pooled + " Rows are weighted." * fit.spec.weighted
    return Figure(f"{measure.title}s over time" + (f", by {periods.by}" if periods.by else ""), plot, caption)


def rollout_figure(fit: Fit, found: OverTime) -> Figure:
    """Units by periods, in order of start. Many units are drawn as one row for each start, or group of starts."""
    assert found.rollout
    design, firsts, times = fit.design, found.rollout.firsts, found.times
    assert design.timeline
    if len(firsts) <= _MOST_GRID_ROWS:
        order = np.lexsort((design.clusters.values.argsort().argsort(), firsts))
        row_of, names = order.argsort(), [design.clusters.label(code) for code in order]
    else:
        starts, rank = np.unique(firsts, return_inverse=True)
        stride = -(-len(starts) // _MOST_GRID_ROWS)
        row_of, text = rank // stride, design.timeline.clock.text
        opening = ["Never" if np.isinf(at) else f"{'From ' * (stride > 1)}{text(at)}" for at in starts[::stride]]
        names = [f"{when} ({counted(int(n), 'unit')})" for when, n in zip(opening, np.bincount(row_of), strict=True)]
    stride = -(-len(times.places) // _MOST_GRID_COLUMNS)
    cells = row_of[design.clusters.codes] * len(times.places) + times.codes.astype(np.intp) // stride * stride
    x, shift = _time_axis(fit, times, named=True)

    def points(rows: Mask, label: str, series: int) -> Points:
        row, period = np.divmod(np.flatnonzero(np.bincount(cells[rows])), len(times.places))
        return Points(times.places[period] + shift, row, label, series)

    layers = (points(~treated(fit), "Without the intervention", -1), points(treated(fit), "With it", 0))
    caption = "Each mark is a period with data. Units that have started are compared with those that have not yet."
    return Figure("The design", Plot(x, Axis(fit.spec.cluster, categories=tuple(names)), layers), caption)


def since_start_figure(fit: Fit, found: SinceStart) -> Figure:
    table, title = found.table, f"{fit.design.measure.title} ratio"
    points = Points(range(len(table)), table["ratio"], low=table["ratio_low"], high=table["ratio_high"])
    x = Axis("Periods from the start", categories=stretch_names(found))
    plot = Plot(x, Axis(title, log=True), (Guide("horizontal", 1.0), points))
    return Figure("The effect by time since the start", plot, "The line at 1 means no effect.")


def stretch_names(found: SinceStart) -> tuple[str, ...]:
    ends = zip(found.table["first"], found.table["last"], strict=True)
    return tuple(f"{first} to {last}" if last > first else str(first) for first, last in ends)


def autocorrelation_figure(found: Autocorrelation) -> Figure:
    lags = range(1, len(found.by_lag) + 1)
    points = Points(
        range(len(lags)), found.by_lag, "Residuals", low=found.by_lag.clip(max=0), high=found.by_lag.clip(min=0)
    )
    chance = (Guide("horizontal", sign * found.chance, "Reach of chance") for sign in (1, -1))
    x = Axis("Periods apart", categories=tuple(map(str, lags)))
    caption = (
        "How much the residuals of nearby periods go together. Independent ones seldom pass the dashed lines. A peak "
        "at the length of a year suggests a season."
    )
    return Figure("Autocorrelation of the residuals", Plot(x, Axis("Correlation"), (*chance, points)), caption)


def _time_axis(fit: Fit, times: Times, *, named: bool) -> tuple[Axis, float]:
    """The axis, and what to add to a time's position to place it there."""
    name = str(fit.spec.time)
    if not times.is_text:
        return Axis(name, dates=times.dated), 0.0
    if named and len(times.places) <= _MOST_NAMED_TIMES:
        return Axis(name, categories=tuple(map(str, times.values))), -1.0
    return Axis(f"{name}, numbered in order"), 0.0


def _starts(fit: Fit, found: OverTime, periods: Periods, rows: Mapping[str, Mask]) -> dict[str, Array]:
    """The starts of the units in each group."""
    if not found.rollout:
        return {name: np.empty(0) for name in rows}
    after, starts = treated(fit), found.rollout.starts
    rank = np.searchsorted(starts, found.rollout.firsts)[fit.design.clusters.codes[after]]
    group_of = np.argmax([*rows.values()], axis=0)[periods.cells[after]]
    group, start = np.divmod(np.unique(group_of * len(starts) + rank), len(starts))
    return {name: starts[start[group == place]] for place, name in enumerate(rows)}


def _layers(
    periods: Periods, rows: Mask, unit: Unit, shift: float, series: int, label: str, intervention: bool
) -> list[Layer]:
    table, x = periods.table[rows], periods.places[rows] + shift
    observed, fitted, without = (
        (table[name] / table["exposure"]).to_numpy() * unit.exposure for name in ("observed", "fitted", "without")
    )
    hover = [
        f"{f'{group}, ' if group else ''}{time}\nObserved: {significant(rate)} ({count(events)} events)"
        for group, time, rate, events in zip(table["group"], table["time"], observed, table["observed"], strict=True)
    ]
    layers: list[Layer] = [
        Points(x, observed, label or "Observed", series, hover=hover),
        Line(x, fitted, label or "Fitted", series),
    ]
    if intervention and (changed := ~np.isclose(without, fitted, rtol=1e-9, atol=0)).any():
        changed[:-1] |= changed[1:].copy()  # it leaves the fitted line at the period before
        layers.append(Line(x, np.where(changed, without, np.nan), "Without the intervention", 1))
    return layers
