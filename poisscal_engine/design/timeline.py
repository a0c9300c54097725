"""The columns and terms that PoissCal builds from a time, an intervention and a season.

They join the table and the specification before any row is chosen, and from then on are predictors like any other.
Building is repeatable: a fit's own table and specification give the same again.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from poisscal_engine.core.arrays import Array, Codes, Mask, determines
from poisscal_engine.core.errors import ModelError
from poisscal_engine.core.notices import Remedy
from poisscal_engine.core.phrases import counted, named_rows, quoted
from poisscal_engine.data.factors import column, factor
from poisscal_engine.design.calendar import YEAR, Clock, usual_gap
from poisscal_engine.design.intervention import NEVER, Intervention, check_controls, units_of
from poisscal_engine.design.rows import Selection
from poisscal_engine.options import timeline as names
from poisscal_engine.options.model import ModelSpec

FEWEST_UNITS = 3  # that a sandwich can compare
_SLACK = 0.1  # of a period, so that a short month is still a whole one


class Recipe(NamedTuple):
    """One built column. A step or slope begins at `origin` if that is given, and otherwise at each row's start."""

    kind: Literal["step", "slope", "ever", "trend", "cosine", "sine"]
    length: float = 1.0  # of the time that a slope is per, or of one cycle
    origin: float | None = None

    def values(self, times: Array, starts: Array) -> Array:
        since = times - (starts if self.origin is None else self.origin)
        match self.kind:
            case "step":
                return np.heaviside(since, 1.0)
            case "slope":
                return np.maximum(since, 0) / self.length
            case "ever":
                return np.where(np.isnan(starts), np.nan, starts < NEVER)
            case "trend":
                return since / self.length
        return (np.cos if self.kind == "cosine" else np.sin)(2 * np.pi * since / self.length)


@dataclass(frozen=True, eq=False)
class Timeline:
    """`times` and `starts` have an entry for each row of the table, in the clock's numbers."""

    clock: Clock
    intervention: Intervention | None
    times: Array
    starts: Array
    period: float  # the usual gap between times
    phase_in: int
    recipes: dict[str, Recipe]
    one_series: bool  # whether there is no cluster column, and the rows are taken as one cluster
    few_series: bool  # whether too few units have the intervention, or lack it, for a sandwich

    def extended(self, table: pd.DataFrame) -> pd.DataFrame:
        """Any table with the built columns. The step is blank during a phase-in, which the model does not describe."""
        times = self.clock.read(table)
        starts = self.intervention.starts(table) if self.intervention else times
        columns: dict[str, object] = {name: recipe.values(times, starts) for name, recipe in self.recipes.items()}
        if self.intervention:
            columns[names.STEP] = np.where(self.phasing_in(times, starts), np.nan, np.heaviside(times - starts, 1.0))
            if self.intervention.form == "marks":
                firsts = self.intervention.first_times(table)
                columns[names.START] = self.clock.column(np.where(firsts < NEVER, firsts, np.nan))
        if self.one_series:
            columns[names.ONE_SERIES] = pd.Categorical.from_codes(np.zeros(len(table), np.int8), ["all rows"])
        extended = table.assign(**columns)
        if names.START in columns and self.intervention:
            extended.attrs = {**table.attrs, names.START: self.intervention.spec.intervention}
        return extended

    def exclude(self, selection: Selection) -> None:
        """Leave out the rows that have no built values, under the user's own names for why."""
        selection.exclude(np.isnan(self.times), "blank", f"{quoted(self.clock.name)} is blank")
        if self.intervention:
            selection.exclude(np.isnan(self.starts), "blank", f"{quoted(self.intervention.spec.intervention)} is blank")
            reason = f"the intervention was being phased in, for {counted(self.phase_in, 'period')}"
            selection.exclude(self.phasing_in(self.times, self.starts), "phase_in", reason)

    def phasing_in(self, times: Array, starts: Array) -> Mask:
        return (times >= starts) & (periods_since(times, starts, self.period) < self.phase_in)


def with_timeline(table: pd.DataFrame, spec: ModelSpec) -> tuple[pd.DataFrame, ModelSpec, Timeline | None]:
    """The table with its built columns, and the specification with their terms."""
    wanted = spec.intervention or (spec.time and spec.se in ("autocorrelated", "newey-west"))
    one_series = bool(wanted) and not spec.as_chosen().cluster
    if not (spec.intervention or spec.season or one_series):
        return table, spec, None
    if not spec.time:
        what = "An intervention" if spec.intervention else "A season"
        raise ModelError(f"{what} needs to know each row's time. Choose a time column.", code="no_time")
    spec = spec.as_chosen()
    clock = Clock.of(table, spec)
    if not np.isfinite(times := clock.read(table)).any():
        raise ModelError(f"The time {quoted(spec.time)} is blank in every row. Choose another.", code="no_time")
    timeline = Timeline(clock, None, times, times, usual_gap(times), spec.phase_in, {}, one_series, one_series)
    if spec.intervention:
        check_controls(table, spec)
        intervention = Intervention.of(table, spec, clock)
        timeline = replace(timeline, intervention=intervention, starts=intervention.starts(table))
        timeline, spec = _with_intervention(timeline, table, spec)
    timeline = replace(timeline, recipes=timeline.recipes | _harmonics(timeline, table, spec))
    first = [(name,) for name in timeline.recipes if name == names.STEP]  # the finding is about the first term
    last = [(name,) for name in timeline.recipes if name != names.STEP]
    cluster = names.ONE_SERIES if one_series else spec.cluster
    spec = msgspec.structs.replace(spec, terms=(*first, *spec.terms, *last), cluster=cluster)
    return timeline.extended(table), spec, timeline


def periods_since(times: Array, starts: Array, period: float) -> Array:
    """Whole periods from each start to its time."""
    return np.floor((times - starts) / period + _SLACK)


def time_is_category(table: pd.DataFrame, spec: ModelSpec) -> bool:
    """Whether each period has its own rate."""
    name = str(spec.time)
    declared = name in spec.categories or column(table, name).dtype.kind not in "iufmM"
    return (name,) in spec.terms and declared and name not in spec.splines


def _with_intervention(timeline: Timeline, table: pd.DataFrame, spec: ModelSpec) -> tuple[Timeline, ModelSpec]:
    """Controls get a level of their own. If all the others start together, they also show what changed for everyone."""
    clock, units = timeline.clock, units_of(table, spec)
    kept = np.append(~pd.Index(units.labels).isin(spec.without_clusters), False) if spec.without_clusters else None
    usable = np.isfinite(timeline.times) & ~np.isnan(timeline.starts) & (units.codes >= 0)
    rows = np.flatnonzero(usable if kept is None else usable & kept[units.codes])
    times, starts, codes = timeline.times[rows], timeline.starts[rows], units.codes[rows]
    after = times >= starts
    _refuse_no_change(timeline, spec, after)
    treated = np.bincount(codes, after, len(units)) > 0
    withdrawn = (starts == NEVER) & treated[codes]
    if timeline.intervention and timeline.intervention.form == "marks":
        _refuse_withdrawal(table, spec, rows[withdrawn])
    began = times[after].min()
    together = bool(after[(times >= began) & treated[codes]].all())
    still_seen = np.bincount(codes, times >= began, len(units)) > 0  # a unit that closed earlier is no control
    controls = int(np.count_nonzero(still_seen & ~treated))
    few = treated.sum() < FEWEST_UNITS or (together and 0 < controls < FEWEST_UNITS)
    periods = time_is_category(table, spec)
    if periods and together and not controls:
        _refuse_confounding(spec)

    def supplied(values: Mask) -> bool:
        """Whether one of the user's predictors already draws this distinction."""
        own = (factor(column(table, term[0])).codes[rows] for term in spec.terms if len(term) == 1)
        return any(codes.max() == 1 and determines(codes + 1, values) for codes in own)

    recipes, terms, cluster = {names.STEP: Recipe("step")}, spec.terms, (spec.cluster,)
    if spec.slope:
        recipes[names.SLOPE] = Recipe("slope", clock.unit)
    if few and treated.sum() + controls > 1 and cluster not in terms:
        terms += (cluster,)
    never = starts == NEVER
    if never.any() and not withdrawn.any() and cluster not in terms and not supplied(never):
        recipes[names.GROUP] = Recipe("ever")
    shared = together and controls > 0 and not periods
    if shared and not supplied(times >= began):
        recipes[names.SHARED_STEP] = Recipe("step", origin=float(starts[after].min()))
    if shared and spec.slope:
        recipes[names.SHARED_SLOPE] = Recipe("slope", clock.unit, float(starts[after].min()))
    if (clock.name,) not in terms and (len(pd.unique(times)) > 2 or not together):
        if clock.labels:
            recipes[names.TREND] = Recipe("trend", origin=1.0)
        else:
            terms += ((clock.name,),)
    spec = msgspec.structs.replace(spec, terms=terms)
    return replace(timeline, recipes=recipes, few_series=bool(few)), spec


def _harmonics(timeline: Timeline, table: pd.DataFrame, spec: ModelSpec) -> dict[str, Recipe]:
    """The season's waves: two cosine and sine pairs, or as many as the times tell apart, which is 3 for quarters."""
    if not spec.season:
        return {}
    clock, text = timeline.clock, str(spec.season).strip().casefold()
    no_season = names.UNDOING[names.HARMONICS[0]]
    if time_is_category(table, spec):
        message = f"Each value of {quoted(clock.name)} has its own rate, which already allows for any season."
        raise ModelError(message, code="bad_season", remedies=(no_season,))
    if clock.dated and text != "year":
        message = f"The time {quoted(clock.name)} holds dates, so its season is “year”, not {quoted(spec.season)}."
        raise ModelError(message, code="bad_season", remedies=(Remedy("It repeats every year", {"season": "year"}),))
    cycle = YEAR if clock.dated else float(pd.to_numeric(text, errors="coerce"))
    if not 0 < cycle < math.inf:
        usual = {"months": "12", "weeks": "52.18", "quarters": "4"}
        raise ModelError(
            f"The time {quoted(clock.name)} holds no dates, so the season is the number of its units in one cycle, "
            f"not {quoted(spec.season)}.",
            code="bad_season",
            remedies=tuple(Remedy(f"It counts {unit}", {"season": length}) for unit, length in usual.items()),
        )
    first, last = np.nanmin(timeline.times), np.nanmax(timeline.times)
    if (periods := round(cycle / timeline.period)) < 3 or last - first + (1 + _SLACK) * timeline.period < cycle:
        message = (
            f"A season needs at least three periods in a cycle, and one whole cycle. {quoted(clock.name)} runs from "
            f"{clock.text(first)} to {clock.text(last)}, with {counted(periods, 'period')} in a cycle."
        )
        raise ModelError(message, code="bad_season", remedies=(no_season,))
    waves = (Recipe(kind, cycle / order, float(first)) for order in (1, 2) for kind in ("cosine", "sine"))
    return dict(zip(names.HARMONICS[: periods - 1], waves, strict=False))


def _refuse_no_change(timeline: Timeline, spec: ModelSpec, after: Mask) -> None:
    if after.all() or not after.any():
        clock, times = timeline.clock, timeline.times
        raise ModelError(
            f"By {quoted(spec.intervention)}, {'every' if after.any() else 'no'} row has the intervention, so there is "
            f"no before and after. {quoted(clock.name)} runs from {clock.text(np.nanmin(times))} to "
            f"{clock.text(np.nanmax(times))}. Check the intervention's date or column.",
            code="bad_intervention",
        )


def _refuse_withdrawal(table: pd.DataFrame, spec: ModelSpec, rows: Codes) -> None:
    if len(rows) and (spec.slope or spec.phase_in):
        raise ModelError(
            f"The intervention {quoted(spec.intervention)} is absent again, after its start, in "
            f"{named_rows(table, rows)}. A change of slope or a phase-in needs it to stay once it has begun.",
            code="bad_intervention",
            remedies=(Remedy("Fit the step alone", {"slope": False, "phase_in": 0}),),
        )


def _refuse_confounding(spec: ModelSpec) -> None:
    others = tuple(term for term in spec.terms if spec.time not in term)
    raise ModelError(
        f"Every unit starts the intervention together, and each value of {quoted(spec.time)} has its own rate, so the "
        "effect cannot be told from time. Use a trend, or add units that start at another time or never.",
        code="effect_is_time",
        remedies=(Remedy("Use a trend in time", {"terms": others}),),
    )
