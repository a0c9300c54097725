"""Where the predictions come from, and the rows of a table that they are checked on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from poisscal_engine.analyses.calibration.folds import cross_validate
from poisscal_engine.analyses.calibration.grouping import Ranking
from poisscal_engine.analyses.calibration.options import CalibrationOptions, PredictionSpec
from poisscal_engine.analyses.calibration.sample import Observations, Sample
from poisscal_engine.core.arrays import Array, Codes
from poisscal_engine.core.errors import DataError, ModelError, PoisscalError
from poisscal_engine.core.measures import RISK
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.data.factors import numbers
from poisscal_engine.design import plausibility
from poisscal_engine.design.asking import ask
from poisscal_engine.design.outcome import counts, measure_of
from poisscal_engine.design.rows import Selection, clusters_of
from poisscal_engine.model import Fit
from poisscal_engine.model.information import noise_to_signal
from poisscal_engine.options.model import ModelSpec


@dataclass(frozen=True, eq=False)
class Checked:
    """The rows and predictions to check. `constant_rate` is a rival with no predictor; None for the fitted rows."""

    sample: Sample
    table: pd.DataFrame
    rows: Codes  # positions in `table`
    constant_rate: Array | float | None = None
    notices: tuple[Notice, ...] = ()
    levelled: Sample | None = None  # what the calibration slope is of, if not `sample`
    overlap_variance: float = 0.0  # the part of the slope's variance that comes from the folds' shared training rows


def fitted(fit: Fit) -> Checked:
    return Checked(Sample(_fitted_rows(fit), fit.rate, fit), fit.table, fit.design.rows)


def cross_validated(fit: Fit, options: CalibrationOptions, progress: Progress) -> Checked:
    """A fold with many events gets low predictions from the others. Two steps keep that from showing as a trend.

    Where the fit has few distinct predictions, those order the rows; and the slope is of predictions that have each
    fold's level taken out.
    """
    rows, positions, selection = _fitted_rows(fit), fit.design.rows, Selection(fit.table)
    held = cross_validate(fit, rows, options, progress)
    for reason, failed in held.failures.items():
        selection.exclude(np.bincount(positions[failed], minlength=len(fit.table)) > 0, "not_predicted", reason)
    kept = np.isfinite(held.rate)
    if kept.mean() < 0.5:
        raise ModelError(
            f"Cross-validation could not predict most of the rows: {selection.reasons()}. Use more folds, merge rare "
            "levels, or simplify the model.",
            code="cross_validation_failed",
        )
    rows, rate = rows.at(kept) if held.failures else rows, held.rate[kept]
    ranked = fit.rate[kept] if Ranking(fit.rate).distinct <= options.groups else None
    return Checked(
        Sample(rows, rate, ranked_rate=ranked),
        fit.table,
        positions[kept],
        held.constant_rate[kept],
        _left_out(selection),
        levelled=Sample(rows, rate / held.level[kept]),
        overlap_variance=noise_to_signal(fit),
    )


def second_file(fit: Fit, table: pd.DataFrame) -> Checked:
    try:
        selection, rows = _read(table, fit.spec)
        for name, unknown in fit.design.coding.encode(table)[1].items():
            selection.exclude(
                unknown, "not_predicted", f"{quoted(name)} is blank, or a level that the model has not seen"
            )
        if fit.design.measure.is_risk:
            rows, fault = replace(rows, measure=RISK), f"The yes/no outcome {quoted(fit.spec.count)} is neither 0 nor 1"
            selection.refuse((rows.count != 0) & (rows.count != 1), "not_yes_no", fault, "Correct those rows.")
        rate = fit.predict(table)
        extreme = ~((rate > 1e-100) & (rate < 1e100))
        fault = "The predictors lie so far outside the fitted data that the predicted rate is zero or infinite"
        selection.refuse(extreme, "extreme_prediction", fault, "Check their units.")
        return _checked(selection, rows, rate, fit.spec, _fitted_rows(fit).overall_rate)
    except PoisscalError as refusal:
        going_on = tuple(remedy for remedy in refusal.remedies if "accept" in remedy.changes)
        raise DataError(f"In the second file: {refusal}", code=refusal.code, remedies=going_on) from None


def supplied(table: pd.DataFrame, spec: PredictionSpec) -> Checked:
    if not spec.count or not spec.predicted or spec.count == spec.predicted:
        raise ModelError("Choose one column of observed counts and another of predictions.", code="no_role")
    roles = ModelSpec(
        count=spec.count,
        event=spec.event,
        as_rates=spec.as_rates,
        cluster=spec.cluster or "",
        exposure=spec.exposure,
        weights=spec.weights,
        accept=spec.accept,
    )
    predicted = numbers(table, spec.predicted, "the prediction")
    selection, rows = _read(table, roles, [(spec.predicted, predicted)])
    name = quoted(spec.predicted)
    remedy = "Give predicted counts or rates, not their logarithms."
    selection.refuse(predicted < 0, "negative_prediction", f"The prediction {name} is negative", remedy)
    fault = f"There are events, but the prediction {name} is zero,"
    remedy = "Such a prediction is certainly wrong. If it was rounded, save it with more digits."
    selection.refuse((predicted == 0) & (rows.count > 0), "events_without_prediction", fault, remedy)
    selection.exclude(predicted == 0, "zero_prediction", f"{name} is zero, with no events")
    with np.errstate(all="ignore"):
        rate = predicted / rows.exposure if spec.predicted_as == "count" and rows.exposure is not None else predicted
    selection.check_any_left()
    rows = replace(rows, measure=measure_of(roles, rows.count[selection.rows]))
    checked = _checked(selection, rows, rate, roles, None)
    if spec.cluster:
        return checked
    message = (
        "No cluster column was chosen, so the rows are taken to be independent. If several belong to one patient or "
        "site, choose that column, or the intervals will be too narrow."
    )
    return replace(checked, notices=(*checked.notices, Notice("no_clusters", message, "note", "calibration")))


def _fitted_rows(fit: Fit) -> Observations:
    design = fit.design
    return Observations(
        design.count, design.clusters.codes, design.exposure, design.weights, (*design.values.values(),), design.measure
    )


def _read(
    table: pd.DataFrame, roles: ModelSpec, others: Sequence[tuple[str, Array]] = ()
) -> tuple[Selection, Observations]:
    """Every row's values, and the selection of those that can be used."""
    if not len(table):
        raise DataError("The table has no rows. Check the file, and any filter.", code="no_rows")
    count = counts(table, roles)
    exposure = numbers(table, roles.exposure, "the exposure") if roles.exposure else None
    weights = numbers(table, roles.weights, "the weight") if roles.weights else None
    clusters = clusters_of(table, roles)
    selection = Selection(table)
    selection.screen(roles, count, exposure, weights, [(roles.cluster, clusters), *others])
    return selection, Observations(count, clusters.codes, exposure, weights)


def _checked(
    selection: Selection, every: Observations, rate: Array, roles: ModelSpec, constant: float | None
) -> Checked:
    """The selected rows, once any questions are answered. With no `constant` rate given, their own is the rival."""
    selection.check_any_left()
    rows, positions = every.at(selection.kept), np.flatnonzero(selection.kept)
    measures = rows.count, rows.exposure, rows.weights, rows.cluster
    accepted = ask(
        plausibility.questions(plausibility.Measured(selection.table, roles, positions, *measures)), roles.accept
    )
    notices = (*_left_out(selection), *(replace(doubt, about="calibration", remedies=()) for doubt in accepted))
    rival = rows.overall_rate if constant is None else constant
    return Checked(Sample(rows, rate[positions]), selection.table, positions, rival, notices)


def _left_out(selection: Selection) -> tuple[Notice, ...]:
    if not selection.exclusions:
        return ()
    return (Notice("calibration_rows_excluded", f"The calibration {selection.summary()}", about="calibration"),)
