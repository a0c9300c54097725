"""Where a calibration fails, and where its table says less than it seems to."""

from typing import TYPE_CHECKING

import numpy as np

from poisscal_engine.analyses.calibration.resampling import FEWEST_CLUSTERS, FEWEST_EVENTS
from poisscal_engine.analyses.calibration.sample import Sample
from poisscal_engine.analyses.calibration.table import SMALL_EXPECTED, Comparison
from poisscal_engine.core.notices import Notice, Remedy
from poisscal_engine.core.phrases import counted
from poisscal_engine.data.factors import is_number
from poisscal_engine.options.model import ModelSpec

if TYPE_CHECKING:
    from poisscal_engine.analyses.calibration.checking import Calibration

FAILED, UNINFORMATIVE = "calibration_failed", "calibration_uninformative"
_CURVE_DEGREES = 4
_CURVE_VALUES = 10  # the distinct values that a number needs before a curve in it is offered
_MOST_CURVES = 3

OBSTACLES = {
    "matched": "the model has a coefficient for each group",
    "few_clusters": f"it needs at least {FEWEST_CLUSTERS} clusters, and more clusters than coefficients",
    "few_events": f"it needs at least {FEWEST_EVENTS} predicted events",
    "one_cluster_each": "each group lies within one cluster, so chance cannot be told from error",
}
"""Why there is no test."""


def failure(calibration: "Calibration") -> list[Notice]:
    """The caution for the finding. Cross-validation itself lowers the slope of weak predictors, so that raises none."""
    source, performance = calibration.source, calibration.performance
    failed = [
        one for one in calibration.departures if one.fails and (one.check, source) != ("slope", "cross-validation")
    ]
    if not failed:
        return []
    if failed[0].check == "total":
        ratio, low, high = (calibration.overall[key] for key in ("ratio", "ratio_low", "ratio_high"))
        how = f"the events observed are {ratio:.2f} times those expected ({low:.2f} to {high:.2f})"
    elif failed[0].check == "slope" and performance:
        slope = performance.slope
        how = f"the calibration slope is {slope.estimate:.2f} ({slope.low:.2f} to {slope.high:.2f}), and should be 1"
    else:
        ratios = calibration.groups["ratio"]
        how = (
            f"from group to group, the events observed are {ratios.min():.2f} to {ratios.max():.2f} times those "
            f"expected (p = {calibration.p:.4f})"
        )
    if source in ("second-file", "supplied"):
        where = " on the second file" if source == "second-file" else ""
        message = f"The predictions fail their calibration check{where}: {how}. They do not carry over to those data."
        return [Notice(FAILED, message, about="calibration", with_finding=True)]
    message = (
        f"The model fails its calibration check: {how}. A predictor may have the wrong shape, or one may be missing, "
        "so this finding may mislead."
    )
    return [Notice(FAILED, message, about="calibration", remedies=_curves(calibration), with_finding=True)]


def _curves(calibration: "Calibration") -> tuple[Remedy, ...]:
    """A spline for each of the first few straight lines."""
    spec, table = calibration.spec, calibration.checked.table
    assert isinstance(spec, ModelSpec)
    lines = [name for name in spec.predictors if name not in (*spec.splines, *spec.categories)]
    lines = [name for name in lines if is_number(table[name]) and table[name].nunique() >= _CURVE_VALUES]
    return tuple(
        Remedy(f"Try a curve in {name}", {"splines": {**spec.splines, name: _CURVE_DEGREES}})
        for name in lines[:_MOST_CURVES]
    )


def cautions(comparison: Comparison, sample: Sample) -> list[Notice]:
    groups, obstacle = comparison.groups, comparison.test.obstacle
    notices = []
    matched = groups["own_coefficient"].to_numpy()
    if matched.any():
        where = "every group" if matched.all() else f"{matched.sum()} of the {len(groups)} groups"
        forced = groups["forced"].to_numpy()[matched].all()
        cause = "forces observed to equal expected" if forced else "is free to match the observed total"
        message = (
            f"In {where} the model {cause}, so the comparison there is uninformative. Group by a column that is not in "
            "the model, or check the predictions on a second file."
        )
        notices.append(Notice(UNINFORMATIVE, message, "note", "calibration"))
    if obstacle and obstacle != "matched":
        message = f"There is no overall test of calibration: {OBSTACLES[obstacle]}."
        notices.append(Notice("no_calibration_test", message, "note", "calibration"))
    if small := int(groups["small_expected"].sum()):
        events = "events, or rows with no event," if sample.rows.measure.is_risk else "events"
        message = (
            f"Fewer than {SMALL_EXPECTED} {events} are expected in {counted(small, 'group')}, where residuals and "
            "intervals are rough. Use fewer groups."
        )
        if sample.rows.weights is not None and not sample.rows.holds_rates:
            message += " Weighted totals are judged as the number of unweighted events that would be as precise."
        notices.append(Notice("small_expected", message, about="calibration"))
    if bare := int((np.isnan(groups["ratio_low"].to_numpy()) & ~matched).sum()):
        message = (
            f"There is no interval for {counted(bare, 'group')}: too few of the {counted(sample.clusters, 'cluster')} "
            "have rows there."
        )
        notices.append(Notice("no_group_interval", message, "note", "calibration"))
    return notices
