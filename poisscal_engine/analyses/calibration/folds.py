"""Cross-validation by whole clusters: each fold is predicted by the model fitted to the others."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from poisscal_engine.analyses.calibration import random_draws
from poisscal_engine.analyses.calibration.options import CalibrationOptions
from poisscal_engine.analyses.calibration.sample import Observations
from poisscal_engine.core.arrays import Array, Codes, Mask
from poisscal_engine.core.errors import Cancelled, ModelError, PoisscalError
from poisscal_engine.core.phrases import quoted
from poisscal_engine.core.progress import Progress
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit, refit_model
from poisscal_engine.model.estimation import held_out_rate

_TOLERANCE = 1e-9  # in the log rates


@dataclass(frozen=True, eq=False)
class HeldOut:
    """An entry for each fitted row, from the model fitted without its fold."""

    rate: Array  # NaN where there is none
    level: Array  # that model's rates over the full fit's, on average over all rows
    constant_rate: Array  # the overall rate of the other folds
    failures: dict[str, Mask]  # by reason, the rows not predicted


def assign_folds(rows: Observations, folds: int, seed: int) -> Codes:
    """Each cluster's fold. The folds are as near equal as can be, and depend only on the data and the seed."""
    order = random_draws.cluster_order(rows)
    fold = np.empty_like(order)
    fold[order[random_draws.shuffled(seed, len(order))]] = np.arange(len(order)) % folds
    return fold


def cross_validate(fit: Fit, rows: Observations, options: CalibrationOptions, progress: Progress) -> HeldOut:
    if (folds := min(options.folds, len(fit.design.clusters))) < 2:
        raise ModelError("Cross-validation needs at least two clusters.", code="cross_validation_failed")
    of_cluster = assign_folds(rows, folds, options.seed)
    of_row = of_cluster[rows.cluster]
    seen = _levels_seen(fit, of_row, folds)
    rate, level, predicted = np.full(len(of_row), np.nan), np.ones(folds), rows.weighted(fit.mean)
    failures: dict[str, Mask] = {}

    def fail(failed: Mask, reason: str) -> None:
        failures[reason] = failures.get(reason, False) | failed
        rate[failed] = np.nan

    for fold in range(folds):

        def report(_message: str, fold: int = fold) -> None:
            progress(f"Cross-validating: fold {fold + 1} of {folds}")

        held = of_row == fold
        lacking = {name: levels[fold] for name, levels in seen.items() if not levels[fold].all()}
        try:
            if lacking:
                every = _without_levels(fit, held, lacking, report)
            else:
                every = held_out_rate(fit, of_cluster != fold, report, _TOLERANCE)
        except Cancelled:
            raise
        except PoisscalError:
            fail(held, "the model could not be fitted to the other folds")
            continue
        np.copyto(rate, every, where=held)
        known = np.isfinite(every) if lacking else slice(None)
        level[fold] = np.exp(np.average(np.log(every[known] / fit.rate[known]), weights=predicted[known]))
        for name, levels in lacking.items():
            if (new := held & ~levels[fit.design.values[name]]).any():
                fail(new, f"{quoted(name)} has a level that has no events in the other folds")

    events, exposure = (np.bincount(of_row, rows.weighted(values), folds) for values in (rows.count, rows.exposure))
    return HeldOut(rate, level[of_row], ((events.sum() - events) / (exposure.sum() - exposure))[of_row], failures)


def _levels_seen(fit: Fit, of_row: Codes, folds: int) -> dict[str, Mask]:
    """For each categorical predictor, folds × levels: whether the other folds have events at that level."""
    seen = {}
    for name, variable in fit.design.coding.variables.items():
        if isinstance(variable, Categorical):
            levels = len(variable.levels)
            cells = of_row * levels + fit.design.values[name]
            eventful = np.bincount(cells, fit.design.count > 0, folds * levels).reshape(folds, levels)
            seen[name] = eventful.sum(axis=0) > eventful
    return seen


def _without_levels(fit: Fit, held: Mask, seen: dict[str, Mask], progress: Progress) -> Array:
    """Every row's rate from a fit to the levels that the other folds have. A predictor left with one is dropped."""
    design, training = fit.design, ~held
    for name, levels in seen.items():
        training &= levels[design.values[name]]
    constant = {name for name, levels in seen.items() if levels.sum() < 2}
    terms = tuple(tuple(name for name in term if name not in constant) for term in fit.spec.terms)
    spec = replace(
        fit.spec, terms=terms, categorical=fit.spec.categories, reference={}, without_clusters=(), se="model"
    )
    return refit_model(fit.table.iloc[design.rows[training]], spec, progress).predict(fit.table)[design.rows]
