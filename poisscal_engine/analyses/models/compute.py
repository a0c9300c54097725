"""Mean models compared on the same rows and one scale."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from poisscal_engine.analyses.common.criteria import quasi_likelihood
from poisscal_engine.analyses.common.side_by_side import rate_ratios, side_by_side
from poisscal_engine.core.arrays import Codes
from poisscal_engine.core.errors import Cancelled, ModelError, PoisscalError
from poisscal_engine.core.measures import RATE, RISK, Measure
from poisscal_engine.core.notices import Notice
from poisscal_engine.core.phrases import counted, listed, quoted
from poisscal_engine.core.progress import Progress, silent
from poisscal_engine.design.terms import format_terms, parse_terms
from poisscal_engine.design.variables import Categorical
from poisscal_engine.model import Fit, refit_model
from poisscal_engine.model.information import qic_penalty
from poisscal_engine.model.standardised import partners


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """`table` has model, terms, correlation, rows, coefficients, deviance, penalty, qic and above_best.

    qic = deviance + 2·penalty, where both are divided by `scale`, the φ of the model called `scaled_by`. They are NaN
    for fits that cannot be ranked. See `side_by_side` for `estimates`.
    """

    table: pd.DataFrame
    estimates: pd.DataFrame
    level: float  # of every interval: the first fit's
    scale: float
    scaled_by: str | None
    notices: tuple[Notice, ...]
    measure: Measure
    fits: Mapping[str, Fit]  # as compared, after any refit to the rows that they share

    def to_json(self) -> dict[str, Any]:
        return {
            "models": self.table.to_dict("records"),
            "estimates": self.estimates.to_dict("records"),
            "level": self.level,
            "scale": self.scale,
            "scaled_by": self.scaled_by,
        }


def compare_terms(fit: Fit, others: tuple[str, ...], progress: Progress) -> ModelComparison:
    """The fit beside the same specification with other terms. One that cannot be fitted becomes a notice."""
    fits, notices = {_name(format_terms(fit.spec.terms)): fit}, []
    for text in others:
        progress(f"Comparing models: {text}")
        try:
            terms = parse_terms(text, fit.table.columns)
            if (name := _name(format_terms(terms))) not in fits:
                fits[name] = refit_model(fit.table, msgspec.structs.replace(fit.spec, terms=terms), progress)
        except Cancelled:
            raise
        except PoisscalError as error:
            message = f"The model {quoted(text)} is left out of the comparison. {error}"
            notices.append(Notice("model_not_compared", message, about="answers"))
    comparison = compare_fits(fits, progress)
    return replace(comparison, notices=(*notices, *comparison.notices))


def compare_fits(fits: Mapping[str, Fit], progress: Progress = silent) -> ModelComparison:
    """Named fits side by side. If they model the same counts they are ranked, after refits to the rows they share."""
    if not isinstance(fits, Mapping) or not fits or not all(isinstance(fit, Fit) for fit in fits.values()):
        raise ModelError('Give the fits to compare by name, as in {"small": a, "large": b}.', code="bad_choice")
    notices = []
    obstacle, shared = _obstacle(fits), None
    if not obstacle:
        try:
            shared = _on_shared_rows(fits, progress)
        except Cancelled:
            raise
        except PoisscalError as error:
            obstacle = f"they use different rows, and one cannot be fitted to those that they share. {error}"
    if shared is None:
        notices.append(Notice("models_not_ranked", f"These fits cannot be ranked: {obstacle}", about="answers"))
    else:
        notices += _refit_notices(fits, shared)
        fits = shared
    notices += _coding_notices(fits)

    scaled_by, scale = None, np.nan
    deviance = penalty = np.full(len(fits), np.nan)
    if shared:
        scaled_by = max(fits, key=lambda name: (len(fits[name].beta), -_deviance(fits[name], 0.0)))
        largest = fits[scaled_by]
        scale = np.nan if largest.exact_fit else largest.dispersion
        deviance = np.array([_deviance(fit, largest.kappa) for fit in fits.values()]) / scale
        penalty = np.array([_penalty(fit, largest.kappa) for fit in fits.values()]) / scale
    qic = deviance + 2 * penalty
    if shared and (unranked := [quoted(name) for name, own in zip(fits, qic, strict=True) if np.isnan(own)]):
        message = f"There is no QIC for {listed(unranked)}: it needs a sandwich error for every coefficient."
        notices.append(Notice("no_qic", message, about="answers"))
    table = pd.DataFrame(
        {
            "model": list(fits),
            "terms": [format_terms(fit.spec.terms) for fit in fits.values()],
            "correlation": [fit.spec.correlation for fit in fits.values()],
            "rows": [len(fit.design.rows) for fit in fits.values()],
            "coefficients": [len(fit.beta) for fit in fits.values()],
            "deviance": deviance,
            "penalty": penalty,
            "qic": qic,
            "above_best": qic - np.fmin.reduce(qic),
        }
    )
    level = next(iter(fits.values())).spec.level
    measure = RISK if all(fit.design.measure.is_risk for fit in fits.values()) else RATE
    estimates = side_by_side({name: rate_ratios(fit, level) for name, fit in fits.items()})
    return ModelComparison(table, estimates, level, float(scale), scaled_by, tuple(notices), measure, fits)


def _name(terms: str) -> str:
    return terms or "intercept only"


def _deviance(fit: Fit, kappa: float) -> float:
    count, weights = fit.design.count, fit.design.weights
    shortfall = quasi_likelihood(count, count, kappa) - quasi_likelihood(count, fit.mean, kappa)
    return 2 * float(shortfall.sum() if weights is None else shortfall @ weights)


def _penalty(fit: Fit, kappa: float) -> float:
    """QIC's penalty; NaN if one cluster determines a coefficient, for which it would charge nothing."""
    return np.nan if fit.rests_on_one_cluster().any() else qic_penalty(fit, kappa)


def _obstacle(fits: Mapping[str, Fit]) -> str:
    """Why the fits' criteria would not measure the same thing; '' if they would."""
    first, *others = fits.values()
    for other in others:
        if set(first.spec.without_clusters) != set(other.spec.without_clusters):
            return "they leave out different clusters. Compare their estimates, each on its own rows."
        if not first.table.index.equals(other.table.index):
            return "they were fitted to different tables."
        if first.spec.event != other.spec.event and not np.array_equal(first.design.count, other.design.count):
            return "their event levels differ."
        for role, noun in (("count", "counts"), ("cluster", "clusters"), ("weights", "weights")):
            a, b = getattr(first.spec, role), getattr(other.spec, role)
            if bool(a) != bool(b) or (a and not first.table[a].equals(other.table[b])):
                return f"their {noun} differ."
    return ""


def _on_shared_rows(fits: Mapping[str, Fit], progress: Progress) -> Mapping[str, Fit]:
    """A refit can set aside more rows, such as a level whose events are gone, so this repeats until all agree."""
    rows: dict[str, Codes] = {name: fit.design.rows for name, fit in fits.items()}
    refits = dict(fits)
    while True:
        shared = reduce(lambda a, b: a[np.isin(a, b, kind="table")], rows.values())
        if not (wider := [name for name in fits if len(rows[name]) > len(shared)]):
            return refits
        for name in wider:
            spec = msgspec.structs.replace(fits[name].spec, without_clusters=())
            refits[name] = refit_model(fits[name].table.take(shared), spec, progress)
            rows[name] = shared[refits[name].design.rows]


def _refit_notices(fits: Mapping[str, Fit], shared: Mapping[str, Fit]) -> list[Notice]:
    changed = [f"{quoted(name)} ({len(fit.design.rows):,})" for name, fit in fits.items() if shared[name] is not fit]
    if not changed:
        return []
    rows = counted(len(next(iter(shared.values())).design.rows), "row")
    message = (
        f"The models are compared on the {rows} that all of them can use. These had more rows, and were refitted, so "
        f"their estimates here differ from their own results: {listed(changed)}."
    )
    return [Notice("refitted_on_shared_rows", message, about="answers")]


def _coding_notices(fits: Mapping[str, Fit]) -> list[Notice]:
    """Coefficients of one name are different quantities if their reference levels or their interactions differ."""
    meanings: dict[str, set[object]] = {}
    for fit in fits.values():
        for name, variable in fit.design.coding.variables.items():
            reference = variable.levels[variable.reference] if isinstance(variable, Categorical) else None
            meanings.setdefault(name, set()).add((reference, frozenset(partners(fit, name))))
    if not (changed := [quoted(name) for name, found in meanings.items() if len(found) > 1]):
        return []
    message = (
        f"The ratios of {listed(changed)} do not mean the same in every model: the reference level or the "
        "interactions differ. Beside an interaction, a ratio holds only at the other's reference level, or zero."
    )
    return [Notice("ratios_not_comparable", message, "note", "answers")]
