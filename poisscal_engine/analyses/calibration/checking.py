"""One calibration: choose the predictions, group the rows, compare, and draw the curves when they are asked for."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from msgspec.structs import replace as changed

from poisscal_engine.analyses import ANALYSES
from poisscal_engine.analyses.answer_options import AnswerOptions
from poisscal_engine.analyses.calibration import curves, performance, sources
from poisscal_engine.analyses.calibration.cautions import cautions, failure
from poisscal_engine.analyses.calibration.departures import Departure, departures
from poisscal_engine.analyses.calibration.grouping import Grouping, by_column
from poisscal_engine.analyses.calibration.options import (
    FOLDS,
    GROUPS,
    SEEDS,
    CalibrationOptions,
    PredictionSpec,
    Source,
)
from poisscal_engine.analyses.calibration.sample import Grouped
from poisscal_engine.analyses.calibration.table import Comparison, compare
from poisscal_engine.analyses.common.unit import PERCENT, Unit, rate_unit
from poisscal_engine.analyses.procedure import Study
from poisscal_engine.core.column_doubts import settled
from poisscal_engine.core.errors import LimitError, ModelError
from poisscal_engine.core.measures import Measure
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.parallel import cores_reserved
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.core.units import per_unit
from poisscal_engine.data.factors import column
from poisscal_engine.design.choices import check_level
from poisscal_engine.design.time_at_risk import may_end_at_events
from poisscal_engine.model import Fit
from poisscal_engine.options.model import ModelSpec

_DEFAULTS = CalibrationOptions()


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """Observed against predicted events, by group. Any weights apply to every total. Rates are per unit of exposure."""

    options: CalibrationOptions
    spec: ModelSpec | PredictionSpec
    source: Source | Literal["supplied"]
    checked: sources.Checked
    grouping: Grouping
    comparison: Comparison
    performance: performance.Performance | None  # None for the fitted data
    against: dict[str, Grouping]  # the bins of each column that residuals are cumulated over
    unit: Unit  # that the page gives rates in
    instead: "Calibration | None" = None  # by other groups, if these are `uninformative` and any others are not
    study: Study | None = None  # for a Python caller, what else the same options asked for

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """The result of another analysis whose options are `CalibrationOptions`."""
            if any(name in kind.names for kind in ANALYSES if kind.part == "calibration"):
                return getattr(self.study, name)
            return object.__getattribute__(self, name)

    def __repr__(self) -> str:
        return f"<Calibration of {self.spec.count}: {len(self.groups)} groups, p = {self.p:.3g}>"

    @property
    def measure(self) -> Measure:
        """Whether the predictions are rates or risks, with the words for it."""
        return self.checked.sample.rows.measure

    @property
    def groups(self) -> pd.DataFrame:
        return self.comparison.groups

    @property
    def overall(self) -> dict[str, float]:
        """The columns of `groups`, for all rows together."""
        return self.comparison.overall

    @property
    def p(self) -> float:
        """The overall test's p-value; NaN if there is no test, and a notice says why."""
        return self.comparison.test.p

    @property
    def by_rate(self) -> bool:
        """Whether the groups are ranges of the predicted rate."""
        return self.options.group_by not in ("count", "column")

    @property
    def uninformative(self) -> bool:
        """Whether the model has a coefficient for every group, so that they can show no error."""
        return bool(self.groups["own_coefficient"].all())

    @property
    def shown(self) -> "Calibration":
        """The one whose groups the page is about."""
        return self.instead or self

    @cached_property
    def departures(self) -> tuple[Departure, ...]:
        """The checks that the predictions miss by more than chance, the clearest first."""
        return departures(self.comparison, self.performance, self.spec.level)

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        return (*failure(self), *self.checked.notices, *cautions(self.comparison, self.checked.sample))

    @cached_property
    def cumulative(self) -> tuple[curves.Cumulative, ...]:
        """The cumulative residuals along the predicted rate, then along each chosen column."""
        sample = self.checked.sample
        bins = [(None, sample.by_rate.evenly(curves.CUMULATIVE_BINS)), *self.against.items()]
        return tuple(curves.cumulative(sample, own, name, self.spec.level, self.options.seed) for name, own in bins)

    @cached_property
    def reliability(self) -> curves.Reliability:
        return curves.reliability(self.checked.sample)

    @cached_property
    def variability(self) -> curves.Variability:
        return curves.variability(self.checked.sample)

    def to_json(self) -> dict[str, Any]:
        other, done = self.instead, self.study.done if self.study else ()
        within = (own.to_json() for own in done if own.kind.json_under == "calibration")
        return {
            "source": self.source,
            "measure": self.measure.noun,
            "group_by": self.options.group_by,
            "seed": self.options.seed,
            "p": self.p,
            "departures": [departure.check for departure in self.departures],
            "overall": self.overall,
            "groups": self.groups.to_dict("records"),
            "instead": other
            and {"column": other.options.column, "p": other.p, "groups": other.groups.to_dict("records")},
            "performance": asdict(self.performance) if self.performance else None,
            "cumulative": [{"against": curve.against, "p": curve.test.p} for curve in self.cumulative],
            "dispersion": self.checked.sample.dispersion,
            **{name: result for results in within for name, result in results.items()},
        }


def calibrate(
    fit: Fit,
    options: CalibrationOptions = _DEFAULTS,
    progress: Progress = silent,
    new_table: pd.DataFrame | None = None,
    unit: Unit | None = None,
) -> Calibration:
    """Check a fit's predictions. Given `new_table`, those for it are checked, whatever source the options name."""
    _check(options)
    progress("Checking calibration")
    source = options.source if new_table is None else "second-file"
    with cores_reserved(len(fit.table)):
        if new_table is not None:
            checked = sources.second_file(fit, new_table)
        elif source == "second-file":
            raise ModelError("Choose the second file to check the predictions on.", code="no_second_file")
        else:
            checked = sources.fitted(fit) if source == "fitted" else sources.cross_validated(fit, options, progress)
        unit = unit or rate_unit(fit.design, AnswerOptions())
        found = _calibration(checked, fit.spec, source, options, unit, progress)
        return replace(found, instead=_informative(fit, found, progress)) if found.uninformative else found


def _informative(fit: Fit, matched: Calibration, progress: Progress) -> Calibration | None:
    """Regroup by the predicted rate, the time or the exposure: the first whose groups can show an error."""
    spec, options = fit.spec, matched.options
    columns = [] if may_end_at_events(fit.design) else [name for name in (spec.time, spec.exposure) if name]
    for name in [*([] if matched.by_rate else [None]), *columns]:
        other = changed(options, group_by="column" if name else "rate", column=name, cuts=(), against=())
        with suppress(LimitError):  # a time with too many names
            found = _calibration(matched.checked, spec, matched.source, other, matched.unit, progress)
            if not found.uninformative:
                return found
    return None


def calibrate_predictions(
    table: pd.DataFrame, spec: PredictionSpec, options: CalibrationOptions, progress: Progress
) -> Calibration:
    """Check predictions that were made elsewhere, and not from these rows."""
    _check(options)
    check_level(spec.level)
    progress("Checking calibration")
    checked = sources.supplied(table.copy(deep=False), spec)
    unit = PERCENT if checked.sample.rows.measure.is_risk else Unit(per_unit(spec.exposure), 1.0)
    return _calibration(checked, spec, "supplied", options, unit, progress)


def _calibration(
    checked: sources.Checked,
    spec: ModelSpec | PredictionSpec,
    source: Source | Literal["supplied"],
    options: CalibrationOptions,
    unit: Unit,
    progress: Progress,
) -> Calibration:
    def of_column(name: str, most: int) -> Grouping:
        series = settled(column(checked.table, name), as_labels=True).iloc[checked.rows]
        return by_column(series, most, name in (spec.cluster, *spec.categories))

    sample = checked.sample
    match options.group_by:
        case "rate":
            grouping = sample.by_rate.evenly(options.groups)
        case "count":
            grouping = sample.by_mean.evenly(options.groups)
        case "exposure":
            grouping = sample.by_rate.evenly(options.groups, sample.rows.weighted(sample.rows.exposure))
        case "cuts":
            grouping = sample.by_rate.at_cuts(options.cuts)
        case "column":
            grouping = of_column(options.column or "", options.groups)
    against = {name: of_column(name, curves.CUMULATIVE_BINS) for name in options.against}
    comparison = compare(Grouped(sample, grouping), spec.level, options.seed)
    found = None
    if checked.constant_rate is not None:
        slope = performance.slope(checked.levelled or sample, checked.overlap_variance, spec.level, progress)
        deviances = performance.deviances(sample, checked.constant_rate, spec.level)
        found = performance.Performance(performance.intercept(comparison.overall), slope, *deviances)
    return Calibration(options, spec, source, checked, grouping, comparison, found, against, unit)


def _check(options: CalibrationOptions) -> None:
    for name, allowed in {"groups": GROUPS, "folds": FOLDS, "seed": SEEDS}.items():
        if (value := getattr(options, name)) not in allowed:
            message = f"For calibration, {name} is {value}. Give a whole number from {allowed[0]} to {allowed[-1]:,}."
            raise ModelError(message, code="bad_choice")
    cuts = options.cuts
    if options.group_by == "cuts" and not (0 < len(cuts) < GROUPS[-1] and all(0 < cut < np.inf for cut in cuts)):
        message = f"Give from 1 to {GROUPS[-1] - 1} cut points, as positive predicted rates per unit of exposure."
        raise ModelError(message, code="bad_choice")
    if options.group_by == "column" and not options.column:
        raise ModelError("Choose the column to group the rows by.", code="bad_choice")
